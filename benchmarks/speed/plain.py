"""The baseline: what a reader of the paper would write, on one thread.

As a program, it takes the network's file, prints its first prediction, and waits for its input to close.
"""

import sys

import librosa
import numpy as np
import onnxruntime

RATE_HZ = 44_100


def plain_pipeline(network_path):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(network_path, options)

    def run(samples):
        image = librosa.power_to_db(librosa.feature.melspectrogram(y=samples, sr=RATE_HZ, hop_length=345))
        return session.run(None, {"image": image.T[None]})

    return run


if __name__ == "__main__":
    print(plain_pipeline(sys.argv[1])(np.random.default_rng(0).random(RATE_HZ, np.float32)), flush=True)
    sys.stdin.read()
