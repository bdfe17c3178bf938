"""Shows what the daemon hears: live in a terminal, else as log lines."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from ssde_live.core.messages import Message, Prediction
from ssde_live.serve.hub import Hub

log = logging.getLogger(__name__)


@contextmanager
def monitoring(hub: Hub, *, is_recording: bool) -> Iterator[None]:
    if sys.stderr.isatty():
        from ssde_live.cli.display import LiveView

        with LiveView() as view:
            hub.listeners.append(view.show)
            yield
        return

    # A line a second from a microphone would fill the journal with a record of who spoke when.
    level = logging.INFO if is_recording else logging.DEBUG

    def log_prediction(message: Message) -> None:
        if isinstance(message, Prediction) and log.isEnabledFor(level):
            log.log(level, "%s channel %d: %s", message.source, message.channel, describe(message))

    hub.listeners.append(log_prediction)
    yield


def describe(prediction: Prediction) -> str:
    near_m, far_m = prediction.interval_m
    return (
        f"{prediction.distance_m:.1f} m ({near_m:.1f} to {far_m:.1f}), tracked {prediction.tracked_m:.1f} m"
        + (", uncertain" if prediction.uncertain else "")
    )
