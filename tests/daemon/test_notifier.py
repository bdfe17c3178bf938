"""Apprise itself, against real HTTP servers on loopback."""

import asyncio
import io
import logging

import pytest

from ssde_live.core.messages import Alert
from ssde_live.daemon import notifier
from ssde_live.daemon.notifier import Notifier
from ssde_live.errors import ConfigError
from support.daemon import run
from support.servers import Webhook
from support.waiting import PATIENCE_S, wait_for

RULE = "<b>till</b> *é*"


@pytest.fixture
def webhook():
    with Webhook() as server:
        yield server


@pytest.fixture
def shown_log(monkeypatch):
    """What reaches the root logger. pytest's caplog also taps loggers that are kept from it."""
    text = io.StringIO()
    monkeypatch.setattr(logging.root, "handlers", [logging.StreamHandler(text)])
    return text


def alert(text="Heard glass."):
    return Alert(id=1, time="2027-01-02T13:00:01.000Z", alert=RULE, source="shop", channel=1, text=text)


async def until(condition):
    async with asyncio.timeout(PATIENCE_S):
        while not condition():
            await asyncio.sleep(0.01)


def test_a_hung_address_delays_no_other_and_its_backlog_is_bounded(webhook, monkeypatch):
    monkeypatch.setattr(notifier, "WAITING_ALERTS", 3)

    async def scenario(hung):
        sender = Notifier({RULE: [hung.address(), webhook.address()]}, "Box")
        for count in range(1, 6):
            sender.forward(alert(f"Number {count}."))
            await until(lambda count=count: sender.health[RULE].sent == count)
        assert sender.health[RULE].dropped == 2
        hung.is_answering.set()
        await sender.finish(PATIENCE_S)

    with Webhook() as hung:
        hung.is_answering.clear()
        asyncio.run(scenario(hung))
    assert [each["message"][:8] for each in hung.received] == ["Number 1", "Number 2", "Number 3"]
    assert webhook.received[0]["title"] == RULE and "From shop on Box" in webhook.received[0]["message"]


def test_a_failure_is_retried_and_shown_without_the_address(webhook, monkeypatch, shown_log):
    monkeypatch.setattr(notifier, "RETRY_WAITS_S", (0.01, 0.01))

    async def scenario():
        sender = Notifier({RULE: [webhook.address()]}, "Box")
        health, webhook.status = sender.health[RULE], 503
        sender.forward(alert())
        await sender.finish(PATIENCE_S)
        assert (len(webhook.received), health.sent, health.failed) == (3, 0, 1)
        assert "address 1 (JSON)" in health.detail and "HTTP status 503" in health.detail

        monkeypatch.setattr(notifier, "RETRY_WAITS_S", (0.05,) * 1000)
        sender.forward(alert())
        await until(lambda: len(webhook.received) > 3)
        webhook.status = 200
        await sender.finish(PATIENCE_S)
        assert (health.sent, health.failed, health.detail) == (1, 1, None)

    asyncio.run(scenario())
    assert shown_log.getvalue().count("Cannot notify") == 1 and "hunter2" not in shown_log.getvalue()


def test_names_stay_text_for_a_service_that_takes_html(webhook):
    async def scenario():
        sender = Notifier({RULE: [webhook.address() + "?format=html"]}, "Box")
        sender.forward(alert("<script>"))
        await sender.finish(PATIENCE_S)

    asyncio.run(scenario())
    assert "&lt;script&gt;" in webhook.received[0]["message"]


@pytest.mark.parametrize("address", ["hunter2", "nosuch://hunter2", "tgram://hunter2", "json://", ""])
def test_a_bad_address_is_refused_by_its_number(address, shown_log):
    with pytest.raises(ConfigError, match=r'Address 2 under notify of the alert "night"') as caught:
        Notifier({"night": ["json://127.0.0.1:1", address]}, "Box")
    assert "hunter2" not in f"{caught.value}{shown_log.getvalue()}"


def test_check_refuses_a_bad_address(configure):
    done = run("--demo", "--check", *configure('alerts.night.notify = ["tgram://hunter2"]'))
    assert done.returncode == 78 and "Address 1" in done.stderr and "hunter2" not in done.stderr


def test_the_daemon_sends_alerts_and_tests_and_stops_while_one_hangs(
    webhook, start_daemon, visits, configure
):
    config = f"""
        alerts.silent.cooldown_s = 0
        alerts.near = {{ cooldown_s = 0, notify = "{webhook.address()}" }}
        alerts.never = {{ not_hearing_s = 9999, notify = "{webhook.address("ntfy")}" }}
    """
    daemon = start_daemon(*visits, *configure(config), "--log-level", "debug")
    assert wait_for(lambda: webhook.received, "an alert")[0]["title"] == "near"

    def test(name):
        return daemon.http.post("/api/alerts/test", json={"alert": name}, timeout=PATIENCE_S)

    assert test("never").json() == {"alert": "never", "sent": 1}
    assert any("This is a test" in each["message"] for each in webhook.received if "topic" in each)
    assert [test(name).status_code for name in ("silent", "unknown")] == [409, 404]
    webhook.status = 401
    refused = test("never")
    assert refused.status_code == 502 and "HTTP status 401" in refused.json()["detail"]
    assert daemon.health()["notifications"][1]["detail"] == refused.json()["detail"]

    webhook.is_answering.clear()
    count = len(webhook.received)
    wait_for(lambda: len(webhook.received) > count, "a send that hangs")
    with daemon.subscribe() as subscriber:
        subscriber.next("alert")
    shown = [daemon.http.get(path).text for path in ("/healthz", "/metrics")]
    daemon.stop()
    assert "notifications unsent" in daemon.log and "hunter2" not in f"{daemon.log}{shown}{subscriber.heard}"
