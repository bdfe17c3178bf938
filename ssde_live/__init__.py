"""Tells how far away a sound is, from one ordinary microphone."""
