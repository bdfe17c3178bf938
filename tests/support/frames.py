"""Runs samples through one channel's pipeline."""

from ssde_live.audio.framing import Framer
from ssde_live.estimate.estimator import Estimator
from ssde_live.estimate.model import Observation
from support.card import RATE_HZ


def listen(model, samples, *, rate_hz=RATE_HZ, hop_s=1.0, estimator=None):
    framer, estimator = Framer(rate_hz, model.rate_hz, hop_s), estimator or Estimator(model)
    return [estimator.process(frame) for frame in framer.push(samples)]


def estimates(readings):
    return [reading.estimate for reading in readings if reading.estimate]


def observation(**changes):
    return Observation(0.0, 0.0, 0.2, 0.2, 0.2, -0.7, 0.5)._replace(**changes)
