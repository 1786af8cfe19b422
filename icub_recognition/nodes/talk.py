"""The dialogue in a terminal."""

import sys
import time
from collections import deque
from functools import partial

from std_msgs.msg import String

from icub_recognition.msg import TakeProgress
from icub_recognition.nodes.client import Client


def talk(namespace: str, sentences: list[str]) -> None:
    """Says the sentences or, with none, each line of standard input."""
    with Client("talk", namespace) as client:
        replies: list[float] = []

        def show(reply: String) -> None:
            print(f"robot: {reply.data}", flush=True)
            replies.append(time.monotonic())

        client.node.create_subscription(String, "teacher/reply", show, 10)
        progress = client.listen(TakeProgress, "teacher/progress", keep=1)
        voice = client.publisher(String, "teacher/utterance")
        client.wait_for(
            lambda: voice.get_subscription_count() and client.node.count_publishers("teacher/reply"),
            "the acquisition node (try `icub-recognition doctor`)", 10,
        )  # fmt: skip
        time.sleep(0.3)  # discovery is mutual, and only our half can be seen
        is_interactive = not sentences and sys.stdin.isatty()
        if is_interactive:
            print('Try "this is a mug", "what is this?" or "what do you know?". Ctrl-D ends.')
        for sentence in filter(str.strip, sentences or sys.stdin):
            voice.publish(String(data=sentence.strip()))
            if not is_interactive:  # a script's next line waits for the answer and for any take
                client.wait_for(
                    partial(_is_over, time.monotonic(), replies, progress), "a reply", 900
                )


def _is_over(said: float, replies: list[float], progress: deque) -> bool:
    if progress and progress[-1].running:
        return False
    now = time.monotonic()
    return now - replies[-1] > 0.4 if replies and replies[-1] > said else now - said > 35
