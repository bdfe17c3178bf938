import re
import socket

from support import sounds
from support.card import NAME
from support.daemon import run
from support.quirky_camera import QuirkyCamera


def doctor(card, tmp_path, *arguments):
    done = run("doctor", "--device", NAME, "--state-dir", tmp_path, *arguments, env=card.env)
    rows = (line.split(maxsplit=2) for line in done.stdout.splitlines())
    return done.returncode, {name: (verdict, text) for verdict, name, text in rows}


def test_a_sound_box_passes(card, tmp_path):
    card.plug().play(sounds.noise(40))
    code, rows = doctor(card, tmp_path, "--port", 0)
    assert code == 0 and {verdict for verdict, _ in rows.values()} == {"ok"}
    assert "Channel 1 is at -5" in rows["signal"][1]


def test_each_fault_comes_with_its_fix(card, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        code, rows = doctor(card.plug(), tmp_path, "--port", taken.getsockname()[1])
    assert code == 1 and {name for name, row in rows.items() if row[0] == "FAIL"} == {"signal", "port"}
    assert "phantom power" in rows["signal"][1] and "--port" in rows["port"][1]


def test_a_failure_does_not_hide_the_later_checks(card, tmp_path):
    _, rows = doctor(card, tmp_path, "--port", 0, "--model", tmp_path / "absent.onnx")
    assert [rows[name][0] for name in ("model", "device", "signal", "port")] == ["FAIL", "FAIL", "skip", "ok"]


def test_every_source_the_broker_and_the_addresses_are_checked(card, tmp_path, configure):
    card.plug().play(sounds.noise(40))
    with QuirkyCamera() as camera, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        config = f"""
            mqtt_url = "mqtt://me:hunter2@127.0.0.1:{closed.getsockname()[1]}"
            sources.shop.device = "{NAME}"
            sources.shop.room_m = [4, 5, 2.7]
            sources.shop.inputs.1.position_m = [0, 2, 2]
            sources.shop.inputs.2.position_m = [4, 2, 2]
            sources.shop.inputs.3.position_m = [2, 0, 2]
            sources.shop.inputs.4.position_m = [2, 5, 2]
            sources.porch.url = "{camera.url("too-many-viewers/hunter2")}"
            alerts.night.notify = "tgram://hunter2"
        """
        done = run("doctor", *configure(config), "--port", 0, "--state-dir", tmp_path, env=card.env)
    for row in (
        "ok +signal +shop: Channel 1 is at -5",
        "ok +layout +shop: These 4 microphones can place a sound",
        "FAIL +device +porch: The camera is busy",
        "skip +signal +porch",
        "FAIL +broker .*nothing listens",
        "FAIL +notify +Address 1",
    ):
        assert re.search(row, done.stdout), done.stdout + done.stderr
    assert done.returncode == 1 and "hunter2" not in done.stdout + done.stderr
