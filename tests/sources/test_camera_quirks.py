import asyncio
import ssl
from contextlib import aclosing

import numpy as np
import pytest

from ssde_live.errors import ConfigError, SourceError
from ssde_live.sources.camera import CameraSource, PaceWatch
from ssde_live.sources.source import Block, first_block
from ssde_live.states import State
from ssde_live.urls import parse_url
from support.certificates import make_certificate
from support.quirky_camera import RATE_HZ, QuirkyCamera


@pytest.fixture
def camera():
    with QuirkyCamera() as server:
        yield server


def source_of(address, ca=None):
    return CameraSource(parse_url(address), (1,), 0.1, ca)


def assert_hears_the_tone(source, seconds=0.3):
    async def listen():
        async with aclosing(source.blocks()) as blocks:
            return np.hstack([(await anext(blocks)).samples[0] for _ in range(round(10 * seconds))])

    samples = asyncio.run(listen())
    assert np.abs(np.fft.rfft(samples)).argmax() * RATE_HZ / len(samples) == pytest.approx(1000, abs=5)


@pytest.mark.parametrize(
    ("habit", "takes_video"),
    [
        ("plain", False),
        ("needs-video", True),
        ("refuses-audio-alone", True),
        ("first-track-idle", False),
        ("first-track-flat", False),
        ("first-track-unknown", False),
        ("udp-only", False),
        ("answers-udp", False),
    ],
)
def test_a_camera_is_heard_and_asked_for_video_only_if_need_be(camera, habit, takes_video):
    assert_hears_the_tone(source_of(camera.url(habit)))
    assert ("video" in camera.played[-1]) is takes_video


def test_a_camera_that_drops_a_viewer_of_audio_alone_is_next_asked_for_video(camera):
    source = source_of(camera.url("drops-audio-alone"))
    with pytest.raises(SourceError, match="closed the stream"):
        assert_hears_the_tone(source, 1)
    assert_hears_the_tone(source, 1)


@pytest.mark.parametrize(
    ("habit", "state", "words"),
    [
        ("too-many-viewers", State.DEVICE_BUSY, r"busy \(RTSP 453\): it has too many viewers"),
        ("unavailable", State.DEVICE_BUSY, r"busy \(RTSP 503\)"),
        ("hung", State.STALLED, "does not answer. Restart it"),
        ("no-transport", State.CAPTURE_FAILED, "offers no TCP"),
        ("no-audio", State.CAPTURE_FAILED, "Switch its audio on"),
        ("mute", State.STALLED, "sends no audio in it"),
    ],
)
def test_each_fault_gets_its_own_advice(camera, habit, state, words):
    with pytest.raises(SourceError, match=words) as caught:
        asyncio.run(first_block(source_of(camera.url(habit))))
    assert caught.value.state is state


def secure_camera(certificate):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*certificate)
    return QuirkyCamera(context)


def test_a_self_signed_camera_is_told_nothing_until_its_certificate_is_trusted(tmp_path):
    own = make_certificate(tmp_path, "camera.example")
    with secure_camera(own) as camera:
        for ca in (None, make_certificate(tmp_path, "other")[0]):
            with pytest.raises(SourceError, match=r"certificate is not trusted.*Set camera_ca"):
                asyncio.run(first_block(source_of(camera.url("plain"), ca)))
        assert camera.requests == []
        assert_hears_the_tone(source_of(camera.url("plain"), own[0]))


def test_an_authority_vouches_only_for_the_names_that_it_signed(tmp_path):
    ca = make_certificate(tmp_path, "authority")
    with secure_camera(make_certificate(tmp_path, "a", host="IP:127.0.0.1", signed_by=ca)) as camera:
        assert_hears_the_tone(source_of(camera.url("plain"), ca[0]))
    with (
        secure_camera(make_certificate(tmp_path, "b", host="DNS:other.example", signed_by=ca)) as camera,
        pytest.raises(SourceError, match=r"not for the name 127\.0\.0\.1"),
    ):
        asyncio.run(first_block(source_of(camera.url("plain"), ca[0])))


def test_a_file_that_is_no_certificate_is_refused_at_once(tmp_path):
    with pytest.raises(ConfigError, match="Cannot load camera_ca"):
        source_of("rtsps://127.0.0.1:1/a", tmp_path / "missing.pem")


def warnings_for(arrivals_s):
    watch, samples = PaceWatch(), np.zeros((1, RATE_HZ // 4), np.float32)
    return [watch.judge(Block(samples, RATE_HZ, at_s, False)) for at_s in arrivals_s]


@pytest.mark.parametrize(("pace", "words"), [(2, "twice its stated rate of 8000 Hz"), (0.5, "half its")])
def test_a_wrong_rate_is_noticed_and_forgiven(pace, words):
    wrong_s = np.arange(0, 9, 0.25 / pace)
    warnings = warnings_for(np.r_[wrong_s, np.arange(9, 20, 0.25)])
    assert words in warnings[len(wrong_s)] and warnings[-1] is None and len(set(warnings)) == 2


def test_a_backlog_and_a_stall_are_no_wrong_rate():
    due_s = np.arange(-5, 40, 0.25)
    assert not any(warnings_for(np.where((due_s > 20) & (due_s < 24.5), 24.5, np.maximum(due_s, 0))))
