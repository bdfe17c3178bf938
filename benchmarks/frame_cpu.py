"""CPU time for one frame, samples to estimate, beside the plain pipeline's: `python benchmarks/frame_cpu.py`.

The two take turns in one run, so that a busy machine slows both alike.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ["CUDA_VISIBLE_DEVICES"] = ""
os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"

import ssde_live  # noqa: F401  (switches off the telemetry of ONNX Runtime before that loads)

# isort: split
import statistics
import time
from collections.abc import Callable

import keras
import librosa
import onnxruntime
import soundfile
import soxr
import tensorflow as tf
import tf2onnx
from keras import layers
from ssde_live.models import DEMO_CLIP, SHIPPED_MODEL

from ssde_live.audio.framing import Framer
from ssde_live.estimate.estimator import Estimator
from ssde_live.estimate.frame import Floats
from ssde_live.estimate.model import Model

RATE_HZ = 44_100
ROUNDS = 15


def plain_pipeline() -> Callable[[Floats], object]:
    """What a reader of the paper would write. Random weights cost the same as trained ones."""
    stack = [keras.Input((128, 128, 1))]
    for filters in (32, 64, 128):
        stack += [layers.Conv2D(filters, 3, padding="same"), layers.LeakyReLU(), layers.MaxPooling2D()]
    stack += [layers.Reshape((16, -1)), layers.GRU(64), layers.Dense(128, "relu"), layers.Dense(3, "softmax")]
    network = keras.Sequential(stack)
    signature = [tf.TensorSpec((1, 128, 128, 1), name="image")]
    graph, _ = tf2onnx.convert.from_function(tf.function(lambda image: network(image)), signature, opset=17)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(graph.SerializeToString(), options)

    def run(samples: Floats) -> object:
        image = librosa.power_to_db(librosa.feature.melspectrogram(y=samples, sr=RATE_HZ, hop_length=345))
        return session.run(None, {"image": image.T[None, ..., None]})

    return run


def our_pipeline() -> Callable[[Floats], object]:
    """With the gate held open, so that every frame pays for the model."""
    model = Model(SHIPPED_MODEL.read_bytes(), SHIPPED_MODEL.name)
    framer, estimator = Framer(RATE_HZ, model.rate_hz), Estimator(model, threshold_dbfs=-100)
    return lambda samples: [estimator.process(frame) for frame in framer.push(samples)]


def cpu_ms_per_frame(pipeline: Callable[[Floats], object], frames: Floats) -> float:
    start_s = time.process_time()
    for samples in frames:
        pipeline(samples)
    return (time.process_time() - start_s) * 1000 / len(frames)


def main() -> None:
    clip, clip_rate_hz = soundfile.read(DEMO_CLIP, dtype="float32")
    samples = soxr.resample(clip, clip_rate_hz, RATE_HZ)
    frames = samples[: len(samples) // RATE_HZ * RATE_HZ].reshape(-1, RATE_HZ)
    pipelines = [plain_pipeline(), our_pipeline()]
    rounds = [[cpu_ms_per_frame(pipeline, frames) for pipeline in pipelines] for _ in range(1 + ROUNDS)]
    plain_ms, our_ms = (statistics.median(times) for times in zip(*rounds[1:], strict=True))
    print(f"plain pipeline  {plain_ms:5.2f} ms a frame")
    print(f"ssde-live       {our_ms:5.2f} ms a frame: {plain_ms / our_ms:.1f}x less CPU")


if __name__ == "__main__":
    main()
