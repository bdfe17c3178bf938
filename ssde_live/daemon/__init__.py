"""The running service: it wires audio/, estimate/ and serve/ together."""
