"""Recordings through the daemon's pipeline, at full speed."""
