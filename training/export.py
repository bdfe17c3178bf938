"""Turns a trained network into a self-contained ONNX file, and checks that file against Keras."""

from pathlib import Path

import keras
import numpy as np
import onnxruntime
import tensorflow as tf
import tf2onnx
from keras import layers, ops

from ssde_live.errors import ModelError
from ssde_live.estimate.model import METADATA_KEY, FeatureSettings, Metadata, Model

from . import network as columns
from .dataset import Rows, mel_filters
from .fitting import inputs, predict
from .network import EMBEDDING_LAYER, Tensor
from .objective import spread

LABELS_M = (1.0, 2.0, 3.0)

_FAMILIAR_SHARE = 0.995
_TOLERANCE = 1e-3
_CHECKED_ROWS = 64


def export(network: keras.Model, familiar: Rows, output: Path) -> float:
    """Writes the model and, beside it, its trainable weights. Returns the largest gap from Keras.

    `familiar` are held-out scenes: novelty is measured against them.
    """
    served = _with_observation(network, familiar)
    signature = [tf.TensorSpec((1, *tensor.shape[1:]), name=tensor.name) for tensor in network.inputs]
    graph, _ = tf2onnx.convert.from_function(
        tf.function(lambda planes, cepstra: served([planes, cepstra])), signature, opset=17
    )
    metadata = Metadata(labels_m=LABELS_M, features=FeatureSettings(mel_filters=mel_filters().tolist()))
    graph.metadata_props.add(key=METADATA_KEY, value=metadata.model_dump_json())
    onnx_bytes = graph.SerializeToString()

    Model(onnx_bytes, output.name)
    session = onnxruntime.InferenceSession(onnx_bytes)
    rows = familiar[:_CHECKED_ROWS]
    from_onnx = np.concatenate([session.run(None, inputs(row))[0] for row in rows[:, None]])
    from_keras = predict(served, rows)
    gap = float((np.abs(from_onnx - from_keras) / np.maximum(np.abs(from_keras), 1)).max())
    if not gap < _TOLERANCE:
        raise ModelError(f"ONNX differs from Keras by {gap:.2g}. Install the locked versions with `uv sync`.")

    output.parent.mkdir(parents=True, exist_ok=True)
    np.savez(output.with_suffix(".npz"), *network.get_weights())
    partial = output.with_suffix(".partial")
    partial.write_bytes(onnx_bytes)
    partial.replace(output)
    return gap


def _with_observation(network: keras.Model, familiar: Rows) -> keras.Model:
    """The network with the fields of `Observation` as its output."""
    raw = network.output
    observation = [
        raw[:, columns.FRAME_TERM : columns.ROOM_TERM + 1],
        spread(raw[:, columns.LOG_FRAME_SPREAD : columns.LOG_BIAS_SPREAD + 1]),
        raw[:, columns.LOG_RT60 : columns.LOG_RT60 + 1],
        _novelty(network, familiar),
    ]
    return keras.Model(network.inputs, ops.concatenate(observation, axis=1))


def _novelty(network: keras.Model, familiar: Rows) -> Tensor:
    """Mahalanobis distance of the network's summary, scaled so that few familiar scenes pass 1."""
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
