"""From settings to what each source's `Listener` is told. It reads the files that they name."""

import math

from ssde_live.config.sections import SourceSettings
from ssde_live.config.settings import Settings
from ssde_live.core.distance.calibration import Calibration
from ssde_live.core.distance.model import Model
from ssde_live.core.events.alerts import Rule
from ssde_live.core.events.zones import Zone
from ssde_live.core.position.layout import check_layout
from ssde_live.core.recognition.kinds import KINDS, MERGED
from ssde_live.core.setup import InputSetup, Setup
from ssde_live.errors import ConfigError
from ssde_live.loading import load_calibration, load_kinds, load_known_source, load_model


def load_setups(settings: Settings) -> dict[str, Setup]:
    """By source. They share the models."""
    model, kinds = load_model(settings.model), load_kinds()
    known = [load_known_source(path) for path in settings.known_sources]
    _check_kinds(settings)
    zones = _zones_by_source(settings)
    setups = {}
    for name, source in settings.sources.items():
        try:
            check_layout(source.positions_m, source.room_m)
        except ConfigError as error:
            raise ConfigError(f"{name}: {error}") from None
        calibrations = _calibrations(source, model)
        setups[name] = Setup(
            model=model,
            source=name,
            inputs={
                channel: InputSetup(
                    name=source.input_of(channel).name,
                    threshold_dbfs=source.threshold_of(channel),
                    calibration=calibrations.get(channel),
                    position_m=source.input_of(channel).position_m,
                )
                for channel in source.channels
            },
            hop_s=settings.hop_s,
            quiet_s=settings.quiet_s,
            room_m=source.room_m,
            kinds=kinds,
            known_sources=[each for each in known if each.belongs_to(name, settings.sources)],
            zones=zones[name],
            rules=[
                Rule(name=rule_name, **{key: value for key, value in rule if key not in ("source", "notify")})
                for rule_name, rule in settings.alerts.items()
                if rule.source in (None, name) and rule.zone in (None, *(zone.name for zone in zones[name]))
            ],
        )
    for name in settings.alerts:
        if not any(rule.name == name for setup in setups.values() for rule in setup.rules):
            raise ConfigError(f'The alert "{name}" names a source that its zone is not on. Leave one out.')
    return setups


def _check_kinds(settings: Settings) -> None:
    for name, rule in settings.alerts.items():
        if unknown := [kind for kind in rule.kinds or () if kind not in (*KINDS, *MERGED)]:
            raise ConfigError(
                f'The alert "{name}" names the kind "{unknown[0]}". Choose from {", ".join(KINDS)}.'
            )


def _calibrations(source: SourceSettings, model: Model) -> dict[int, Calibration]:
    """By channel: its own file, else the source's."""
    named = {}
    if source.calibration:
        shared = load_calibration(source.calibration, model)
        named = {n: shared for n in source.channels if shared.serves(n, source.channels)}
    for channel in source.channels:
        if path := source.input_of(channel).calibration:
            named[channel] = load_calibration(path, model)
    return named


def _zones_by_source(settings: Settings) -> dict[str, list[Zone]]:
    """A band that names no source is on all that have its channel. An area needs one source's floor plan."""
    zones: dict[str, list[Zone]] = {name: [] for name in settings.sources}
    for name, zone in settings.zones.items():
        sources = {
            key: source
            for key, source in settings.sources.items()
            if zone.source in (None, key) and zone.channel in (None, *source.channels)
        }
        if not sources:
            raise ConfigError(f'The zone "{name}" is on channel {zone.channel}. Add that to channels.')
        if zone.area_m:
            sources = {
                key: each for key, each in sources.items() if len(each.positions_m.keys() & each.channels) > 1
            }
            if len(sources) != 1:
                fix = "Say which with source" if sources else "Give two or more of its inputs a position_m"
                raise ConfigError(
                    f'The zone "{name}" is an area, so it needs one source\'s floor plan. {fix}.'
                )
        for key in sources:
            zones[key].append(
                Zone(name, zone.over_m or 0, zone.under_m or math.inf, zone.channel, zone.area_m)
            )
    return zones
