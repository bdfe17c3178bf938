"""Converts a Keras CRNN with tf2onnx, keeping its GRU as the one ONNX operator that it is.

tf2onnx would make a loop or hundreds of small nodes of it, which cost as much as the rest of the network.
"""

from graphlib import TopologicalSorter

import keras
import numpy as np
import onnx
import tensorflow as tf
import tf2onnx
from onnx import helper, numpy_helper
from ssde_live.training.learning.network import Tensor


def to_onnx(network: keras.Model, widths: dict[str, int]) -> onnx.ModelProto:
    """For one frame at a time. The network has one GRU, which returns sequences, and one output.

    That output is split into named ones, of these widths.
    """
    (gru,) = (layer for layer in network.layers if isinstance(layer, keras.layers.GRU))
    cut_open = keras.Model([*network.inputs, gru.output], [network.output, gru.input])

    def run(*inputs: Tensor) -> dict[str, Tensor]:
        return dict(zip(("joined", "into_gru"), cut_open(list(inputs)), strict=True))

    names = [*(tensor.name for tensor in network.inputs), "from_gru"]
    signature = [
        tf.TensorSpec((1, *tensor.shape[1:]), name=name)
        for tensor, name in zip(cut_open.inputs, names, strict=True)
    ]
    model: onnx.ModelProto = tf2onnx.convert.from_function(tf.function(run), signature, opset=17)[0]
    graph = model.graph
    graph.input.remove(next(value for value in graph.input if value.name == "from_gru"))
    del graph.output[:]
    graph.output.extend(
        helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, (1, width))
        for name, width in widths.items()
    )

    kernel, recurrent_kernel, biases = gru.get_weights()
    constants = {
        "gru_w": kernel.T[None],
        "gru_r": recurrent_kernel.T[None],
        "gru_b": biases.reshape(1, -1),
        "gru_in_shape": np.array([gru.input.shape[1], 1, -1]),
        "gru_out_shape": np.array([1, -1, gru.units]),
        "widths": np.array(list(widths.values())),
    }
    graph.initializer.extend(numpy_helper.from_array(value, name) for name, value in constants.items())
    gru_inputs = ["gru_in", "gru_w", "gru_r", "gru_b"]
    nodes = [
        *graph.node,
        helper.make_node("Reshape", ["into_gru", "gru_in_shape"], ["gru_in"]),
        helper.make_node("GRU", gru_inputs, ["gru_out"], hidden_size=gru.units, linear_before_reset=1),
        helper.make_node("Reshape", ["gru_out", "gru_out_shape"], ["from_gru"]),
        helper.make_node("Split", ["joined", "widths"], list(widths), axis=1),
    ]
    maker = {output: number for number, node in enumerate(nodes) for output in node.output}
    needs = {
        number: [maker[name] for name in node.input if name in maker] for number, node in enumerate(nodes)
    }
    del graph.node[:]
    graph.node.extend(nodes[number] for number in TopologicalSorter(needs).static_order())
    onnx.checker.check_model(model)
    return model
