"""Writes the baseline's CRNN to the file named. Random weights cost the same as trained ones."""

import sys

import keras
import tensorflow as tf
import tf2onnx
from keras import layers

if __name__ == "__main__":
    stack = [keras.Input((128, 128, 1))]
    for filters in (32, 64, 128):
        stack += [layers.Conv2D(filters, 3, padding="same"), layers.LeakyReLU(), layers.MaxPooling2D()]
    stack += [layers.Reshape((16, -1)), layers.GRU(64), layers.Dense(128, "relu"), layers.Dense(3, "softmax")]
    network = keras.Sequential(stack)
    signature = [tf.TensorSpec((1, 128, 128, 1), name="image")]
    function = tf.function(lambda image: network(image))
    tf2onnx.convert.from_function(function, signature, opset=17, output_path=sys.argv[1])
