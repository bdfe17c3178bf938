"""Imports point one way: from cli through daemon to core, which does no I/O."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
ANYONE_MAY_USE = {"errors", "states", "limits", "distances", "urls", "models", "core"}
MAY_ALSO_USE = {
    "ssde_live/core": set(),
    "ssde_live/sources": {"sources", "threads", "tls"},
    "ssde_live/history": {"history", "storage"},
    "ssde_live/serve": {"serve", "history", "tls"},
    "ssde_live/recorder": {"recorder", "sources", "storage"},
    "ssde_live/config": {"config", "loading"},
    "ssde_live/analysis": {"analysis", "library", "config", "sources", "recorder", "storage"},
    "ssde_live/daemon": {"daemon", "config", "sources", "history", "serve", "loading", "storage", "threads"},
    "training": {"training", "analysis", "sources", "loading", "storage"},
}


def parts_imported(paths):
    """The parts of ssde_live that these files import, inside functions too."""
    names = set()
    for path in paths:
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                assert getattr(node, "level", 0) < 2, f"{path} leaves its package by a relative import"
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                names |= {prefix + alias.name for alias in node.names}
    assert names
    return {name.split(".")[1] for name in names if name.startswith("ssde_live.")}


@pytest.mark.parametrize("folder", MAY_ALSO_USE)
def test_a_layer_imports_only_what_lies_below_it(folder):
    assert parts_imported((ROOT / folder).rglob("*.py")) - ANYONE_MAY_USE <= MAY_ALSO_USE[folder]


def test_the_shared_modules_know_nothing_above_them():
    modules = [path for path in ROOT.glob("ssde_live/*.py") if path.name != "__main__.py"]
    assert not parts_imported(modules) & {"cli", "daemon", "serve", "analysis", "training"}
    assert "training" not in parts_imported(ROOT.glob("ssde_live/cli/*.py"))


def test_the_core_does_no_io_and_reads_no_clock():
    forbidden = (
        r"^\s*(import|from) (asyncio|logging|pathlib|socket|threading|time)\b|\.now\(|\bopen\(|\bprint\("
    )
    paths = ROOT.glob("ssde_live/core/**/*.py")
    assert [path.name for path in paths if re.search(forbidden, path.read_text(), re.MULTILINE)] == []


def test_the_architecture_page_draws_the_folders_that_there_are():
    drawn = set(re.findall(r"── (\w+)/", (ROOT / "docs/architecture.md").read_text()))
    packages = [*ROOT.glob("ssde_live/*/__init__.py"), *ROOT.glob("ssde_live/core/*/__init__.py")]
    assert drawn == {path.parent.name for path in packages}


def test_the_daemon_loads_no_training_library_and_no_portaudio():
    code = (
        "import sys, ssde_live.cli.checks;"
        "from ssde_live.config import layers; from ssde_live.daemon import startup;"
        "startup.build_daemon(layers.load_settings(None, {})); print(*sys.modules);"
        "import ssde_live.analysis.workers; print(*sys.modules)"
    )
    lines = subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()
    for_a_card, loaded = (set(line.split()) for line in lines)
    assert not for_a_card & {"soundfile", "av"}
    assert "onnxruntime" in loaded
    assert not loaded & {"tensorflow", "keras", "tf2onnx", "librosa", "scipy", "sklearn", "sounddevice"}
    assert not loaded & {
        "paho",
        "prometheus_client",
        "apprise",
        "shapely",
        "matplotlib",
    }  # each waits until it is used


def test_troubleshooting_quotes_messages_that_exist():
    source = "".join(path.read_text() for path in ROOT.glob("ssde_live/**/*.py"))
    cells = re.findall(r"^\| (`.*?) \|", (ROOT / "docs/troubleshooting.md").read_text(), re.MULTILINE)
    quoted = re.findall("`(.*?)`", " ".join(cells))
    assert len(quoted) > 30 and [message for message in quoted if message not in source] == []
