"""The daemon's known sources: those in its settings, those that it learns and stores, and its suggestions."""

import hashlib
import itertools
import logging
import time
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from ssde_live import storage
from ssde_live.core.listener import Listener
from ssde_live.core.moment import Moment
from ssde_live.core.recognition.known_source import KnownSource
from ssde_live.core.recognition.learning import PATIENCE, Learner, Spotter, Suggestion
from ssde_live.errors import KnownSourceError, SsdeError
from ssde_live.loading import load_known_source
from ssde_live.serve.known_sources_api import (
    KnownSourceInfo,
    KnownSourcesStatus,
    LearningInfo,
    SuggestionInfo,
)

MOST_STORED = 16  # each takes 0.5 MB of memory for each channel

log = logging.getLogger(__name__)


class KnownSources:
    def __init__(self, listeners: Mapping[str, Listener], folder: Path | None) -> None:
        """`listeners` is by source. Without a `folder`, what is learned lasts until the daemon stops."""
        self._listeners = listeners
        self._folder = folder
        self._named = {each.name: each for one in listeners.values() for each in one.setup.known_sources}
        self._stored: dict[str, KnownSource] = {}
        self._paths: dict[str, Path] = {}
        self._learner: Learner | None = None
        self._learning: LearningInfo | None = None
        self._give_up_at_s = 0.0
        next_id = itertools.count(1).__next__
        self._spotters = {source: Spotter(next_id) for source in listeners}
        for source, listener in listeners.items():
            listener.observers.append(partial(self._observe, source))
        for path in sorted(folder.glob("*.json")) if folder else ():
            try:
                known = load_known_source(path)
                self._stored[known.name], self._paths[known.name] = known, path
            except KnownSourceError as error:
                log.warning("%s Until then, its sounds may raise alerts.", error)
        self._tell_listeners()

    def status(self) -> KnownSourcesStatus:
        self._finish_if_due()
        return KnownSourcesStatus(
            known=[
                KnownSourceInfo(
                    name=each.name,
                    source=each.source,
                    channels=sorted(each.patterns),
                    position_m=each.position_m,
                    removable=each.name not in self._named,
                )
                for each in (self._stored | self._named).values()
            ],
            learning=self._learning,
            suggestions=[
                SuggestionInfo(
                    id=each.id,
                    source=source,
                    kind=each.kind,
                    distance_m=round(each.distance_m, 2),
                    position_m=each.known.position_m,
                    heard_s=each.heard_s,
                    silent_s=round(spotter.now_s - each.last_heard_s),
                )
                for source, spotter in self._spotters.items()
                for each in spotter.suggestions
                if not each.is_dismissed
            ],
        )

    def learn(self, name: str, source: str | None, duration_s: float) -> bool:
        source = source or next(iter(self._listeners))
        if source not in self._listeners:
            return False
        self._finish_if_due()
        if self._learner:
            raise KnownSourceError("Another source is being learned. Wait for it, or cancel it.")
        self._check_room_for(name)
        if self._folder:
            storage.check_writable(self._folder / "probe")  # before anyone waits for a minute
        self._learner, self._give_up_at_s = Learner(duration_s), time.monotonic() + duration_s * PATIENCE
        self._learning = LearningInfo(
            name=name, source=source, state="listening", heard_s=0, needed_s=duration_s
        )
        return True

    def cancel(self) -> None:
        self._learner = self._learning = None

    def remove(self, name: str) -> bool:
        self._check_not_named(name)
        if name not in self._stored:
            return False
        if name in self._paths:
            storage.remove(self._paths[name])
            del self._paths[name]
        del self._stored[name]
        self._tell_listeners()
        return True

    def accept(self, suggestion_id: int, name: str) -> bool:
        if found := self._suggestion(suggestion_id):
            source, suggestion = found
            if name in self._stored:
                raise KnownSourceError("A known source has that name. Choose another, or remove that one.")
            self._store(suggestion.known.model_copy(update={"name": name, "source": source}))
        return found is not None

    def dismiss(self, suggestion_id: int) -> bool:
        if found := self._suggestion(suggestion_id):
            found[1].is_dismissed = True
        return found is not None

    def _suggestion(self, number: int) -> tuple[str, Suggestion] | None:
        every = ((source, each) for source, spotter in self._spotters.items() for each in spotter.suggestions)
        return next(((source, each) for source, each in every if each.id == number), None)

    def _observe(self, source: str, moment: Moment) -> None:
        if self._learner and self._learning and self._learning.source == source:
            self._learner.push(moment.frames, moment.position_m)
            self._learning.heard_s = self._learner.heard_s
            self._finish_if_due()
        elif not (moment.known_source or self._listeners[source].is_paused):
            distance_m = min((each.distance_m for each in moment.estimates.values()), default=0)
            self._spotters[source].push(moment.frames, moment.kind or "other", distance_m, moment.position_m)

    def _finish_if_due(self) -> None:
        learner, learning = self._learner, self._learning
        if learner and learning and (learner.done or time.monotonic() > self._give_up_at_s):
            self._learner = None
            try:
                self._store(learner.result(learning.name, learning.source))
            except SsdeError as error:
                learning.state, learning.detail = "failed", str(error)
            else:
                learning.state = "done"
                learning.detail = None if self._folder else "Not stored: the source is a recording."

    def _store(self, known: KnownSource) -> None:
        self._check_room_for(known.name)
        if self._folder:
            # A name may hold any character, so the file's name is made from its hash.
            fresh = self._folder / f"{hashlib.sha256(known.name.encode()).hexdigest()[:16]}.json"
            path = self._paths.get(known.name, fresh)
            storage.write_atomically(path, known.to_json().encode())
            self._paths[known.name] = path
        self._stored[known.name] = known
        self._spotters[known.source or ""].withdraw(known)
        self._tell_listeners()
        log.info("Learned the known source %r.", known.name)

    def _check_room_for(self, name: str) -> None:
        self._check_not_named(name)
        if len(self._stored.keys() | {name}) > MOST_STORED:
            raise KnownSourceError(f"There are already {MOST_STORED} known sources. Remove one first.")

    def _check_not_named(self, name: str) -> None:
        if name in self._named:
            raise KnownSourceError("That known source comes from the known_sources setting. Change it there.")

    def _tell_listeners(self) -> None:
        for source, listener in self._listeners.items():
            own = (each for each in self._stored.values() if each.belongs_to(source, self._listeners))
            listener.recogniser.replace([*listener.setup.known_sources, *own])
