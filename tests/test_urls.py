from pathlib import Path
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssde_live.urls import is_same_input, parse_url, redacted, upgraded_name
from support.daemon import run

PASSWORDS = st.text("aZ9@#/?:&= +é", min_size=1)


@given(PASSWORDS, st.booleans())
def test_a_password_reads_the_same_escaped_or_not_and_is_never_public(password, is_escaped):
    url = parse_url(f"RTSP://admin:{quote(password, '') if is_escaped else password}@cam.local:554/a?b=1")
    assert (url.user, url.password) == ("admin", password)
    assert url.public == repr(url) == "rtsp://cam.local:554"
    assert parse_url(url.secret) == url


@pytest.mark.parametrize(
    "text", ["cam.local/a", "rtsp://", "mqtt://a..b", "rtsp://cam:99999/a", "rtsp://admin:hunter2"]
)
def test_what_is_no_address_is_refused(text):
    assert parse_url(text) is None


def test_a_lasting_name_tells_streams_apart_and_outlives_a_new_login():
    paths = ["/hunter2", "/live?key=hunter2", "/password=hunter2&channel=1", "/password=hunter2&channel=2"]
    names = [parse_url(f"rtsp://me:old@[::1]{path}").lasting_name for path in paths]
    assert len(set(names)) == len(paths) and "hunter2" not in str(names)
    assert (
        parse_url("rtsp://you:new@[::1]/hunter2").lasting_name == names[0] == "rtsp://[::1] stream 440cd06e"
    )
    assert [upgraded_name(name) for name in names] == [redacted(name) for name in names] == names


@pytest.mark.parametrize(
    ("stored", "address", "is_same"),
    [
        ("rtsp://cam/main", "rtsp://me:pw@cam/main", True),
        ("rtsp://cam", "rtsp://cam", True),
        ("rtsp://cam/user=me&password=***", "rtsp://cam/user=me&password=pw&channel=1", True),
        ("rtsp://cam/main", "rtsp://cam/sub", False),
        ("rtsp://cam/main", "rtsp://other/main", False),
        ("US-4x4: USB Audio", "rtsp://cam/main", False),
    ],
)
def test_a_name_that_version_0_1_stored_is_recognised(stored, address, is_same):
    assert is_same_input(stored, parse_url(address).lasting_name) is is_same


@given(PASSWORDS, st.sampled_from([str, repr, Path]))
def test_an_address_in_a_message_keeps_only_its_host_and_port(password, spelt):
    address = spelt(f"rtsp://admin:{password}@cam.local:554/hunter2?jwt=hunter2")
    assert (
        redacted(f"Cannot read {address}: gone.").replace("'", "")
        == "Cannot read rtsp://cam.local:554: gone."
    )


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ('Bad: ["tgram://123:hunter2/9", "ntfy://hunter2"].', 'Bad: ["tgram://***", "ntfy://***"'),
        ("https://hooks.example/services/hunter2 failed", "https://hooks.example failed"),
        ("rtsp://admin:hunter2", "rtsp://***"),
        ("rtsp://a:1/hunter2 and mqtt://me:hunter2@b", "rtsp://a:1 and mqtt://b"),
    ],
)
def test_other_addresses_are_cut_too(text, shown):
    assert redacted(text).startswith(shown) and "hunter2" not in redacted(text)


@pytest.mark.parametrize(
    "text",
    [
        "Serving ws://127.0.0.1:8765/ws and the dashboard at http://127.0.0.1:8765/",
        "mqtt_url does not start with mqtts://. Set both.",
        "rtsp://[::1]:554 channel 1: listening.",
    ],
)
def test_what_holds_no_secret_is_left_alone(text):
    assert redacted(text) == text


@pytest.mark.parametrize("before", [["--file"], ["--ulr"], ["analyze"], ["--url", "rtsp://127.0.0.1:1/a"]])
def test_an_address_in_the_wrong_place_is_refused_without_its_secrets(before):
    done = run(*before, "rtsp://me:hunter2@127.0.0.1:1/hunter2")
    assert done.returncode == 78 and "Only --url takes an address" in done.stderr
    assert "hunter2" not in done.stdout + done.stderr
