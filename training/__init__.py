"""Makes, exports and evaluates models. Needs the `train` extra."""
