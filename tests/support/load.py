"""Many subscribers at once."""

import asyncio
import json

from websockets.asyncio.client import connect


async def follow(url, readers, predictions):
    """The `seq` of each prediction that each reader got, over a span in which all were connected."""
    websockets = [
        await connect(url, proxy=None, open_timeout=60, ping_interval=None, max_queue=None)
        for _ in range(readers)
    ]
    async for text in websockets[-1]:
        if first := json.loads(text).get("seq"):
            break

    async def read(websocket):
        seen = []
        async for text in websocket:
            if (seq := json.loads(text).get("seq", 0)) > first:
                seen.append(seq - first)
                if seq >= first + predictions:
                    break
        await websocket.close()
        return seen

    return await asyncio.gather(*map(read, websockets))
