"""Runs an ONNX file, which carries in its metadata all that is needed to use it."""

import hashlib
import os
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from ssde_live.core.frames.frame import Floats
from ssde_live.errors import ModelError

METADATA_KEY = "ssde_live"
REBUILD = "Use a file that `ssde-train` exported, or leave --model out to use the shipped one."

_Metadata = TypeVar("_Metadata", bound=BaseModel)


class Network:
    """Holds no state between frames, so all inputs can share one."""

    def __init__(self, onnx_bytes: bytes, name: str) -> None:
        # ONNX Runtime reports its use to Microsoft, unless this is set before it is first imported.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        self.name = name
        self.id = hashlib.sha256(onnx_bytes).hexdigest()[:16]
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(onnx_bytes, options, ["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise ModelError(f"The model {name} is damaged or is not an ONNX file. {REBUILD}") from error
        self._inputs = [each.name for each in self._session.get_inputs()]
        self._outputs = [each.name for each in self._session.get_outputs()]

    def metadata(self, schema: type[_Metadata]) -> _Metadata:
        text = self._session.get_modelmeta().custom_metadata_map.get(METADATA_KEY)
        if text is None:
            raise ModelError(f"The model {self.name} was not made for ssde-live. {REBUILD}")
        try:
            return schema.model_validate_json(text)
        except ValidationError as error:
            key = ".".join(map(str, error.errors()[0]["loc"]))
            raise ModelError(
                f"The model {self.name} has a '{key}' that this release does not know. "
                "Upgrade ssde-live, or export the model again with this release."
            ) from error

    def run(self, features: object) -> dict[str, Floats]:
        """One frame's outputs by name. Each input is the feature of its name."""
        values = self._session.run(
            self._outputs, {name: getattr(features, name)[None] for name in self._inputs}
        )
        return {name: value[0] for name, value in zip(self._outputs, values, strict=True)}
