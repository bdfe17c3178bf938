"""From a data folder to an exported model: scenes, fitting, export."""

import hashlib
import io
from functools import partial
from pathlib import Path
from typing import get_args

import keras
import numpy as np
from rich.progress import Progress
from ssde_live.training.corpus import Kind, recordings
from ssde_live.training.learning import network as columns
from ssde_live.training.learning.carry_over import carry_overs
from ssde_live.training.learning.dataset import ROW, Dataset, Part, Rows, build_dataset
from ssde_live.training.learning.export import export, novelty, processing
from ssde_live.training.learning.feature_settings import feature_settings
from ssde_live.training.learning.fitting import fit
from ssde_live.training.learning.network import build_network, load_weights
from ssde_live.training.learning.objective import spread
from ssde_live.training.simulation.directivity import read_mouth

from ssde_live.core.distance.model import Metadata, Model
from ssde_live.loading import load_model
from ssde_live.storage import write_atomically

_LABELS_M = (1.0, 2.0, 3.0)
_MOST_VALIDATION_ROOMS = 2000
# These were chosen on the validation rooms and simulated people.
_UNCERTAIN_SPREAD = 0.55  # above it the cue is mostly gone; a turned back alone stays under it
_BIAS_WIDENING = 1.2  # so that intervals hold for someone who always faces away, and not just on average
_LEAN = 0.7  # of a variance; the whole of it reads far talkers who face the microphone too near
_MOST_DOUBT = 0.8  # about that of a blind guess
_PEAK_RATE, _FINE_TUNING_RATE = 3.5e-3, 8e-4


def build(
    data_dir: Path,
    output: Path,
    work_dir: Path,
    progress: Progress,
    *,
    rooms: int,
    steps: int,
    seed: int,
    start_from: Path | None,
) -> None:
    """Whatever an earlier run with the same data and settings left in `work_dir` is used again."""
    keras.utils.set_random_seed(seed)
    network, start = build_network(), None
    earlier = load_model(start_from.with_suffix(".onnx")) if start_from else None
    if start_from:
        start = build_network()
        load_weights(start, start_from)
        network.set_weights(start.get_weights())
    folder = work_dir / _fingerprint(data_dir)
    sizes: dict[Part, int] = {
        "train": rooms,
        "validation": min(max(rooms // 10, 16), _MOST_VALIDATION_ROOMS),
    }
    advance = partial(progress.advance, progress.add_task("Mixing scenes", total=sum(sizes.values())))
    train, validation = (
        build_dataset(data_dir, part, folder, rooms=size, seed=seed, advance=advance)
        for part, size in sizes.items()
    )

    fitting = progress.add_task("Fitting", total=steps)

    def report(step: int, misses: dict[str, float] | None) -> None:
        progress.update(fitting, completed=step)
        if misses:
            figures = ", ".join(f"{name} {miss:.3f}" for name, miss in misses.items())
            progress.console.print(f"Step {step} of {steps}, mean miss in log distance: {figures}")

    origin = earlier.id if earlier else "scratch"
    peak_rate = _FINE_TUNING_RATE if start_from else _PEAK_RATE
    checkpoints = folder / f"checkpoints-seed{seed}-{rooms}-{steps}-{origin}"
    fit(
        network,
        train,
        validation,
        checkpoints,
        steps=steps,
        peak_rate=peak_rate,
        seed=seed,
        earlier=start,
        report=report,
    )
    # New talkers are only in the one set, and measured rooms only in the other.
    familiar = [part.rows(np.arange(min(len(part), len(validation)))) for part in (validation, train)]
    gap = _export(network, train, np.concatenate(familiar), earlier, output)
    progress.console.print(f"Wrote {output}. ONNX agrees with Keras to {gap:.0e}.", markup=False)


def _export(
    network: keras.Model, train: Dataset, familiar: Rows, earlier: Model | None, output: Path
) -> float:
    """Writes the model and, beside it, its trainable weights. Returns ONNX's largest gap from Keras."""
    raw = network.output
    spreads = spread(raw[:, columns.LOG_FRAME_SPREAD : columns.LOG_BIAS_SPREAD + 1])
    # For a log-normal belief, the least relative error lies one variance below the median. It suits the
    # physics too: what puts a frame in doubt, such as a turned head or a ringing glass, makes it sound far.
    doubt = keras.ops.minimum(spreads[:, 0:1], _MOST_DOUBT)
    observation = {
        "frame_term": raw[:, columns.FRAME_TERM : columns.FRAME_TERM + 1] - _LEAN * doubt * doubt,
        "room_term": raw[:, columns.ROOM_TERM : columns.ROOM_TERM + 1],
        "frame_spread": spreads[:, 0:1],
        "room_spread": spreads[:, 1:2],
        "bias_spread": spreads[:, 2:3] * _BIAS_WIDENING,
        "log_rt60": raw[:, columns.LOG_RT60 : columns.LOG_RT60 + 1],
        "novelty": novelty(network, familiar),
        "processing": processing(network, train),
    }
    terms = keras.ops.concatenate([observation[name] for name in ("frame_term", "room_term", "log_rt60")], 1)
    metadata = Metadata(
        labels_m=_LABELS_M,
        features=feature_settings("smear-1"),
        uncertain_spread=_UNCERTAIN_SPREAD,
        earlier=carry_overs(earlier, keras.Model(network.inputs, terms), familiar) if earlier else {},
    )
    gap = export(network, observation, metadata, familiar, output)
    weights = io.BytesIO()
    np.savez(weights, *network.get_weights())
    write_atomically(output.with_suffix(".npz"), weights.getvalue())
    return gap


def _fingerprint(data_dir: Path) -> str:
    """Changes with the data and the layout of a scene, so that other scenes are never resumed from."""
    listing = [
        (recording, recording.path.stat().st_size)
        for kind in get_args(Kind)
        for split in ("train", "validation")
        for recording in recordings(data_dir.resolve(), kind, split)
    ]
    return hashlib.sha256(repr((listing, read_mouth(data_dir), ROW)).encode()).hexdigest()[:12]
