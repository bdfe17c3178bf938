"""Run each as `python -m benchmarks.NAME` from the checkout. They drive the product with the tests' tools."""

import os
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

sys.path.insert(0, str(ROOT / "tests"))
os.environ |= {"OPENBLAS_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": "", "TF_CPP_MIN_LOG_LEVEL": "3"}
os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # for the baseline, which loads ONNX Runtime itself
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed program does not compile itself at each start
