"""systemd's notification protocol (sd_notify). Outside a unit it does nothing."""

import os
import socket
from contextlib import suppress


def notify(*assignments: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        # A lost notification is systemd's to act on; it must not hold up or stop the audio.
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            channel.setblocking(False)
            lines = "\n".join(line.replace("\n", " ") for line in assignments)
            abstract = address.startswith("@")
            channel.sendto(lines.encode(errors="replace"), "\0" + address[1:] if abstract else address)
