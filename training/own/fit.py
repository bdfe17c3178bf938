"""From a user's takes to a model that the daemon runs, and a report on it."""

from pathlib import Path

import numpy as np
from rich.progress import Progress
from ssde_live.training.learning.dataset import Rows
from ssde_live.training.learning.export import export, novelty
from ssde_live.training.learning.feature_settings import feature_settings
from ssde_live.training.own.classifier import Classifier, Score
from ssde_live.training.own.examples import as_row, sound_frames
from ssde_live.training.own.held_out import hold_out
from ssde_live.training.own.recipes import Recipe
from ssde_live.training.own.report import report_page

from ssde_live.analysis.labelled import Take
from ssde_live.core.distance.model import Metadata
from ssde_live.errors import DataError
from ssde_live.sources.files import AudioFile
from ssde_live.storage import write_atomically

_SHORTEST_HOP_S = 0.25
_MOST_FRAMES = 6000  # more audio is sampled more thinly, so time and memory have a ceiling
_LEAST_DISTANCE_S = 10


def fit_own(
    takes: list[Take],
    recipe: Recipe,
    output: Path,
    progress: Progress,
    *,
    epochs: int,
    seed: int,
) -> tuple[float, Path]:
    """Returns the share of held-out frames that were right, and the report's path."""
    rows = _read(takes, recipe, progress)
    held = hold_out(takes, np.random.default_rng(seed))
    train = np.concatenate([rows[take.name, take.distance_m] for take in takes if take not in held])
    held_out = np.concatenate([rows[take.name, take.distance_m] for take in held])

    classifier = Classifier(recipe, list({take.distance_m for take in takes}), seed)
    last_epochs = max(epochs // 2, 1)
    fitting = progress.add_task("Fitting", total=epochs + last_epochs)
    curves: list[tuple[Score, Score]] = []

    def note_scores() -> None:
        classifier.weigh_experts(held_out)
        curves.append((classifier.score(train[:: len(train) // 500 + 1]), classifier.score(held_out)))
        progress.advance(fitting)

    classifier.fit(train, epochs, note_scores)
    predicted_m = classifier.predict_m(held_out)
    # The figures stand; now the held-out spots are learnt too, as the daemon will meet them.
    everything = np.concatenate([train, held_out])
    classifier.fit(everything, last_epochs, lambda: progress.advance(fitting))

    metadata = Metadata(labels_m=tuple(classifier.labels_m), features=feature_settings(recipe.features))
    # Talkers who were not recorded lie somewhat farther out than those who were.
    observation = classifier.observation(novelty(classifier.network, everything) / 1.5)
    export(classifier.network, observation, metadata, held_out, output)
    report = output.with_suffix(".html")
    write_atomically(
        report, report_page(output.name, takes, held, curves, held_out["distance_m"], predicted_m)
    )
    return curves[-1][1].accuracy, report


def _read(takes: list[Take], recipe: Recipe, progress: Progress) -> dict[tuple[str, float], Rows]:
    extract = feature_settings(recipe.features).extractor()
    rows, sound_s = {}, dict.fromkeys((take.distance_m for take in takes), 0.0)
    for take in progress.track(takes, description="Reading"):
        # Each distance gets an equal share of the frames, however long the others are.
        at_distance_s = sum(other.duration_s for other in takes if other.distance_m == take.distance_m)
        hop_s = max(at_distance_s * len(sound_s) / _MOST_FRAMES, _SHORTEST_HOP_S)
        found = []
        for path in take.paths[:: max(int(hop_s), 1)]:
            with AudioFile(path, [take.channel]) as file:
                frames = sound_frames(
                    (block[0] for block in file.blocks()), file.rate_hz, extract.rate_hz, hop_s
                )
                in_file = [as_row(extract(samples)._asdict(), take.distance_m) for samples in frames]
            found += in_file
            sound_s[take.distance_m] += len(in_file) * hop_s + bool(in_file) * max(1 - hop_s, 0)
        if not found:
            raise DataError(
                f"{take.name} is silent, clipped or under a second long. Record it again, or remove it."
            )
        rows[take.name, take.distance_m] = np.concatenate(found)
    if short := [
        f"{d:g} m has {seconds:.0f} s" for d, seconds in sound_s.items() if seconds < _LEAST_DISTANCE_S
    ]:
        raise DataError(
            f"Too little sound: {', '.join(short)}. Record at least {_LEAST_DISTANCE_S} s at each distance; "
            "a few minutes is better."
        )
    return rows
