"""Takes a password that was typed in --url out of the process list, which any user can read."""

import os
import sys

from ssde_live.urls import parse_url

_VARIABLE = "SSDE_HIDDEN_URL"  # only the process's own user can read its environment


def hide_url_argument() -> None:
    """Start again as the same process with a harmless argument, and there put the real one back in memory."""
    places = [n for n, word in enumerate(sys.argv) if word.startswith("--url=") or sys.argv[n - 1] == "--url"]
    if not places:
        return
    typed = sys.argv[places[-1]]
    if hidden := os.environ.pop(_VARIABLE, None):
        sys.argv[places[-1]] = hidden
        return
    url = parse_url(typed.removeprefix("--url="))
    if url and url.public != url.secret:
        arguments = list(sys.orig_argv)
        for place in places:
            arguments[place - len(sys.argv)] = "--url=" * sys.argv[place].startswith("--url=") + url.public
        os.execve(sys.executable, [sys.executable, *arguments[1:]], os.environ | {_VARIABLE: typed})
