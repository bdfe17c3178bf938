import signal
import socket
import subprocess
import sys

import pytest
from ssde_live.models import DEMO_CLIP

from support.card import NAME, VirtualCard
from support.daemon import run
from support.terminal import Terminal


def test_help_loads_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "ssde_live", "--help"], capture_output=True, text=True
    )
    imported = {line.split()[-1] for line in done.stderr.splitlines()}
    assert "--demo" in done.stdout and "typer" in imported
    assert not imported & {"numpy", "pydantic", "fastapi", "rich", "asyncio"}


def test_a_terminal_shows_level_threshold_and_distance_with_names_as_text(tmp_path):
    path = tmp_path / "[bold]\x1b[31m.ogg"
    path.write_bytes(DEMO_CLIP.read_bytes())
    with Terminal("--file", path, "--port", 0, env={"COLUMNS": "300"}) as terminal:
        terminal.expect(r"level -\d+ dBFS, threshold -\d+\s+distance \d\.\d m")
        assert terminal.expect(r"\[bold.*\.ogg") == r"[bold]\x1b[31m.ogg"
        terminal.process.send_signal(signal.SIGINT)
        terminal.expect("stopping")
        assert terminal.process.wait(10) == 0


def test_check_validates_and_exits(tmp_path):
    (tmp_path / "c.toml").write_text('host = "0.0.0.0"\nstate_dir = "state"')
    done = run("--check", env={"SSDE_LIVE_CONFIG": str(tmp_path / "c.toml")})
    assert (done.returncode, done.stdout) == (0, "The settings are valid.\n")
    assert not (tmp_path / "state").exists()


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("--config BAD", 78, "not valid TOML"),
        ("--tls-cert BAD", 78, "Cannot load tls_cert"),
        ("--model BAD", 65, "bad file"),
        ("--calibration BAD", 65, "bad file: The calibration is damaged"),
        ("--port TAKEN", 69, "is in use"),
        ("--port 0 --host 0.0.0.0 --state-dir BAD", 74, "Cannot write"),
    ],
)
def test_a_failed_start_has_its_exit_code_and_one_line(tmp_path, arguments, code, message):
    (tmp_path / "bad file").write_text("rubbish")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        values = {"BAD": tmp_path / "bad file", "TAKEN": taken.getsockname()[1]}
        done = run("--demo", *(values.get(word, word) for word in arguments.split()))
    [line] = done.stderr.splitlines()
    assert done.returncode == code and message in line


@pytest.mark.usefixtures("card")
def test_inputs_are_listed_and_an_ambiguous_name_lists_its_matches():
    with VirtualCard((f"{NAME} left", f"{NAME} right")).plug() as cards:
        listed, refused = run("devices", env=cards.env), run("--device", NAME, "--port", 0, env=cards.env)
    assert f"44100  {NAME} left" in listed.stdout
    assert refused.returncode == 1 and f'"{NAME} left", "{NAME} right"' in refused.stderr


def test_without_portaudio_the_demo_runs_and_a_card_says_what_to_install(tmp_path, start_daemon):
    (tmp_path / "sounddevice.py").write_text("raise OSError('PortAudio library not found')")
    env = {"PYTHONPATH": str(tmp_path)}
    assert start_daemon("--demo", env=env).wait_for_log(r"tracked \d")
    refused = run("--port", 0, env=env)
    assert refused.returncode == 1 and "apt install libportaudio2" in refused.stderr
