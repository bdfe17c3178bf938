"""The named states of an input, as `status`, /healthz, the log and systemd show them."""

from enum import StrEnum


class State(StrEnum):
    STARTING = "starting"
    LISTENING = "listening"
    # No audio arrives. The daemon retries for ever.
    NO_DEVICE = "no_device"
    DEVICE_BUSY = "device_busy"
    STALLED = "stalled"
    CAPTURE_FAILED = "capture_failed"
    # Audio arrives, but no distance can be trusted.
    DEAD_SIGNAL = "dead_signal"
    CLIPPING = "clipping"
    BROKEN_SIGNAL = "broken_signal"
    STOPPING = "stopping"
