"""`ssde-live learn`: learn a source that never moves, so that it raises no alerts."""

import sys
from contextlib import aclosing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from ssde_live.cli import options
from ssde_live.cli.terminal import printable
from ssde_live.errors import ConfigError
from ssde_live.limits import LEARNING_S, MAX_LEARNING_S, MIN_LEARNING_S

if TYPE_CHECKING:
    from ssde_live.core.listener import Listener
    from ssde_live.core.recognition.learning import Learner
    from ssde_live.sources.source import Source

_MOST_CLIP_CHANNELS = 8


def learn(
    context: typer.Context,
    output: Annotated[Path, Option(metavar="FILE", help="Where to write it. An older file is kept as .bak.")],
    known_name: Annotated[str, Option("--name", metavar="NAME", help="What to call it, such as TV.")],
    clip: Annotated[
        Path | None, Option(metavar="FILE", help="A recording of it, made with the same microphones.")
    ] = None,
    seconds: Annotated[
        float, Option(min=MIN_LEARNING_S, max=MAX_LEARNING_S, help="How much of its sound to hear.")
    ] = LEARNING_S,
    device: options.Device = None,
    url: options.Url = None,
    channels: options.Channels = None,
    threshold_dbfs: options.Threshold = None,
    config: options.Config = None,
    source: options.Source = None,
) -> None:
    """Learn a source that never moves, such as a TV, so that it raises no alerts. No audio is stored."""
    import asyncio
    from dataclasses import replace

    from ssde_live import storage
    from ssde_live.config.setups import load_setups
    from ssde_live.core.listener import Listener
    from ssde_live.core.recognition.known_source import checked_name
    from ssde_live.core.recognition.learning import Learner
    from ssde_live.core.setup import InputSetup
    from ssde_live.daemon.sources import choose_microphone
    from ssde_live.sources.files import AudioFile

    known_name = checked_name(known_name)
    # The config may already name the file that is about to be written.
    settings = options.settings_of(context).model_copy(update={"known_sources": ()})
    source_name, chosen = settings.only_source()
    if clip and output.resolve() == clip.resolve():
        raise ConfigError("--output is the recording itself. Give another name, such as tv.json.")
    storage.check_writable(output)  # before anyone waits for a minute
    setup, learner = load_setups(settings)[source_name], Learner(seconds)
    if clip and not (channels or chosen.inputs or chosen.channels != (1,)) and clip.is_file():
        with AudioFile(clip) as file:
            every = range(1, min(file.channel_count, _MOST_CLIP_CHANNELS) + 1)
        setup = replace(setup, inputs={n: InputSetup(threshold_dbfs=chosen.threshold_of(n)) for n in every})
    listener = Listener(replace(setup, hop_s=1.0))
    listener.observers.append(lambda moment: learner.push(moment.frames, moment.position_m))
    if clip:
        with AudioFile(clip, tuple(setup.inputs)) as file:
            for samples in file.blocks():
                listener.hear(samples, file.rate_hz)
                if learner.done:
                    break
    else:
        print(f"Listening for {seconds:g} s of sound. Let it play speech, and keep quiet.", flush=True)
        asyncio.run(_listen(choose_microphone(chosen, 1.0), listener, learner))

    known = learner.result(known_name, source_name if settings.has_named_sources else None)
    kept = storage.keep_copy(output)
    storage.write_atomically(output, known.to_json().encode())
    heard_on = ", ".join(map(str, sorted(known.patterns)))
    print(f'Learned "{printable(known.name)}" from {learner.heard_s:g} s of sound on channel {heard_on}.')
    print(f"Wrote {printable(output)}. Add it to known_sources in the config file.")
    if kept:
        print(f"The file that was there is kept as {printable(kept)}.")


async def _listen(microphone: "Source", listener: "Listener", learner: "Learner") -> None:
    from ssde_live.cli.display import progress_bar
    from ssde_live.core.recognition.learning import PATIENCE

    left_s = learner.needed_s * PATIENCE
    async with aclosing(microphone.blocks()) as blocks:
        with progress_bar(is_shown=sys.stderr.isatty()) as bar:
            task = bar.add_task("Learning", total=learner.needed_s)
            while not learner.done and left_s > 0:
                block = await anext(blocks)
                if block.follows_gap:
                    listener.skip(block.lost_s)
                listener.hear(block.samples, block.rate_hz)
                left_s -= block.duration_s
                bar.update(task, completed=learner.heard_s)
