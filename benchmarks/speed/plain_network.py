"""Writes the paper's network at both guessed widths to the folder named.

They are those that `ssde-train reproduce` trains. Random weights cost the same as trained ones.
"""

import sys
from pathlib import Path

import keras
from ssde_live.training.learning.conversion import to_onnx
from ssde_live.training.own.recipes import recipe_named

if __name__ == "__main__":
    for widths, recipe in (("narrow", "paper"), ("wide", "paper-wide")):
        network = recipe_named(recipe, from_shipped=False).network(3)
        graph = to_onnx(keras.Model(network.inputs, keras.layers.Flatten()(network.output)), {"logits": 3})
        Path(sys.argv[1], f"{widths}.onnx").write_bytes(graph.SerializeToString())
