"""Distance from one microphone: the network, the learned room, calibration and tracking."""
