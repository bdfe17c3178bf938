from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssde_live.urls import parse_url


@given(st.text("aZ9@#/?:&= +é", min_size=1), st.booleans())
def test_a_password_reads_the_same_escaped_or_not_and_is_never_public(password, is_escaped):
    url = parse_url(f"RTSP://admin:{quote(password, '') if is_escaped else password}@cam.local:554/a?b=1")
    assert (url.user, url.password) == ("admin", password)
    assert url.public == repr(url) == "rtsp://cam.local:554/a?b=1"
    assert parse_url(url.secret) == url


def test_a_password_in_the_path_is_hidden_too():
    url = parse_url("rtsp://[::1]/user=admin&password=hunter2&channel=1")
    assert url.public == "rtsp://[::1]/user=admin&password=***" and "hunter2" in url.secret


@pytest.mark.parametrize(
    "text", ["cam.local/a", "rtsp://", "mqtt://a..b", "rtsp://cam:99999/a", "rtsp://admin:hunter2"]
)
def test_what_is_no_address_is_refused(text):
    assert parse_url(text) is None
