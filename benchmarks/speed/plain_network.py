"""Writes the baseline's two CRNNs to the folder named. Random weights cost the same as trained ones."""

import sys
from pathlib import Path

import keras
import tensorflow as tf
import tf2onnx
from keras import layers
from ssde_live.training.learning.conversion import to_onnx
from ssde_live.training.own.recipes import recipe_named


def write_wide(path):
    stack = [keras.Input((128, 128)), layers.Reshape((128, 128, 1))]
    for filters in (32, 64, 128):
        stack += [layers.Conv2D(filters, 3, padding="same"), layers.LeakyReLU(), layers.MaxPooling2D()]
    stack += [layers.Reshape((16, -1)), layers.GRU(64), layers.Dense(128, "relu"), layers.Dense(3, "softmax")]
    network = keras.Sequential(stack)
    signature = [tf.TensorSpec((1, 128, 128), name="image")]
    tf2onnx.convert.from_function(
        tf.function(lambda image: network(image)), signature, opset=17, output_path=path
    )


def write_narrow(path):
    """The very network that `ssde-train reproduce` trains."""
    path.write_bytes(to_onnx(recipe_named("paper", from_shipped=False).network(3)).SerializeToString())


if __name__ == "__main__":
    write_wide(str(Path(sys.argv[1], "wide.onnx")))
    write_narrow(Path(sys.argv[1], "narrow.onnx"))
