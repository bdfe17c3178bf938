"""Takes the secrets that were typed in addresses out of the process list, which any user can read."""

import json
import os
import sys

from ssde_live.cli.terminal import print_error
from ssde_live.errors import ConfigError
from ssde_live.urls import is_address, parse_url, redacted

_VARIABLE = "SSDE_HIDDEN_ARGUMENTS"  # only the process's own user can read its environment


def hide_url_argument() -> None:
    """Start again as the same process with harmless arguments, and there put the real ones back in memory.

    An address anywhere but after --url ends the command here, before anything can print it or name a file
    after it.
    """
    if hidden := os.environ.pop(_VARIABLE, None):
        sys.argv[1:] = json.loads(hidden)
        return
    typed = sys.argv[1:]
    shown = [_harmless(before, word) for before, word in zip(sys.argv, typed, strict=False)]
    if shown != typed:
        arguments = [sys.executable, *sys.orig_argv[1 : -len(typed)], *shown]
        os.execve(sys.executable, arguments, os.environ | {_VARIABLE: json.dumps(typed)})


def _harmless(before: str, word: str) -> str:
    if word.startswith("--url="):
        return "--url=" + _harmless("--url", word.removeprefix("--url="))
    if before == "--url":
        url = parse_url(word)
        return redacted(url.public) if url else "***"
    if is_address(word):
        print_error(f"Only --url takes an address, but {redacted(word)} was given elsewhere.")
        raise SystemExit(ConfigError.exit_code)
    return word
