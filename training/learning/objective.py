"""What the network is asked for: log distance as a frame term plus a room term, each with its spread."""

import keras
from keras import ops
from ssde_live.training.learning import network
from ssde_live.training.learning.dataset import FACING_BELS
from ssde_live.training.learning.network import Tensor
from ssde_live.training.simulation.scenes import SCENES_PER_ROOM

from ssde_live.core.distance.belief import SCALE_PER_SPREAD

_TEACHING_WEIGHT = 4.0
_CAUSE_WEIGHT = 0.6
# Of a gap between two hearings, in the frame term and in the room term. Each term is held apart: asked only
# for a steady sum, the network makes the two wobble against each other.
_PROCESSING_WEIGHTS = (0.8, 0.3)
_VOICE_WEIGHTS = (0.45, 0.1)
_DRIFT_WEIGHT = 0.7
_CLEAR_SPREAD = 0.25  # frames in more doubt than this are held to each other less


def loss(rows: dict[str, Tensor], outputs: Tensor) -> Tensor:
    """Both come room after room, and in each room hearing after hearing, of `SCENES_PER_ROOM` rows each."""
    taught = outputs[:, network.TEACHING]
    teaching = keras.losses.huber(rows["teaching"], taught, delta=0.3)
    decay = keras.losses.huber(rows["teaching"][:, :1], taught[:, :1], delta=0.3)
    causes = keras.losses.binary_crossentropy(
        rows["causes"], outputs[:, network.CAUSE_LOGITS], from_logits=True
    )
    surprises = [_beta_nll(miss, variance) for miss, variance in misses(rows["log_m"], outputs).values()]
    return (
        sum(surprises) / len(surprises)
        + ops.mean(_TEACHING_WEIGHT * (teaching + decay / 4) + _CAUSE_WEIGHT * causes)
        + _inconsistency(rows["is_twin_processed"], outputs)
    )


def drift(rows: dict[str, Tensor], outputs: Tensor, earlier: keras.Model) -> Tensor:
    """The cost of leaving an earlier model's frame term for clean sound that faces the microphone.

    Calibrations were made with such sound, and only carry over while the two agree on it, up to a constant.
    """

    def first_hearing(values: Tensor) -> Tensor:
        by_hearing = ops.reshape(values, (-1, 2, SCENES_PER_ROOM, *values.shape[1:]))
        return ops.reshape(by_hearing[:, 0], (-1, *values.shape[1:]))

    before = earlier([ops.cast(first_hearing(rows[each.name]), "float32") for each in earlier.inputs])
    gaps = first_hearing(outputs)[:, network.FRAME_TERM] - ops.stop_gradient(before[:, network.FRAME_TERM])
    faces = ops.cast(first_hearing(rows["teaching"])[:, -1] > FACING_BELS, "float32")
    usual = ops.sum(gaps * faces) / ops.maximum(ops.sum(faces), 1)
    return _DRIFT_WEIGHT * ops.mean(faces * ops.abs(gaps - usual))


def _inconsistency(is_processed: Tensor, outputs: Tensor) -> Tensor:
    """The cost of answering differently for one place when the sound is processed, or is another voice's."""
    by_hearing = (-1, 2, SCENES_PER_ROOM)
    is_processed = ops.reshape(is_processed, (*by_hearing, 1))[:, 0]
    terms = ops.reshape(outputs[:, network.FRAME_TERM : network.ROOM_TERM + 1], (*by_hearing, 2))
    doubt = ops.max(ops.reshape(spread(outputs[:, network.LOG_FRAME_SPREAD]), (*by_hearing, 1)), axis=1)
    gaps = ops.abs(terms[:, 1] - terms[:, 0])
    weights = is_processed * _PROCESSING_WEIGHTS + (1 - is_processed) * _VOICE_WEIGHTS
    clearness = ops.stop_gradient(ops.minimum(_CLEAR_SPREAD / doubt, 1))
    return ops.mean(ops.sum(gaps * weights * clearness, axis=-1))


def misses(log_m: Tensor, outputs: Tensor) -> dict[str, tuple[Tensor, Tensor]]:
    """The error in log distance and its claimed variance, in the three ways that the daemon uses a frame."""
    outputs = ops.reshape(outputs, (-1, SCENES_PER_ROOM, outputs.shape[-1]))
    true_room = ops.reshape(log_m, (-1, SCENES_PER_ROOM)) - outputs[..., network.FRAME_TERM]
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


def _beta_nll(miss: Tensor, variance: Tensor) -> Tensor:
    """A logistic distribution's negative log likelihood, weighted as in β-NLL (Seitzer et al., 2022)."""
    scale = ops.sqrt(variance) * SCALE_PER_SPREAD
    z = miss / scale
    # Without the weight, the network would claim a wide spread for hard scenes and stop learning from them.
    return ops.mean((z + 2 * ops.softplus(-z) + ops.log(scale)) * ops.stop_gradient(ops.sqrt(scale)))
