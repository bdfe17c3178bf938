"""A sound card, heard through a capture process that can always be killed."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from ssde_live.errors import SourceError
from ssde_live.sources.capture.parent import CaptureProcess
from ssde_live.sources.devices import Input
from ssde_live.sources.source import RETRY_S, Block
from ssde_live.states import State

_PROCESS = CaptureProcess(
    "ssde_live.sources.capture.portaudio",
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
        self._first_input: str | None = None
        self.name = device or "default"
        self.channels = channels

    async def blocks(self) -> AsyncGenerator[Block, None]:
        request = {"device": self._device, "channels": self.channels, "block_s": self._block_s}
        async with aclosing(_PROCESS.blocks(request, len(self.channels))) as blocks:
            async for block in blocks:
                self._first_input = self._first_input or block.input_name
                # When the default input goes away, PortAudio makes another one the default.
                if self._device is None and block.input_name != self._first_input:
                    raise SourceError(
                        f'The default input, "{self._first_input}", has gone. Plug it in, or name '
                        f'"{block.input_name}" with --device.',
                        State.NO_DEVICE,
                    )
                yield block


async def list_inputs() -> list[Input]:
    return [Input(*fields) for fields in await _PROCESS.ask(None)]
