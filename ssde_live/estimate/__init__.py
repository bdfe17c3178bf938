"""From a frame of samples to a distance. Pure: no I/O and no clock of its own."""
