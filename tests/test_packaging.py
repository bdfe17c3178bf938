"""The product as a user installs it: outside the checkout, and without the train extra."""

import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
NEWEST_PYTHON = ROOT / ".tools/python/bin/python"


def shell(*command, cwd=ROOT):
    if not shutil.which(command[0]):
        pytest.skip(f"needs {command[0]}, which tests/run installs")
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The files that git does not ignore, as they are now, committed to a repository of their own."""
    folder = tmp_path_factory.mktemp("repository")
    for name in shell("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    for command in ("init", "add .", "-c user.name=test -c user.email=test@localhost commit -m test"):
        shell("git", *command.split(), cwd=folder)
    return folder


def assert_installs_and_runs(requirements, folder, start_daemon, python=sys.executable):
    shell("uv", "venv", "--python", python, folder / "venv", cwd=folder)
    shell("uv", "pip", "install", "--python", folder / "venv", *requirements, cwd=folder)
    daemon = start_daemon("--demo", command=[folder / "venv/bin/ssde-live"])
    assert [daemon.http.get(path).status_code for path in ("/", "/web/main.js", "/metrics")] == [200] * 3
    with daemon.subscribe() as subscriber:
        assert 0.3 < subscriber.next("prediction")["distance_m"] < 10
    daemon.stop()
    assert "nanobind" not in daemon.log and "Warning" not in daemon.log


def test_the_wheel_runs_the_demo(repository, tmp_path, start_daemon):
    shell("uv", "build", "--python", sys.executable, "--out-dir", tmp_path, repository)
    [wheel] = tmp_path.glob("*.whl")
    names = zipfile.ZipFile(wheel).namelist()
    assert {name.split("/")[0] for name in names if ".dist-info" not in name} == {"ssde_live"}
    modules = (path for top in ("ssde_live", "training") for path in (repository / top).rglob("*.py"))
    assert {
        f"ssde_live/{path.relative_to(repository)}".replace("ssde_live/" * 2, "ssde_live/")
        for path in modules
    } <= set(names)
    assert_installs_and_runs([wheel], tmp_path, start_daemon)


def test_a_git_url_runs_the_demo(repository, tmp_path, start_daemon):
    assert_installs_and_runs([f"git+{repository.as_uri()}"], tmp_path, start_daemon)


@pytest.mark.skipif(not NEWEST_PYTHON.exists(), reason="needs the newest Python, which tests/run installs")
def test_the_lock_runs_the_demo_on_the_newest_python(repository, tmp_path, start_daemon):
    locked = tmp_path / "locked.txt"
    shell("uv", "export", "--frozen", "--no-dev", "--no-emit-project", "--no-hashes", "-o", locked)
    assert_installs_and_runs([repository, "-r", locked], tmp_path, start_daemon, NEWEST_PYTHON)


@pytest.mark.parametrize("machine", ["x86_64", "aarch64"])
def test_the_daemons_locked_dependencies_have_wheels(machine, tmp_path):
    """For Debian 12: Python 3.11 and glibc 2.36."""
    shell("uv", "export", "--frozen", "--no-dev", "--no-emit-project", "-o", tmp_path / "locked.txt")
    planned = shell(
        *("uv", "pip", "install", "--dry-run", "--only-binary=:all:", "--python", sys.executable),
        *("--target", tmp_path / "target", "--python-version=3.11"),
        *(f"--python-platform={machine}-manylinux_2_36", "-r", tmp_path / "locked.txt"),
    )
    wanted = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert all(f"+ {re.split('[><=]', each)[0]}==" in planned for each in wanted)


def test_the_unit_is_valid_and_hardened_with_audio_allowed(tmp_path):
    text = (ROOT / "deploy/ssde-live.service").read_text()
    unit = tmp_path / "ssde-live.service"
    unit.write_text(text.replace("/opt/ssde-live/current/bin/ssde-live", sys.executable))
    assert "ssde-live.service" not in shell("systemd-analyze", "verify", unit)
    assert "exposure level" in shell("systemd-analyze", "security", "--offline=true", "--threshold=25", unit)
    assert {"Type=notify", "SupplementaryGroups=audio", "DeviceAllow=char-alsa rw"} <= set(text.splitlines())
    assert not re.search("^(PrivateDevices|MemoryDenyWriteExecute|ProcSubset)=", text, re.MULTILINE)
