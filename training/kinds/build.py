"""From a data folder to an exported kinds model: scenes, fitting, export."""

import hashlib
from functools import partial
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
import tf2onnx
from rich.progress import Progress
from ssde_live.training.kinds.clips import kind_of, labelled_recordings
from ssde_live.training.kinds.dataset import Rows, mixed_shards
from ssde_live.training.kinds.network import build_network, fit
from ssde_live.training.kinds.scenes import CLASSES
from ssde_live.training.learning.feature_settings import feature_settings
from ssde_live.training.learning.network import Tensor

from ssde_live.core.features.smear import Features
from ssde_live.core.network import METADATA_KEY, Network
from ssde_live.core.recognition.kinds import KINDS, Kind, KindMetadata
from ssde_live.errors import ModelError
from ssde_live.storage import keep_copy, write_atomically

# Chosen with the validation clips held out. Speech and glass raise most alerts, so they must be surer.
_LEAST_PROBABILITY = 0.3
_STRICTER: dict[Kind, float] = {"speech": 0.4, "glass": 0.4, "other": 0}
_TOLERANCE = 1e-3


def build(
    data_dir: Path,
    output: Path,
    work_dir: Path,
    progress: Progress,
    *,
    scenes: int,
    steps: int,
    seed: int,
    holds_out: bool,
) -> None:
    """The scenes that an earlier run mixed from the same data are used again."""
    found = labelled_recordings(data_dir.resolve(), "train", holds_out=holds_out)
    listing = [(each, each.path.stat().st_size) for recordings in found.values() for each in recordings]
    folder = work_dir / f"kinds-{hashlib.sha256(repr(listing).encode()).hexdigest()[:12]}"
    advance = partial(progress.advance, progress.add_task("Mixing scenes", total=scenes))
    shards = mixed_shards(
        data_dir, "train", folder, scenes=scenes, seed=seed, holds_out=holds_out, advance=advance
    )

    keras.utils.set_random_seed(seed)
    network = build_network()
    fitting = progress.add_task("Fitting", total=steps)
    fit(network, shards, steps=steps, seed=seed, report=lambda step: progress.update(fitting, completed=step))
    export(network, shards[0][:16], output)
    progress.console.print(f"Wrote {output}.", markup=False)


def export(network: keras.Model, checked: Rows, output: Path) -> None:
    """Writes a self-contained ONNX file, once it agrees with Keras on the `checked` scenes."""
    kind_of_class = [KINDS.index(kind_of(name)) for name in CLASSES]
    to_kinds = np.eye(len(KINDS), dtype=np.float32)[kind_of_class]

    def run(planes: Tensor, cepstra: Tensor) -> dict[str, Tensor]:
        return {"probabilities": tf.nn.softmax(network([planes, cepstra])) @ to_kinds}

    signature = [tf.TensorSpec((1, *tensor.shape[1:]), name=tensor.name) for tensor in network.inputs]
    graph = tf2onnx.convert.from_function(tf.function(run), signature, opset=17)[0]
    least = {kind: _STRICTER.get(kind, _LEAST_PROBABILITY) for kind in KINDS}
    metadata = KindMetadata(least_probabilities=least, features=feature_settings("smear-1"))
    graph.metadata_props.add(key=METADATA_KEY, value=metadata.model_dump_json())
    onnx_bytes = graph.SerializeToString()

    exported = Network(onnx_bytes, output.name)
    planes, cepstra = checked["planes"].astype(np.float32), checked["cepstra"].astype(np.float32)
    from_onnx = [exported.run(Features(*each))["probabilities"] for each in zip(planes, cepstra, strict=True)]
    gap = np.abs(np.array(from_onnx) - run(planes, cepstra)["probabilities"].numpy()).max()
    if not gap < _TOLERANCE:
        raise ModelError(f"ONNX differs from Keras by {gap:.2g}. Install the locked versions with `uv sync`.")
    keep_copy(output)
    write_atomically(output, onnx_bytes)
