"""What the network is asked for: log distance as a frame term plus a room term, each with its spread."""

import keras
from keras import ops
from ssde_live.training.learning import network
from ssde_live.training.learning.network import Tensor
from ssde_live.training.simulation.scenes import COPIES, SCENES_PER_ROOM

_SPREAD_PER_SCALE = 1.8138  # of a logistic distribution, whose tails forgive a talker who faces away
_TEACHING_WEIGHT = 4.0
_STEADINESS_WEIGHTS = (1.1, 0.4)


def loss(targets: Tensor, outputs: Tensor) -> Tensor:
    """Both come room after room, `SCENES_PER_ROOM` rows to a room."""
    teaching = keras.losses.huber(targets[:, 1:], outputs[:, network.LOG_RT60 :], delta=0.3)
    decay = keras.losses.huber(
        targets[:, 1:2], outputs[:, network.LOG_RT60 : network.LOG_RT60 + 1], delta=0.3
    )
    surprises = [_surprise(miss, variance) for miss, variance in misses(targets, outputs).values()]
    return sum(surprises) / len(surprises) + _TEACHING_WEIGHT * ops.mean(teaching + decay / 4)


def unsteadiness(outputs: Tensor) -> Tensor:
    """The cost of answering differently for a scene's lossy copies, whose noise resembles reverberation."""
    # Each term apart: asked only for a steady sum, the network makes the two wobble against each other.
    terms = ops.reshape(outputs[:, network.FRAME_TERM : network.ROOM_TERM + 1], (-1, COPIES, 2))
    return ops.sum(ops.mean(ops.abs(terms[:, 1:] - terms[:, :1]), axis=(0, 1)) * _STEADINESS_WEIGHTS)


def misses(targets: Tensor, outputs: Tensor) -> dict[str, tuple[Tensor, Tensor]]:
    """The error in log distance and its claimed variance, in the three ways that the daemon uses a frame."""
    outputs = ops.reshape(outputs, (-1, SCENES_PER_ROOM, outputs.shape[-1]))
    true_room = ops.reshape(targets[:, 0], (-1, SCENES_PER_ROOM)) - outputs[..., network.FRAME_TERM]
    vote = outputs[..., network.ROOM_TERM]
    frame_var, vote_var, bias_var = (
        spread(outputs[..., column]) ** 2
        for column in (network.LOG_FRAME_SPREAD, network.LOG_ROOM_SPREAD, network.LOG_BIAS_SPREAD)
    )
    pooled_var = 1 / _room_sum(1 / vote_var)
    pooled = _room_sum(vote / vote_var) * pooled_var
    pooled_bias_var = _room_sum(bias_var / vote_var) * pooled_var
    # As if the room's other scenes, with their true distances, were a calibration.
    others_var = 1 / (_room_sum(1 / frame_var) - 1 / frame_var)
    others = (_room_sum(true_room / frame_var) - true_room / frame_var) * others_var
    return {
        "first frame": (vote - true_room, frame_var + vote_var + bias_var),
        "room learnt": (pooled - true_room, frame_var + pooled_var + pooled_bias_var),
        "calibrated": (others - true_room, frame_var + others_var),
    }


def spread(log_spread: Tensor) -> Tensor:
    """A standard deviation in log metres, from the network's output for it."""
    return 0.03 + 0.3 * ops.exp(ops.minimum(log_spread, 2.5))


def _room_sum(values: Tensor) -> Tensor:
    return ops.sum(values, axis=1, keepdims=True)


def _surprise(miss: Tensor, variance: Tensor) -> Tensor:
    scale = ops.sqrt(variance) / _SPREAD_PER_SCALE
    z = miss / scale
    # Unweighted, the likelihood would give up on hard scenes early.
    return ops.mean((z + 2 * ops.softplus(-z) + ops.log(scale)) * ops.stop_gradient(ops.sqrt(scale)))
