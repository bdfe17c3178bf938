"""The command in a pseudo-terminal, as a person runs it."""

import os
import pty
import re
import select
import signal
import subprocess

from support.daemon import COMMAND, environment
from support.waiting import wait_for


class Terminal:
    def __init__(self, *arguments, env=None):
        self._ours, theirs = pty.openpty()
        self.process = subprocess.Popen(
            [*COMMAND, *map(str, arguments)],
            env=environment({"TERM": "xterm", "COLUMNS": "120"} | (env or {})),
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
            # Tests that were started in the background would pass on a deafness to Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        self._theirs, self._unread = theirs, ""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self._ours)
        os.close(self._theirs)

    def expect(self, pattern):
        """Read on to the end of the next match, colours aside."""

        def match():
            while select.select([self._ours], [], [], 0)[0]:
                self._unread += os.read(self._ours, 65_536).decode(errors="replace")
            self._unread = re.sub(r"\x1b\[[\d;?]*[a-zA-Z]", "", self._unread)
            return re.search(pattern, self._unread)

        found = wait_for(match, pattern)
        self._unread = self._unread[found.end() :]
        return found[0]

    def press_enter(self):
        os.write(self._ours, b"\n")
