import asyncio
import subprocess
import sys
from contextlib import aclosing

import numpy as np
import pytest

from ssde_live.errors import SourceError
from ssde_live.sources.card import CardSource
from support.card import NAME, RATE_HZ


def first_block(source, is_wanted=lambda block: True):
    async def listen():
        async with asyncio.timeout(30), aclosing(source.blocks()) as blocks:
            async for block in blocks:
                if is_wanted(block):
                    return block

    return asyncio.run(listen())


@pytest.fixture
def plugged(card, monkeypatch):
    for name, value in card.plug().env.items():
        monkeypatch.setenv(name, value)
    return card


@pytest.mark.parametrize("channels", [(1,), (4, 2)])
def test_each_channel_is_its_own_input(plugged, channels):
    plugged.play(np.full((20 * RATE_HZ, 4), [0.1, 0.2, 0.3, 0.4]))
    block = first_block(CardSource(NAME, channels, 0.1), lambda block: block.samples.all())
    assert (block.rate_hz, block.input_name) == (RATE_HZ, NAME)
    np.testing.assert_allclose(block.samples.mean(axis=1), np.array(channels) / 10, atol=1e-3)


def test_a_channel_that_the_card_lacks_is_a_lasting_fault(plugged):
    with pytest.raises(SourceError, match="has no channel 64") as caught:
        first_block(CardSource(NAME, (64,), 0.1))
    assert caught.value.lasting


def test_the_capture_process_imports_little():
    code = "import sys, sounddevice, ssde_live.sources.capture.portaudio; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.split()
    assert "sounddevice" in modules
    assert not {"numpy", "pydantic", "asyncio"} & set(modules)
