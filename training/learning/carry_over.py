"""Fits the lines that carry calibrations and learned rooms over to a fine-tuned model."""

import keras
import numpy as np
from ssde_live.training.learning.dataset import FACING_BELS, Rows
from ssde_live.training.learning.fitting import predict
from ssde_live.training.simulation.responses import Doubles
from ssde_live.training.simulation.scenes import SCENES_PER_ROOM

from ssde_live.core.distance.carry_over import CarryOver, RoomPlane
from ssde_live.core.distance.model import Model
from ssde_live.core.features.smear import Features


def carry_overs(earlier: Model, network: keras.Model, rows: Rows) -> dict[str, CarryOver]:
    """For `earlier`, and through it for each model that it carries over from. `rows` are whole rooms.

    `network` gives the later model's frame term, room term and log RT60.
    """
    rows = rows.reshape(-1, 2, SCENES_PER_ROOM)[:, 0].ravel()  # the hearings without processing
    heard = [
        earlier.observe(Features(*(row[name].astype(np.float32) for name in Features._fields)))
        for row in rows
    ]
    old = np.array([(each.frame_term, each.room_term, each.log_rt60) for each in heard])
    new = predict(network, rows).astype(float)
    frame_spread, room_spread = np.array([(each.frame_spread, each.room_spread) for each in heard]).T

    # What users stored are means over a room's frames, so the lines are fitted to those.
    weights = (room_spread**-2).reshape(-1, SCENES_PER_ROOM, 1)
    for terms in (old, new):
        by_room = terms[:, 1:].reshape(-1, SCENES_PER_ROOM, 2)
        terms[:, 1:] = np.repeat(
            (by_room * weights).sum(axis=1) / weights.sum(axis=1), SCENES_PER_ROOM, axis=0
        )
    like_a_take = (rows["teaching"][:, -1] > FACING_BELS) & (frame_spread < np.median(frame_spread))
    old, new = old[like_a_take], new[like_a_take]

    room = np.column_stack([old[:, 1:], np.ones(len(old))])
    on_room = np.linalg.lstsq(room, np.column_stack([old[:, 0], new]))[0]
    # Both frame terms are noisy, so the gain is the ratio of their spreads (reduced major axis regression).
    gain = np.std(new[:, 0] - room @ on_room[:, 1]) / np.std(old[:, 0] - room @ on_room[:, 0])
    step = np.zeros((4, 4))
    step[0, 0], step[3, 3] = gain, 1
    step[:3, 1:] = on_room[:, 1:].T
    step[0, 1:] -= gain * on_room[:, 0]
    steps = {earlier.id: step} | {each: step @ _as_matrix(carry) for each, carry in earlier.earlier.items()}
    return {each: _from_matrix(matrix) for each, matrix in steps.items()}


def _as_matrix(carry: CarryOver) -> Doubles:
    """From the earlier (frame term, room term, log RT60, 1) to the later."""
    planes = [carry.frame_shift, carry.room_term, carry.log_rt60]
    matrix = np.diag([carry.frame_gain, 0, 0, 1])
    matrix[:3, 1:] = [(plane.per_room_term, plane.per_log_rt60, plane.constant) for plane in planes]
    return matrix


def _from_matrix(matrix: Doubles) -> CarryOver:
    shift, room_term, log_rt60 = (
        RoomPlane(per_room_term=a, per_log_rt60=b, constant=c) for a, b, c in matrix[:3, 1:]
    )
    return CarryOver(frame_gain=matrix[0, 0], frame_shift=shift, room_term=room_term, log_rt60=log_rt60)
