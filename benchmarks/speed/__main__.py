"""Times every interface, and prints the table in docs/speed.md."""

import argparse
import platform
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks import ROOT
from benchmarks.speed import Row

NAMES = (
    *("frame", "analyze", "latency", "webhook", "service", "cameras"),
    *("start", "calibrate", "events", "migration", "training"),
)
# A process for each, so that the libraries that one loads share no memory with the next one's subject.
_MEASURE = (
    "import sys, pathlib, benchmarks.speed.{} as m; print(*m.measure(pathlib.Path(sys.argv[1])), sep='\\n')"
)


def machine():
    named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (
        f"{len(psutil.Process().cpu_affinity())} cores of {named[1] if named else platform.machine()}, "
        f"{platform.freedesktop_os_release()['PRETTY_NAME']}, Python {platform.python_version()}."
    )


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"default: {' '.join(NAMES)}")
    names = parser.parse_args().names or NAMES
    if unknown := set(names) - set(NAMES):
        parser.error(f"there is no {', '.join(unknown)}. Choose from: {', '.join(NAMES)}")
    print(machine(), "", Row("What", "Measured", "Beside it"), "|---" * 3 + "|", sep="\n", flush=True)
    failed = []
    with tempfile.TemporaryDirectory() as folder:
        for name in names:
            started_s = time.monotonic()
            if subprocess.run([sys.executable, "-c", _MEASURE.format(name), folder], cwd=ROOT).returncode:
                failed.append(name)
            print(f"({name} took {time.monotonic() - started_s:.0f} s)", file=sys.stderr)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
