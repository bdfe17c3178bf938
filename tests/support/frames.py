"""Runs samples through one channel's pipeline."""

from ssde_live.core.distance.estimator import Estimator
from ssde_live.core.distance.model import Observation
from ssde_live.core.pipeline import Pipeline
from support.card import RATE_HZ


def listen(model, samples, *, rate_hz=RATE_HZ, hop_s=1.0, estimator=None):
    pipeline = Pipeline(model, estimator or Estimator(model), hop_s)
    return [heard.reading for heard in pipeline.push(samples, rate_hz)]


def estimates(readings):
    return [reading.estimate for reading in readings if reading.estimate]


def observation(**changes):
    return Observation(0.0, 0.0, 0.2, 0.2, 0.2, -0.7, 0.5)._replace(**changes)
