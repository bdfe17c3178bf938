import json
from contextlib import ExitStack
from unittest import mock

from hypothesis import given
from hypothesis import strategies as st

from ssde_live.core.messages import RoomChanged
from ssde_live.serve import hub as hub_module


@given(st.lists(st.sampled_from(["publish", "publish", 0, 1]), max_size=60))
def test_a_subscriber_gets_every_message_in_order_or_is_told_it_was_dropped(steps):
    hub, published, got = hub_module.Hub(), 0, [[], []]
    with mock.patch.object(hub_module, "QUEUE_MESSAGES", 4), ExitStack() as stack:
        queues = [stack.enter_context(hub.subscribe()) for _ in got]
        for step in [*steps, *[0, 1] * 5]:
            if step == "publish":
                hub.publish(RoomChanged(time="", source="", channel=published))
                published += 1
            elif not queues[step].empty():
                got[step].append(queues[step].get_nowait())
            assert all(queue.qsize() <= 5 for queue in queues)
    for texts in got:
        numbers = [json.loads(text)["channel"] for text in texts if text]
        assert numbers == list(range(len(numbers)))
        assert len(numbers) == published or texts[-1] is None
    assert hub.dropped_subscribers == sum(None in texts for texts in got) and hub.subscribers == 0
