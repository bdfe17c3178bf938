"""Home Assistant core with its MQTT integration and nothing else, so that it talks to one broker alone.

It runs on Home Assistant's own Python: bare_core.py FOLDER PORT USER PASSWORD. It prints each change of state
as a line of JSON, and takes each line of its input as the id of a switch to turn on.
"""

import asyncio
import json
import logging
import sys
from types import MappingProxyType

from homeassistant import bootstrap, config_entries, const, core, loader


async def main(folder, port, user, password):
    hass = core.HomeAssistant(folder)
    loader.async_setup(hass)
    hass.config.skip_pip = True
    hass.config_entries = config_entries.ConfigEntries(hass, {})
    await bootstrap.async_load_base_functionality(hass)
    hass.config.components.update(("http", "file_upload"))  # MQTT's set-up pages alone need these

    @core.callback
    def tell(event):
        if state := event.data["new_state"]:
            line = {"entity_id": state.entity_id, "state": state.state, "attributes": dict(state.attributes)}
            print(json.dumps(line, default=str), flush=True)

    hass.bus.async_listen(const.EVENT_STATE_CHANGED, tell)
    entry = config_entries.ConfigEntry(
        domain="mqtt",
        title="broker",
        data={
            "broker": "127.0.0.1",
            "port": int(port),
            "username": user,
            "password": password,
            "protocol": "5",
        },
        options={},
        source="user",
        unique_id=None,
        version=2,
        minor_version=1,
        discovery_keys=MappingProxyType({}),
        subentries_data=None,
    )
    await hass.config_entries.async_add(entry)
    await hass.async_start()
    print(json.dumps({"version": const.__version__}), flush=True)
    while entity_id := (await asyncio.to_thread(sys.stdin.readline)).strip():
        await hass.services.async_call("switch", "turn_on", {"entity_id": entity_id}, blocking=True)
    await hass.async_stop()


logging.basicConfig(level=logging.WARNING)
asyncio.run(main(*sys.argv[1:]))
