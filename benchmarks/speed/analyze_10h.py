"""`analyze` on ten hours, which takes minutes."""

from benchmarks.speed.analyze import long_rows


def measure(folder):
    return long_rows(folder, hours=10)
