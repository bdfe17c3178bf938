"""Walks a user through the positions of a recording."""

import asyncio
import shlex
import sys
from collections.abc import Callable
from contextlib import aclosing
from pathlib import Path

from ssde_live.cli.display import level_meter, progress_bar
from ssde_live.cli.terminal import await_start, printable
from ssde_live.config.sections import SourceSettings
from ssde_live.core.frames.frame import FRAME_S
from ssde_live.daemon.sources import choose_microphone
from ssde_live.errors import AudioError, DataError, SourceError
from ssde_live.limits import CLIPS
from ssde_live.recorder.clips import Clip, ClipCutter, snr_db
from ssde_live.recorder.folder import NOISE, ClipFolder
from ssde_live.recorder.manifest import Manifest, Outcome, spelling
from ssde_live.recorder.positions import Position, parse_position, parse_positions, shortfalls
from ssde_live.sources.source import Block, first_block
from ssde_live.urls import is_address, is_same_input

_PATIENCE_CLIPS = 10


class RecordGuide:
    def __init__(
        self, settings: SourceSettings, folder: Path, earlier: Manifest | None, countdown_s: int
    ) -> None:
        if earlier:  # a bare `record DIR` goes on with the same input
            if is_address(earlier.input_name) and not (settings.url or settings.device):
                raise DataError(
                    f'{folder} was recorded on the camera "{earlier.input_name}". Give its --url.'
                )
            same = {"channels": earlier.channels, "device": earlier.input_name}
            unset = {key: value for key, value in same.items() if key not in settings.model_fields_set}
            settings = settings.model_copy(update=unset)
        self._source = choose_microphone(settings, FRAME_S)
        self._channels = settings.channels
        self._thresholds_dbfs = [settings.threshold_of(channel) for channel in self._channels]
        self._folder = folder
        self._countdown_s = countdown_s
        self._manifest = self._describe(asyncio.run(first_block(self._source)), earlier)

    def record(self, added: list[Position], clips: int | None, noise_s: int) -> None:
        manifest = self._manifest
        manifest.clips_per_position = clips or manifest.clips_per_position
        positions = parse_positions([*manifest.positions, *map(spelling, added)])
        for position in positions:
            manifest.positions.setdefault(spelling(position), Outcome())
        manifest.save(self._folder)
        channels = ", ".join(map(str, self._channels))
        _say(f'Recording "{manifest.input_name}", channel {channels}, into {self._folder}.')
        _say("Measure from your mouth or loudspeaker to the microphone. Vary how loud you are.")
        for note in shortfalls(positions):
            _say(f"Note: {note}")

        noise_powers = self._record_noise(noise_s)
        for name, outcome in manifest.positions.items():
            self._record_position(parse_position(name), outcome, noise_powers)
        command = shlex.join(["ssde-train", "fit", str(self._folder), "--output", "mine.onnx"])
        print()
        _say(" ".join(["All positions are recorded.", *(shortfalls(positions) or [f"Next: {command}"])]))

    def _describe(self, block: Block, earlier: Manifest | None) -> Manifest:
        name = block.input_name or self._source.name
        channels = sorted(self._channels)
        if earlier and not (
            is_same_input(earlier.input_name, name)
            and (channels, block.rate_hz) == (sorted(earlier.channels), earlier.rate_hz)
        ):
            raise DataError(
                f'{self._folder} was recorded on "{earlier.input_name}", channels {list(earlier.channels)}, '
                f'at {earlier.rate_hz} Hz, but this is "{name}", channels {channels}, at {block.rate_hz} Hz. '
                "Use the same input, or another folder."
            )
        if earlier:
            return earlier.model_copy(update={"input_name": name})
        return Manifest(
            input_name=name,
            channels=self._channels,
            rate_hz=block.rate_hz,
            clips_per_position=CLIPS,
            positions={},
        )

    def _record_noise(self, noise_s: int) -> dict[int, float]:
        clips, loud = ClipFolder(self._folder / NOISE, self._channels), 0

        def keeps(clip: Clip) -> bool:
            nonlocal loud
            loud += clip.holds_sound
            return "broken" not in clip.faults

        self._collect(f"keep quiet for {noise_s - clips.count} s", clips, noise_s, keeps)
        if loud > noise_s / 3:
            _say(f"Warning: the room was not quiet. To measure it again, delete {self._folder / NOISE}.")
        powers = {channel: clips.mean_power(channel) for channel in self._channels}
        for channel in (channel for channel, power in powers.items() if not power):
            _say(f"Warning: channel {channel} is flat, so it has no SNR. Check its cable and gain.")
        return powers

    def _record_position(self, position: Position, outcome: Outcome, noise_powers: dict[int, float]) -> None:
        clips, warned = ClipFolder(self._folder / position.folder, self._channels), False
        if not clips.count:
            outcome.clipped = 0

        def keeps(clip: Clip) -> bool:
            nonlocal warned
            # Clipped hard, speech is as steady as noise and fails the gate. That needs the warning most.
            if "clipping" in clip.faults:
                outcome.clipped += clip.holds_sound
                if not warned:
                    warned, channel = True, self._channels[clip.faults.index("clipping")]
                    _say(f"Warning: channel {channel} is clipping. Turn the gain down.")
            return clip.holds_sound

        try:
            self._collect(f"talk at {position}", clips, self._manifest.clips_per_position, keeps)
            ratios_db = {n: snr_db(clips.mean_power(n), noise_powers[n]) for n in self._channels}
            outcome.snr_db = {n: db if db is None else round(db, 1) for n, db in ratios_db.items()}
        finally:
            outcome.clips = clips.count
            self._manifest.save(self._folder)
        ratios = (
            f"{'unknown' if db is None else f'{db} dB'} on channel {n}" for n, db in outcome.snr_db.items()
        )
        _say(f"{position}: {clips.count} clips, SNR {', '.join(ratios)}.")
        if outcome.clipped:
            _say(f"{outcome.clipped} are clipped. To redo them, delete {self._folder / position.folder}.")

    def _collect(self, task: str, clips: ClipFolder, wanted: int, keeps: Callable[[Clip], bool]) -> None:
        if clips.count >= wanted:
            return
        if not await_start(task, self._countdown_s):
            raise DataError("Standard input has ended. Run this in a terminal to go on.")
        try:
            asyncio.run(self._listen(clips, wanted, keeps))
        except SourceError as error:
            raise AudioError(f"{error} The clips so far are kept: run the same command to go on.") from None

    async def _listen(self, clips: ClipFolder, wanted: int, keeps: Callable[[Clip], bool]) -> None:
        async with aclosing(self._source.blocks()) as blocks:
            rate_hz = self._describe(await anext(blocks), self._manifest).rate_hz
            cutter, passed_over = ClipCutter(rate_hz, self._thresholds_dbfs), 0
            print("Recording.", flush=True)
            with progress_bar(is_shown=sys.stderr.isatty(), above_stdout=sys.stdout.isatty()) as bar:
                row = bar.add_task("", total=wanted, completed=clips.count)
                while clips.count < wanted:
                    for clip in cutter.push(await anext(blocks)):
                        passed_over += 1
                        if keeps(clip):
                            clips.add(clip.samples, rate_hz)
                            passed_over = 0
                        # The channel that is nearest to holding the clip back.
                        weakest = min(clip.gatings, key=lambda each: each.level_dbfs - each.threshold_dbfs)
                        meter = level_meter(weakest.level_dbfs, weakest.threshold_dbfs).plain
                        bar.update(
                            row, description=f"{meter}, {clips.count} of {wanted}", completed=clips.count
                        )
                        if passed_over == _PATIENCE_CLIPS:
                            place = clip.gatings.index(weakest)
                            fix = "Turn the gain down" if clip.faults[place] == "clipping" else "Be louder"
                            _say(f"Nothing passes the gate on channel {self._channels[place]}. {fix}.")


def _say(text: str) -> None:
    print(printable(text), flush=True)
