"""Walks an installer through a live calibration."""

import asyncio
import sys
import time
from collections.abc import Callable
from contextlib import aclosing

from ssde_live.cli.display import level_meter, progress_bar
from ssde_live.cli.terminal import await_start, printable
from ssde_live.config.sections import SourceSettings
from ssde_live.core.distance.calibration import Calibration, TakeOrderError, fit_calibration
from ssde_live.core.distance.model import Model
from ssde_live.core.distance.takes import CALIBRATION_HOP_S, Take
from ssde_live.core.takes import Recorder, TakeRecorder, WalkRecorder, WalkStep
from ssde_live.daemon.sources import choose_microphone
from ssde_live.errors import CalibrationError, SourceError
from ssde_live.sources.source import first_block

_WALK_PROMPTS: dict[WalkStep, str] = {
    "near": "Talk now, about 1 m from the microphone.",
    "walk": "Keep talking, and walk to the farthest place that matters, at least 3 m away.",
    "far": "Stay there, face the microphone and keep talking.",
}


class Guide:
    def __init__(self, settings: SourceSettings, model: Model, take_s: float, countdown_s: int) -> None:
        self._source = choose_microphone(settings, CALIBRATION_HOP_S)
        self._threshold_dbfs = settings.threshold_of(settings.channels[0])
        self._model = model
        self._take_s = take_s
        self._countdown_s = countdown_s

    def calibrate(self, distances_m: list[float]) -> Calibration:
        input_name, channel = asyncio.run(first_block(self._source)).input_name, self._source.channels[0]
        print(f'Calibrating "{printable(input_name)}", channel {channel}.')
        print("Measure from your mouth to the microphone. Face it, and talk or read aloud as you usually do.")
        takes = {distance_m: self._take(distance_m) for distance_m in distances_m}
        while True:
            try:
                return fit_calibration(
                    list(takes.values()), self._model, input_name=input_name, channel=channel
                )
            except TakeOrderError as error:
                _offer_retry(error)
                takes |= {distance_m: self._take(distance_m) for distance_m in error.distances_m}

    def walk(self, calibration: Calibration) -> Calibration:
        """With the walk test's verdict, or as it was if the test is skipped or spoilt."""
        print(
            "\nLast, a walk test of 25 s. Go to about 1 m from the microphone. (Ctrl-C skips it.)", flush=True
        )
        recorder = WalkRecorder(self._model, calibration, self._threshold_dbfs)
        try:
            time.sleep(2 * self._countdown_s)  # to read that, as well as to get there
            asyncio.run(self._record(recorder, lambda: _WALK_PROMPTS[recorder.step]))
        except SourceError as error:
            recorder.refusal = str(error)
        except KeyboardInterrupt:
            recorder.refusal = "The walk test was skipped."
        if not recorder.walk:
            print(printable(recorder.refusal))
            return calibration
        print(recorder.walk.summary)
        return recorder.walk.calibration

    def _take(self, distance_m: float) -> Take:
        while True:
            if not await_start(f"talk for {self._take_s:g} s at {distance_m:g} m", self._countdown_s):
                raise CalibrationError("Standard input has ended. Run this in a terminal, or use --clip.")
            recorder = TakeRecorder(self._model, distance_m, self._take_s, self._threshold_dbfs)
            try:
                asyncio.run(self._record(recorder, lambda: "Talk now."))
            except SourceError as error:
                recorder.refusal = str(error)
            if recorder.take:
                print(f"{distance_m:g} m is done.")
                return recorder.take
            _offer_retry(CalibrationError(recorder.refusal))

    async def _record(self, recorder: Recorder, prompt: Callable[[], str]) -> None:
        async with aclosing(self._source.blocks()) as blocks:
            await anext(blocks)
            print(shown := prompt(), flush=True)
            with progress_bar(is_shown=sys.stderr.isatty()) as bar:
                task = bar.add_task("", total=1)
                while recorder.is_recording:
                    block = await anext(blocks)
                    recorder.push(block.samples[0], block.rate_hz, follows_gap=block.follows_gap)
                    if prompt() != shown:
                        print(shown := prompt(), flush=True)
                    if recorder.readings:
                        meter = level_meter(
                            recorder.readings[-1].level_dbfs, recorder.readings[-1].threshold_dbfs
                        )
                        bar.update(task, description=meter.plain)
                    bar.update(task, completed=recorder.progress)


def _offer_retry(error: CalibrationError) -> None:
    """A person can try again and keep the good takes. A script gets the error."""
    if not sys.stdin.isatty():
        raise error
    print(f"{printable(error)} (Ctrl-C gives up.)")
