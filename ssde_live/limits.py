"""Defaults and bounds that commands show in --help, and share with the code behind them."""

QUIET_S = 3.0  # that end an event
MIN_RATE_HZ, MAX_RATE_HZ = 4_000, 768_000

TAKE_S = 20.0
MIN_TAKE_S = 5.0
MAX_TAKE_S = 300.0
MAX_TAKES = 20

LEARNING_S = 60  # of a known source's sound
MIN_LEARNING_S, MAX_LEARNING_S = 15, 300

CLIPS = 60  # at each position of a recording
MAX_CLIPS = 10_000
