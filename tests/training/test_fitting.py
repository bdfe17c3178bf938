import keras
import numpy as np
import pytest
import tensorflow as tf
from ssde_live.training.learning import fitting, network, objective
from ssde_live.training.learning.dataset import ROW, Dataset

ROOMS, ROWS_PER_ROOM = 6, 8


def rooms():
    rows, rng = np.zeros((ROOMS, ROWS_PER_ROOM), ROW), np.random.default_rng(0)
    rows["log_m"] = np.tile(rng.normal(0.7, 0.6, (ROOMS, ROWS_PER_ROOM // 2)), 2)
    rows["cepstra"] = rows["log_m"][..., None, None]
    rows["is_twin_processed"][::2] = 1
    return rows


def loss_and_gradient(outputs):
    rows, outputs = rooms().ravel(), tf.Variable(outputs, dtype="float32")
    with tf.GradientTape() as tape:
        loss = objective.loss({name: rows[name] for name in ROW.names}, outputs)
    return float(loss), tf.convert_to_tensor(tape.gradient(loss, outputs)).numpy()


def test_the_truth_scores_best_and_nothing_pushes_the_two_terms_apart():
    right = np.zeros((ROOMS * ROWS_PER_ROOM, network.CAUSE_LOGITS.stop))
    right[:, network.FRAME_TERM] = rooms()["log_m"].ravel()
    wrong = right.copy()
    wrong[:, :2] += np.random.default_rng(1).normal(0, 0.3, (len(right), 2))
    loss, gradient = loss_and_gradient(wrong)
    assert loss_and_gradient(right)[0] < loss - 0.1
    # Only their sum is known, so a net push on one against the other would run away.
    assert gradient[:, network.FRAME_TERM].sum() == pytest.approx(
        gradient[:, network.ROOM_TERM].sum(), abs=1e-5
    )


def test_a_run_that_was_stopped_ends_as_if_it_had_not_been(tmp_path, monkeypatch):
    monkeypatch.setattr(fitting, "_STEPS_PER_CHECKPOINT", 2)
    monkeypatch.setattr(tf, "function", lambda step: step)  # tracing would take longer than the steps
    np.save(tmp_path / "rooms.npy", rooms())
    data = Dataset([tmp_path / "rooms.npy"])

    def run(name, stop_at=None):
        inputs = [keras.Input(ROW[each].shape, name=each) for each in ("planes", "cepstra")]
        head = keras.layers.Dense(network.CAUSE_LOGITS.stop, kernel_initializer="zeros", name="head")
        tiny, steps = keras.Model(inputs, head(inputs[0][:, 0, 0] + inputs[1][:, 0])), []

        def report(step, _):
            steps.append(step)
            if step == stop_at:
                raise KeyboardInterrupt

        fitting.fit(tiny, data, data, tmp_path / name, steps=4, peak_rate=0.01, seed=0, report=report)
        return steps, tiny.get_weights()[0]

    with pytest.raises(KeyboardInterrupt):
        run("stopped", stop_at=3)
    (resumed_steps, resumed), (_, whole) = run("stopped"), run("whole")
    assert resumed_steps == [3, 4] and whole.any() and resumed == pytest.approx(whole)
