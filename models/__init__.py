"""The shipped model, its trainable weights and the demo clips."""

from pathlib import Path

SHIPPED_MODEL = Path(__file__).with_name("distance.onnx")
SHIPPED_WEIGHTS = SHIPPED_MODEL.with_suffix(".npz")
SHIPPED_KINDS = Path(__file__).with_name("kinds.onnx")
DEMO_CLIP = Path(__file__).with_name("demo.ogg")
DEMO_WALK = Path(__file__).with_name("demo-walk.ogg")
DEMO_WALK_LAYOUT = DEMO_WALK.with_suffix(".toml")
