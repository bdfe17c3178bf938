"""What a sound was, and whether it came from a known source."""
