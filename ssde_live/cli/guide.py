"""Walks an installer through a live calibration."""

import asyncio
import sys
from contextlib import aclosing

import typer

from ssde_live.cli.display import level_meter, progress_bar
from ssde_live.cli.terminal import await_start, printable
from ssde_live.config.sections import SourceSettings
from ssde_live.core.distance.calibration import CALIBRATION_HOP_S, Calibration, Take, fit_calibration
from ssde_live.core.distance.model import Model
from ssde_live.core.takes import TakeRecorder
from ssde_live.daemon.sources import choose_microphone
from ssde_live.errors import CalibrationError, SourceError
from ssde_live.sources.source import first_block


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
            except CalibrationError as error:
                _offer_retry(error)
            for distance_m in takes:
                if typer.confirm(f"Record {distance_m:g} m again?", default=True):
                    takes[distance_m] = self._take(distance_m)

    def _take(self, distance_m: float) -> Take:
        while True:
            if not await_start(f"talk for {self._take_s:g} s at {distance_m:g} m", self._countdown_s):
                raise CalibrationError("Standard input has ended. Run this in a terminal, or use --clip.")
            recorder = TakeRecorder(self._model, distance_m, self._take_s, self._threshold_dbfs)
            try:
                asyncio.run(self._record(recorder))
            except SourceError as error:
                recorder.refusal = str(error)
            if recorder.take:
                print(f"{distance_m:g} m is done.")
                return recorder.take
            _offer_retry(CalibrationError(recorder.refusal))

    async def _record(self, recorder: TakeRecorder) -> None:
        async with aclosing(self._source.blocks()) as blocks:
            await anext(blocks)
            print("Talk now.", flush=True)
            with progress_bar(is_shown=sys.stderr.isatty()) as bar:
                task = bar.add_task("", total=1)
                while recorder.is_recording:
                    block = await anext(blocks)
                    recorder.push(block.samples[0], block.rate_hz, follows_gap=block.follows_gap)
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
