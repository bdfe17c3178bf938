"""Turns a trained network into a self-contained ONNX file, and checks that file against Keras."""

from pathlib import Path

import keras
import numpy as np
import onnxruntime
from keras import layers, ops
from sklearn.linear_model import LogisticRegression
from ssde_live.training.learning.conversion import to_onnx
from ssde_live.training.learning.dataset import Dataset, Rows
from ssde_live.training.learning.fitting import inputs, predict
from ssde_live.training.learning.network import EMBEDDING_LAYER, JOINED_LAYER, Tensor
from ssde_live.training.simulation.scenes import SCENES_PER_ROOM

from ssde_live.core.distance.model import Metadata, Model
from ssde_live.core.distance.processing import CAUSES
from ssde_live.core.network import METADATA_KEY
from ssde_live.errors import ModelError
from ssde_live.storage import keep_copy, write_atomically

_FAMILIAR_SHARE = 0.998
_TOLERANCE = 1e-3
_CHECKED_ROWS = 64
_PROBED_ROOMS = 12_000


def export(
    network: keras.Model, observation: dict[str, Tensor], metadata: Metadata, checked: Rows, output: Path
) -> float:
    """`observation` holds the fields of `Observation`, by name. Returns ONNX's largest gap from Keras."""
    served = keras.Model(network.inputs, ops.concatenate(list(observation.values()), axis=1))
    graph = to_onnx(served, {name: columns.shape[1] for name, columns in observation.items()})
    graph.metadata_props.add(key=METADATA_KEY, value=metadata.model_dump_json())
    onnx_bytes = graph.SerializeToString()

    Model(onnx_bytes, output.name)
    session = onnxruntime.InferenceSession(onnx_bytes)
    rows = checked[:: max(len(checked) // _CHECKED_ROWS, 1)]
    from_onnx = np.concatenate([np.hstack(session.run(None, inputs(network, row))) for row in rows[:, None]])
    from_keras = predict(served, rows)
    gap = float((np.abs(from_onnx - from_keras) / np.maximum(np.abs(from_keras), 1)).max())
    if not gap < _TOLERANCE:
        raise ModelError(f"ONNX differs from Keras by {gap:.2g}. Install the locked versions with `uv sync`.")
    keep_copy(output)
    write_atomically(output, onnx_bytes)
    return gap


def processing(network: keras.Model, rooms: Dataset) -> Tensor:
    """The probability of each cause, by logistic regression on where the network's branches join.

    The layers after that have learned to ignore processing, so they tell its kinds apart much less well.
    """
    joined = network.get_layer(JOINED_LAYER).output
    body, seen, labels = keras.Model(network.inputs, joined), [], []
    for some in np.array_split(np.arange(min(len(rooms), _PROBED_ROOMS)), 10):
        if len(some):
            rows = rooms.rows(some).reshape(-1, 2, SCENES_PER_ROOM)[:, 1].ravel()  # the second hearings
            seen.append(predict(body, rows))
            labels.append(rows["causes"])
    # One neutral frame with and one without every cause, since a very small set may lack either.
    features = np.vstack([*seen, np.zeros((2, joined.shape[1]), np.float32)])
    causes = np.vstack([*labels, np.outer([0, 1], np.ones(len(CAUSES)))])
    fits = [LogisticRegression(C=0.3, max_iter=500).fit(features, has_cause) for has_cause in causes.T]
    probe = layers.Dense(len(CAUSES), activation="sigmoid", trainable=False)
    probabilities = probe(joined)
    probe.set_weights([np.vstack([fit.coef_ for fit in fits]).T, np.hstack([fit.intercept_ for fit in fits])])
    return probabilities


def novelty(network: keras.Model, familiar: Rows) -> Tensor:
    """Mahalanobis distance of the network's summary, scaled so that few `familiar` frames pass 1."""
    summary = network.get_layer(EMBEDDING_LAYER).output
    seen = predict(keras.Model(network.inputs, summary), familiar)
    variances, axes = np.linalg.eigh(np.cov(seen.T))
    whitening = axes / np.sqrt(variances + 0.02 * variances.mean() + 1e-9)
    lengths = np.linalg.norm((seen - seen.mean(axis=0)) @ whitening, axis=1)
    whitening /= np.quantile(lengths, _FAMILIAR_SHARE) + 1e-9
    whiten = layers.Dense(len(whitening), trainable=False)
    whitened = whiten(summary)
    whiten.set_weights([whitening, -seen.mean(axis=0) @ whitening])
    return ops.sqrt(ops.sum(whitened * whitened, axis=1, keepdims=True))
