"""A file's predictions as a table, printed as they come."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable

from ssde_live.cli.terminal import printable
from ssde_live.core.messages import Prediction

_ROW = "{:>11}  {:>7}  {:>8}  {:>15}  {:>7}  {:>5}  {:>8}  {}"


def print_table(path: str, predictions: Iterable[Prediction]) -> None:
    # Counting whole centimetres gives a median without keeping every frame.
    counts_by_channel: defaultdict[int, Counter[int]] = defaultdict(Counter)
    for prediction in predictions:
        if not counts_by_channel:
            print(printable(path))
            print(_format("time", "channel", "distance", "80% interval", "tracked", "class", "level", ""))
        counts_by_channel[prediction.channel][round(prediction.distance_m * 100)] += 1
        print(_row(prediction))
    if not counts_by_channel:
        print(f"{printable(path)}: no sound passed the gate.")
    for channel, counts in sorted(counts_by_channel.items()):
        print(f"Channel {channel}: median {median(counts) / 100:.2f} m over {counts.total()} frames.")
    print()


def median(counts: Counter[int]) -> float:
    def at(rank: int) -> int:
        for value in sorted(counts):
            if (rank := rank - counts[value]) < 0:
                break
        return value

    return statistics.fmean((at((counts.total() - 1) // 2), at(counts.total() // 2)))


def _row(prediction: Prediction) -> str:
    minutes, seconds = divmod(round(prediction.offset_s or 0, 2), 60)
    return _format(
        f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:05.2f}",
        prediction.channel,
        f"{prediction.distance_m:.2f} m",
        "{:.1f} to {:.1f} m".format(*prediction.interval_m),
        f"{prediction.tracked_m:.2f} m",
        f"{prediction.class_m:g} m",
        f"{prediction.level_dbfs:.0f} dBFS",
        "uncertain" if prediction.uncertain else "",
    )


def _format(*cells: object) -> str:
    return _ROW.format(*cells).rstrip()
