"""Tells how far away a sound is, from one ordinary microphone."""

import os

# ONNX Runtime reports its use to Microsoft, unless this is set before it is first imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
