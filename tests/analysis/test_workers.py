import multiprocessing
import subprocess
import tempfile

import psutil
import pytest

from ssde_live.analysis import workers
from ssde_live.analysis.analyzer import Analyzer
from ssde_live.config.settings import Settings
from ssde_live.errors import AudioError, SsdeError, StorageError
from support import sounds
from support.daemon import COMMAND, has_ended
from support.waiting import wait_for

pytestmark = pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.fixture
def long_files(tmp_path):
    """More results than a pipe holds."""
    return [str(sounds.write(tmp_path / "long.wav", sounds.talk(40)))] * 16


def outcome(batches):
    seen = []
    try:
        seen.extend(batches)
    except AudioError as error:
        seen.append(str(error))
    return seen


def test_several_cores_give_what_one_gives_in_the_same_order(tmp_path, temporary, monkeypatch):
    monkeypatch.setattr(workers, "JOBS_AHEAD_PER_WORKER", 1)
    paths = [sounds.write(tmp_path / f"{seconds}.wav", sounds.talk(seconds)) for seconds in (25, 2, 14, 3)]
    paths[2].write_bytes(paths[2].read_bytes()[:-100_000])
    analyzer, paths = Analyzer(Settings()), [*map(str, paths), str(tmp_path / "absent.wav")]
    one, three = (list(map(outcome, workers.share_out(analyzer.batches, paths, cores))) for cores in (1, 3))
    assert three == one
    assert one[2][0].messages and "truncated" in one[2][-1] and "absent.wav" in one[4][0]
    assert not list(temporary.iterdir())


def test_giving_up_leaves_no_worker_and_no_file(long_files, temporary):
    results = workers.share_out(Analyzer(Settings()).batches, long_files, 2)
    assert next(next(results)).messages and len(multiprocessing.active_children()) == 2
    results.close()
    assert not multiprocessing.active_children() and not list(temporary.iterdir())


def test_a_worker_that_dies_is_reported(long_files):
    results = workers.share_out(Analyzer(Settings()).batches, long_files, 2)
    next(results)
    multiprocessing.active_children()[0].kill()
    with pytest.raises(SsdeError, match="worker process died"):
        list(map(list, results))
    results.close()


def test_a_temporary_folder_that_cannot_be_used_is_named(temporary):
    temporary.rmdir()
    with pytest.raises(StorageError, match="Set TMPDIR"):
        next(workers.share_out(Analyzer(Settings()).batches, ["a.wav", "b.wav"], 2))


@pytest.mark.skipif(workers.usable_cores() < 2, reason="one core needs no workers")
def test_workers_end_with_a_killed_command(long_files, temporary, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(temporary))
    with subprocess.Popen([*COMMAND, "analyze", "--json", *long_files], stdout=subprocess.PIPE) as command:
        command.stdout.readline()
        children = psutil.Process(command.pid).children()
        command.kill()
    assert len(children) >= 2
    wait_for(lambda: all(map(has_ended, children)), "the workers to end")
