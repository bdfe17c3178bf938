import shutil
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import settings

from support.card import VirtualCard
from support.daemon import RunningDaemon

# The same examples on every run, and no deadline: the machine may be busy.
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_dir():
    """Measured rooms, speech and noise, which are kept beside the checkout."""
    path = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not path.is_dir():
        pytest.skip("needs the measured rooms and speech in ../shared/data")
    return path


@pytest.fixture
def card():
    """A virtual US-4x4, not yet plugged in."""
    if not shutil.which("pulseaudio"):
        pytest.skip("needs PulseAudio and PortAudio, which tests/run installs")
    with VirtualCard() as virtual:
        yield virtual


@pytest.fixture
def start_daemon(tmp_path):
    """Starts `ssde-live ARGUMENTS`. Daemons of one test share a state folder."""
    with ExitStack() as stack:
        yield lambda *arguments, **options: stack.enter_context(
            RunningDaemon(tmp_path, *arguments, **options)
        )
