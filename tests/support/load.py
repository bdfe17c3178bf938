"""Many subscribers at once."""

import asyncio
import json

from websockets.asyncio.client import connect


async def follow(url, readers, predictions, note=None):
    """Each reader's `note(prediction)`s, or else their numbers, over a span in which all were connected."""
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
            message = json.loads(text)
            if (seq := message.get("seq", 0)) > first:
                seen.append(note(message) if note else seq - first)
                if seq >= first + predictions:
                    break
        return seen

    seen = await asyncio.gather(*map(read, websockets))
    await asyncio.gather(*(websocket.close() for websocket in websockets))
    return seen
