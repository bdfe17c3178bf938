"""The manual's examples, run as they are written."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from pydantic import TypeAdapter

from ssde_live.config.layers import load_settings
from ssde_live.core.messages import Message, encode
from support.browser import CHROMIUM, chromium
from support.daemon import environment
from support.waiting import PATIENCE_S

ROOT = Path(__file__).parents[1]
SUMMARY = r"Channel 1: closest \d+(\.\d+)? m, (still|approaching|receding)"


def examples(language, *pages):
    text = "".join((ROOT / page).read_text() for page in pages)
    found = re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    assert found
    return found


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium, which tests/run installs")
def test_the_subscribers_print_events(start_daemon, visits):
    daemon = start_daemon(*visits)
    [python], [javascript] = (
        [each.replace(":8765", f":{daemon.port}") for each in examples(language, "docs/api.md")]
        for language in ("python", "js")
    )
    assert all(len(each.strip().splitlines()) <= 10 for each in (python, javascript))
    command, env = [sys.executable, "-uc", python], environment({"no_proxy": "127.0.0.1"})
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as script:
        try:
            with chromium() as browser:
                page = browser.new_page()
                page.goto(f"{daemon.http.base_url}/healthz")
                with page.expect_console_message(
                    lambda line: line.type == "log", timeout=PATIENCE_S * 1000
                ) as printed:
                    page.add_script_tag(content=javascript)
                assert re.fullmatch(SUMMARY, printed.value.text)
            assert re.fullmatch(SUMMARY, script.stdout.readline().strip())
        finally:
            script.kill()


def test_the_messages_have_the_real_fields():
    for text in examples("json", "README.md", "docs/events.md"):
        assert json.loads(encode(TypeAdapter(Message).validate_json(text))) == json.loads(text)


def test_the_settings_are_valid(tmp_path):
    for text in examples("toml", *(path for path in (ROOT / "docs").glob("*.md")), "README.md"):
        (tmp_path / "example.toml").write_text(text)
        assert load_settings(tmp_path / "example.toml", {}).model_fields_set


def test_every_link_leads_somewhere():
    broken = []
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "models/README.md"]:
        for target, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            path = page.parent / target if target else page
            titles = (
                re.findall("^#+ (.*)", path.read_text(), re.MULTILINE) if heading and path.exists() else []
            )
            anchors = ["", *(re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles)]
            if not path.exists() or heading not in anchors:
                broken.append(f"{page.name}: {target}#{heading}")
    assert broken == []
