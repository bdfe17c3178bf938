"""A sound card, heard through a capture process that can always be killed."""

from collections.abc import AsyncGenerator

from ssde_live.sources.devices import Input
from ssde_live.sources.process import CaptureProcess
from ssde_live.sources.source import RETRY_S, Block

_PROCESS = CaptureProcess(
    "ssde_live.sources.capture",
    open_deadline_s=10.0,
    stall_deadline_s=2.0,
    stall_message="The card delivers no audio. Check its cable and power.",
    shows_errors=True,
)


class CardSource:
    longest_retry_s = RETRY_S

    def __init__(self, device: str | None, channels: tuple[int, ...], block_s: float) -> None:
        self._block_s = block_s
        self._device = device
        self.name = device or "default"
        self.channels = channels

    def blocks(self) -> AsyncGenerator[Block, None]:
        request = {"device": self._device, "channels": self.channels, "block_s": self._block_s}
        return _PROCESS.blocks(request, len(self.channels))


async def list_inputs() -> list[Input]:
    return [Input(*fields) for fields in await _PROCESS.ask(None)]
