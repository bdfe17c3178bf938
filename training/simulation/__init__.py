"""Rooms, sounds and backgrounds, mixed into scenes whose distance is known."""
