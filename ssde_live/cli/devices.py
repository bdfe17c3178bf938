"""`ssde-live devices`: the inputs that can be opened."""

from ssde_live.cli.terminal import printable


def devices() -> None:
    """List the audio inputs."""
    import asyncio

    from ssde_live.sources.card import list_inputs
    from ssde_live.sources.devices import busy_cards

    inputs = asyncio.run(list_inputs())
    for name in (busy := busy_cards()):
        print(f"In use by another program, such as the daemon: {printable(name)}")
    if not inputs:
        print(
            "No other input is free."
            if busy
            else "No audio inputs were found. `ssde-live doctor` may tell why."
        )
        return
    print("Channels  Rate (Hz)  Name")
    for found in inputs:
        default = "  (default)" if found.is_default else ""
        print(f"{found.channels:8}  {found.rate_hz:9}  {printable(found.name)}{default}")
