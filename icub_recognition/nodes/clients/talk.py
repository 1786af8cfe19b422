"""The dialogue in a terminal."""

import sys
import time
from functools import partial

from std_msgs.msg import String

from icub_recognition.errors import TeachingError
from icub_recognition.nodes.clients.client import Client
from icub_recognition.nodes.common.take_watch import TakeWatch

_TIMEOUT = 35  # seconds; a correction may wait 30 for the recognition node


def talk(namespace: str, sentences: list[str]) -> None:
    """Says the sentences or, with none, each line of standard input."""
    with Client("talk", namespace) as client:
        replies: list[float] = []

        def show(reply: String) -> None:
            print(f"robot: {reply.data}", flush=True)
            replies.append(time.monotonic())

        client.node.create_subscription(String, "teacher/reply", show, 10)
        take = TakeWatch(client.node)
        voice = client.publisher(String, "teacher/utterance")

        def is_heard() -> bool:
            """Whether acquisition listens. The console subscribes too, and may be discovered first."""
            listeners = client.node.get_subscriptions_info_by_topic(voice.topic_name)
            return (
                any(one.node_name == "acquisition" for one in listeners)
                and voice.get_subscription_count() >= len(listeners)
                and client.node.count_publishers("teacher/reply")
            )

        client.wait_for(is_heard, "the acquisition node (try `icub-recognition doctor`)", 10)
        time.sleep(0.3)  # the other side must discover us too, which we cannot observe
        is_interactive = not sentences and sys.stdin.isatty()
        if is_interactive:
            print('Try "this is a mug", "what is this?" or "what do you know?". Ctrl-D ends.')
        for sentence in filter(str.strip, sentences or sys.stdin):
            voice.publish(String(data=sentence.strip()))
            if not is_interactive:  # a script's next line waits for the answer and for any take
                client.wait_for(partial(_is_over, time.monotonic(), replies, take), "a reply", 900)


def _is_over(said: float, replies: list[float], take: TakeWatch) -> bool:
    if take.was_cut_off:
        take.require_alive(said)
    if take.running:
        return False
    if replies and replies[-1] > said:
        return time.monotonic() - replies[-1] > 0.4
    if time.monotonic() - said > _TIMEOUT:
        raise TeachingError("The robot does not reply; try `icub-recognition doctor`.")
    return False
