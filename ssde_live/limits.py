"""Bounds on calibration takes, the same for the command and the API."""

TAKE_S = 20.0
MIN_TAKE_S = 5.0
MAX_TAKE_S = 300.0
MAX_TAKES = 20
