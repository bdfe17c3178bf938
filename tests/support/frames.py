"""Runs samples through a listener."""

from ssde_live.core.distance.model import Observation
from ssde_live.core.listener import Listener
from ssde_live.core.setup import InputSetup, Setup
from support.card import RATE_HZ


def listen(model, samples, *, rate_hz=RATE_HZ, hop_s=1.0, estimator=None, threshold_dbfs=None):
    """One input's readings."""
    listener = Listener(
        Setup(model=model, inputs={1: InputSetup(threshold_dbfs=threshold_dbfs)}, hop_s=hop_s)
    )
    listener.estimators[1] = estimator or listener.estimators[1]
    readings = []
    listener.observers.append(lambda moment: readings.append(moment.readings[1]))
    listener.hear(samples[None], rate_hz)
    return readings


def estimates(readings):
    return [reading.estimate for reading in readings if reading.estimate]


def observation(**changes):
    return Observation(0.0, 0.0, 0.2, 0.2, 0.2, -0.7, 0.5)._replace(**changes)
