import asyncio
import os
import threading

import numpy as np
import pytest

from ssde_live.core.frames.frame import FRAME_S
from ssde_live.core.frames.framing import Framer
from ssde_live.sources.files import AudioFile
from ssde_live.sources.replay import ReplaySource
from ssde_live.sources.source import Block, block_s_for
from support import sounds
from support.waiting import PATIENCE_S


@pytest.mark.parametrize("rate_hz", [44_100, 48_000])
@pytest.mark.parametrize("hop_s", [1, 0.6, 0.5, 0.3, 0.15])
def test_a_live_frame_never_waits_for_another_block(rate_hz, hop_s):
    block = Block(np.zeros((1, round(block_s_for(hop_s) * rate_hz)), np.float32), rate_hz, 0, True)
    framer, heard_s, waits_s = Framer({1: None}, hop_s), 0, []
    for each in [block] * 200:
        heard_s += each.duration_s
        waits_s += [heard_s - frames[1].offset_s - FRAME_S for frames in framer.push(each.samples, rate_hz)]
    assert max(waits_s) == pytest.approx(0, abs=1e-4)


def test_a_replay_loses_no_sample_and_pauses_where_a_frame_can_be_whole(tmp_path):
    path = sounds.write(tmp_path / "a.wav", sounds.talk(0.52))

    async def listen():
        return [block async for block in ReplaySource("a", path, (1,), 0.25).blocks()]

    blocks = asyncio.run(listen())
    with AudioFile(path) as file:
        np.testing.assert_array_equal(np.hstack([each.samples for each in blocks]), next(file.blocks()))
    ends_s = np.cumsum([each.duration_s for each in blocks])
    assert ends_s == pytest.approx([0.25, 0.5, 0.52], abs=1e-4)


def test_a_pipe_is_heard_while_it_is_open_and_its_silence_holds_nothing_up(tmp_path):
    path, data = tmp_path / "pipe", sounds.write(tmp_path / "a.wav", sounds.talk(1.5)).read_bytes()
    os.mkfifo(path)
    writer = os.open(path, os.O_RDWR)
    threading.Thread(target=os.write, args=(writer, data), daemon=True).start()
    source = ReplaySource("a", path, (1,), 0.25)
    source.check()

    async def listen():
        heard_s = 0
        with pytest.raises(TimeoutError):
            async with asyncio.timeout(PATIENCE_S) as deadline:
                async for block in source.blocks():
                    if (heard_s := heard_s + block.duration_s) == 1:
                        deadline.reschedule(asyncio.get_running_loop().time() + 1)
        return heard_s

    assert asyncio.run(listen()) >= 1
    os.close(writer)
