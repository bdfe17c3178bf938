import shutil
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import settings

from support import sounds
from support.card import VirtualCard
from support.daemon import RunningDaemon

# The same examples on every run, and no deadline: the machine may be busy.
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def own_state_home(tmp_path_factory):
    """No test adds events to the user's own history."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state-home")))
        yield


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
def visits(tmp_path):
    """Arguments that replay, fast and for ever, 5 s of talk and 4 s of quiet. Channel 2 is the nearer."""
    return ("--file", sounds.write(tmp_path / "visits.wav", sounds.visit()), "--loop", "--speed", 12)


@pytest.fixture
def configure(tmp_path):
    def configure(text):
        (tmp_path / "config.toml").write_text(text)
        return ("--config", tmp_path / "config.toml")

    return configure


@pytest.fixture
def start_daemon(tmp_path):
    """Starts `ssde-live ARGUMENTS`. Daemons of one test share a state folder."""
    with ExitStack() as stack:
        yield lambda *arguments, **options: stack.enter_context(
            RunningDaemon(tmp_path, *arguments, **options)
        )
