"""Cuts a stream into frames, and judges which of them hold a sound."""
