"""What the networks are given of a frame. Training and serving call the same extractors."""
