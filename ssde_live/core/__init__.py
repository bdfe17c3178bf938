"""From samples to messages, with no I/O and no clock. `listener` runs the stages; each has a folder."""
