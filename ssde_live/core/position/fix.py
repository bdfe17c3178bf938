"""What the position stage makes of a moment, and how that changes each input's distance."""

import math
from dataclasses import dataclass, field

from ssde_live.core.distance.belief import Belief
from ssde_live.core.distance.model import Model
from ssde_live.core.distance.reading import Estimate
from ssde_live.core.position.layout import Point

_MOST_CERTAIN_SPREAD = 0.2
_SPREADS_IN_INTERVAL = math.log(Belief(0, 1).interval_m()[1]) * 2


@dataclass(frozen=True, slots=True, kw_only=True)
class Fix:
    """Each field is None, or empty, where it cannot be told."""

    position_m: Point | None = None
    radius_m: float | None = None
    """Holds the true place on the floor plan 80% of the time."""
    bearing_deg: float | None = None
    """From the middle of the inputs, anticlockwise from +x."""
    nearest_channel: int | None = None
    track_id: int | None = None
    velocity_m_per_s: tuple[float, float] | None = None
    """On the floor plan. It is exactly 0 unless the track clearly moves."""
    closing_m_per_s: dict[int, float] = field(default_factory=dict)
    """By channel: positive if the sound clearly approaches that input, negative if it recedes, or else 0."""
    distances: dict[int, Belief] = field(default_factory=dict)
    """By channel, from geometry alone."""

    def estimate(self, channel: int, network: Estimate, model: Model) -> Estimate:
        """Geometry's distance and the network's, each weighted by the inverse of its variance."""
        geometry = self.distances.get(channel)
        heard = belief_of(network)
        if geometry is None or geometry.spread > 1.5 * heard.spread:
            return network
        share = heard.spread**2 / (heard.spread**2 + geometry.spread**2)
        belief = Belief(
            heard.log_m + share * (geometry.log_m - heard.log_m), geometry.spread * math.sqrt(share)
        )
        probabilities = dict(
            zip(model.labels_m, belief.balanced_probabilities(model.log_boundaries), strict=True)
        )
        return Estimate(
            class_m=max(probabilities, key=probabilities.__getitem__),
            probabilities=probabilities,
            distance_m=math.exp(belief.log_m),
            interval_m=belief.interval_m(),
            tracked_m=math.exp(share * geometry.log_m) * network.tracked_m ** (1 - share),
            uncertain=network.uncertain and geometry.spread > _MOST_CERTAIN_SPREAD,
            method="geometry" if share >= 0.5 else "reverberation",
        )


def belief_of(estimate: Estimate) -> Belief:
    near_m, far_m = estimate.interval_m
    return Belief(math.log(estimate.distance_m), math.log(far_m / near_m) / _SPREADS_IN_INTERVAL)
