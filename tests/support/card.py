"""A four-input sound card named US-4x4 that PortAudio can open: a private PulseAudio behind an ALSA name."""

import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from support.waiting import wait_for

NAME = "US-4x4"
RATE_HZ = 44_100
_LAYOUT = "front-left,front-right,rear-left,rear-right"


class VirtualCard:
    """It starts unplugged. Programs see it when they run with `env`."""

    def __init__(self, names=(NAME,)):
        self._folder = Path(tempfile.mkdtemp(prefix="card"))  # short: a socket's path is limited
        self._socket = self._folder / "socket"
        self._address = f"unix:{self._socket}"
        self._server = self._player = None
        self.env = {"XDG_CONFIG_HOME": str(self._folder), "PULSE_SERVER": f"unix:{self._folder}/none"}
        (self._folder / "alsa").mkdir()
        (self._folder / "alsa/asoundrc").write_text(
            "".join(
                f'pcm."{name}" {{ type pulse; server "{self._address}"; device "inputs.monitor" }}\n'
                for name in names
            )
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.unplug()
        shutil.rmtree(self._folder)

    def plug(self):
        self._socket.unlink(missing_ok=True)
        sink = f"sink_name=inputs rate={RATE_HZ} format=float32le channel_map={_LAYOUT} norewinds=1"
        self._server = subprocess.Popen(
            [
                *(shutil.which("pulseaudio"), "-n", "--exit-idle-time=-1", "--use-pid-file=no"),
                "--disable-shm=yes",
                f"--load=module-null-sink {sink}",
                f"--load=module-native-protocol-unix auth-anonymous=1 socket={self._socket}",
            ],
            env=dict.fromkeys(("HOME", "XDG_RUNTIME_DIR"), str(self._folder)),
            stderr=subprocess.DEVNULL,
        )
        wait_for(self._socket.exists, "the sound server's socket")
        return self

    def unplug(self):
        self.hush()
        _kill(self._server)

    def stall(self):
        self._server.send_signal(signal.SIGSTOP)

    def resume(self):
        self._server.send_signal(signal.SIGCONT)

    def play(self, samples):
        """Start playing (samples,) into every input, or (samples, 4), in place of what was playing."""
        self.hush()
        path = self._folder / "playing.raw"
        np.broadcast_to(samples.reshape(len(samples), -1), (len(samples), 4)).astype("<f4").tofile(path)
        self._player = subprocess.Popen(
            [
                *("pacat", "--raw", "--format=float32le", f"--rate={RATE_HZ}", "--channels=4"),
                *(f"--channel-map={_LAYOUT}", f"--server={self._address}", "--device=inputs", path),
            ],
            stderr=subprocess.DEVNULL,
        )

    def hush(self):
        _kill(self._player)


def _kill(process):
    if process:
        process.kill()
        process.wait()
