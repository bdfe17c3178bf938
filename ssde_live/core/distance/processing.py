"""Names what has been done to an input's sound before it reached us."""

from typing import Literal, get_args

Cause = Literal["suppression", "gate", "gain_control", "codec", "buzz"]
CAUSES: tuple[Cause, ...] = get_args(Cause)
