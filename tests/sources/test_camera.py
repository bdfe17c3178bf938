"""A real RTSP server on loopback."""

import asyncio
import json
import signal
from contextlib import aclosing

import numpy as np
import psutil
import pytest

from ssde_live.errors import SourceError
from ssde_live.sources.camera import CameraSource
from ssde_live.sources.source import first_block
from ssde_live.urls import parse_url
from support import sounds
from support.card import NAME, RATE_HZ
from support.servers import MEDIAMTX, PASSWORD, Camera

pytestmark = pytest.mark.skipif(not MEDIAMTX, reason="needs mediamtx, which tests/run installs by micromamba")


@pytest.fixture
def camera(tmp_path):
    with Camera(tmp_path).start() as server:
        yield server


@pytest.mark.parametrize(("codec", "rate_hz"), [("libopus", 48_000), ("pcm_mulaw", 8000), ("aac", 16_000)])
def test_a_tone_keeps_its_pitch_and_level(camera, codec, rate_hz):
    camera.publish("tone", codec, rate_hz, 0.2 * np.sin(2 * np.pi * 1000 * np.arange(RATE_HZ) / RATE_HZ))

    async def listen():
        async with aclosing(CameraSource(parse_url(camera.url("tone")), (1,), 0.1).blocks()) as blocks:
            return [await anext(blocks) for _ in range(6)][2:]

    blocks = asyncio.run(listen())
    samples = np.hstack([block.samples[0] for block in blocks])
    assert (blocks[0].rate_hz, blocks[0].input_name) == (rate_hz, parse_url(camera.url("tone")).lasting_name)
    assert np.abs(np.fft.rfft(samples)).argmax() * rate_hz / len(samples) == pytest.approx(1000, abs=5)
    assert samples.std() == pytest.approx(0.2 / 2**0.5, rel=0.15)


def test_each_mistake_is_named(camera):
    camera.publish("hall", "pcm_alaw", 8000, sounds.talk(2))
    for url, channel, words in [
        (camera.url("hall", "mistyped"), 1, "refuses the user or password"),
        (camera.url("porch"), 1, "no such stream"),
        (camera.url("hall"), 2, "has no channel 2"),
    ]:
        with pytest.raises(SourceError, match=words):
            asyncio.run(first_block(CameraSource(parse_url(url), (channel,), 0.1)))


def test_the_daemon_outlives_a_restart_and_a_stall_and_never_shows_the_password(camera, start_daemon):
    camera.publish("hall", "aac", 16_000, sounds.talk(4))
    daemon = start_daemon("--url", camera.url("hall"), "--log-level", "debug")
    with daemon.subscribe() as subscriber:
        assert subscriber.next("prediction")["source"] == f"rtsp://127.0.0.1:{camera.port}"
        commands = [each.cmdline() for each in (psutil.Process(daemon.process.pid), *daemon.children)]

        camera.stop()
        subscriber.next("status", states=["no_device"])
        camera.start().publish("hall", "aac", 16_000, sounds.talk(4))
        subscriber.next("status", states=["listening"])

        camera.process.send_signal(signal.SIGSTOP)
        assert "The camera delivers no audio" in subscriber.next("status", states=["stalled"])["detail"]
        camera.process.send_signal(signal.SIGCONT)
        subscriber.next("prediction")
    replies = [daemon.http.get(path).text for path in ("/healthz", "/metrics", "/api/events")]
    assert daemon.stop() < 4
    stored = [(path, path.is_file() and path.read_bytes()) for path in daemon.state_dir.rglob("*")]
    assert len(commands) == 2 and "--url" in commands[0]
    assert PASSWORD[:4] not in f"{commands}{daemon.log}{replies}{stored}{json.dumps(list(subscriber.heard))}"


def test_a_card_and_two_cameras_share_a_daemon_and_one_that_fails_holds_up_none(
    camera, card, start_daemon, tmp_path
):
    (tmp_path / "second").mkdir()
    with Camera(tmp_path / "second").start() as failing:
        for server, codec in ((camera, "aac"), (failing, "libopus")):
            server.publish("hunter2", codec, 48_000, sounds.talk(4))
        card.plug().play(sounds.talk(120))
        (tmp_path / "config.toml").write_text(
            f'sources.shop.device = "{NAME}"\nsources.porch.url = "{camera.url("hunter2")}"\n'
            f'sources.yard.url = "{failing.url("hunter2")}"'
        )
        daemon = start_daemon("--config", "config.toml", env=card.env)
        with daemon.subscribe() as subscriber:
            for source in ("shop", "porch", "yard"):
                subscriber.next("prediction", source=source)
            failing.process.send_signal(signal.SIGSTOP)
            subscriber.next("status", source="yard", states=["stalled"])
            for source in ("shop", "porch"):
                subscriber.next("prediction", source=source)
            states = {each["source"]: each["state"] for each in daemon.health()["channels"]}
            assert states == {"shop": "listening", "porch": "listening", "yard": "stalled"}
            failing.process.send_signal(signal.SIGCONT)
            subscriber.next("prediction", source="yard")
        daemon.stop()
    assert len(list(daemon.state_dir.glob("inputs/*"))) == 3
    assert "hunter2" not in f"{daemon.log}{list(daemon.state_dir.rglob('*'))}{subscriber.heard}"


def test_every_url_is_hidden_and_two_streams_of_one_camera_are_two_sources(camera, start_daemon):
    daemon = start_daemon("--url", camera.url("a?key=hunter2"), f"--url={camera.url('b?key=hunter2')}")
    command = str(psutil.Process(daemon.process.pid).cmdline())
    assert command.count("rtsp://") == 2 and "hunter2" not in command and PASSWORD not in command
    names = {each["source"] for each in daemon.health()["channels"]}
    assert len(names) == 2 and "hunter2" not in str(names)
