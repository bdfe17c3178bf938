import re

import numpy as np
import onnx
import pytest
from ssde_live.models import DEMO_CLIP, SHIPPED_MODEL

from ssde_live.core.distance.model import Model
from ssde_live.errors import ModelError


def test_what_ships_is_small(model):
    assert SHIPPED_MODEL.stat().st_size < 2_000_000
    assert DEMO_CLIP.stat().st_size < 1_000_000
    assert model.labels_m == (1, 2, 3)


def without_metadata(graph):
    del graph.metadata_props[:]


def from_a_later_release(graph):
    entry = graph.metadata_props[0]
    entry.value = re.sub(r'"format_version":\d', '"format_version":99', entry.value)


def with_other_filters(graph):
    entry = graph.metadata_props[0]
    entry.value = entry.value.replace('"mel_filters":[[', '"mel_filters":[[1,2],[')


def with_nan_weights(graph):
    for tensor in graph.graph.initializer:
        if tensor.data_type == onnx.TensorProto.FLOAT:
            tensor.raw_data = np.full(tensor.dims, np.nan, np.float32).tobytes()


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (without_metadata, "not made for ssde-live"),
        (from_a_later_release, "format_version"),
        (with_other_filters, "feature settings"),
        (with_nan_weights, "damaged weights"),
    ],
)
def test_a_model_that_cannot_be_trusted_is_refused(spoil, reason):
    graph = onnx.load(SHIPPED_MODEL)
    spoil(graph)
    with pytest.raises(ModelError, match=reason):
        Model(graph.SerializeToString(), "mine.onnx")


@pytest.mark.parametrize("size", [0, 100_000])
def test_a_truncated_file_is_refused(size):
    with pytest.raises(ModelError, match=r"mine\.onnx is damaged"):
        Model(SHIPPED_MODEL.read_bytes()[:size], "mine.onnx")
