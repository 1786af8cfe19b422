"""`learn_object` and `teach`, in a small process that outlives the acquisition node.

ROS lets only the process that took a call answer it, so a caller would wait for ever on a node
that was killed in a take. The desk passes calls on through its standard input, a socket. When
that closes, it answers the open calls and ends.
"""

import signal
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from multiprocessing.connection import Connection
from typing import Any

import rclpy
from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from rclpy.task import Future
from std_msgs.msg import String

from icub_recognition.action import Teach
from icub_recognition.srv import LearnObject

_CUT_OFF = "The acquisition node ended during the take. Please teach that again."
_FAREWELL = 0.3  # seconds in which the last answers leave


class Desk(Node):
    """Sends (number, the call), or (number, None) to cancel. Receives feedback, then a result."""

    def __init__(self, line: Connection) -> None:
        # The name is hidden, and holds even if the acquisition node's is remapped.
        name = ["--ros-args", "-r", "__node:=_desk"]
        super().__init__("_desk", cli_args=name, start_parameter_services=False)
        self._line, self._numbers = line, count(1)
        self._open: dict[int, tuple[Future, Callable[[Teach.Feedback], object]]] = {}
        self._replies = self.create_publisher(String, "teacher/reply", 10)
        group = ReentrantCallbackGroup()
        self.create_service(LearnObject, "learn_object", self._on_call, callback_group=group)
        self._action = ActionServer(
            self, Teach, "teach", self._on_goal, callback_group=group,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
        )  # fmt: skip

    def serve(self) -> None:
        """Until the acquisition node has gone."""
        with suppress(EOFError, ConnectionError):
            while True:
                self.executor.spin_once(0.02 if self._open else 0.1)
                while self._line.poll():
                    self._receive(*self._line.recv())
        end = time.monotonic() + _FAREWELL
        while time.monotonic() < end:
            for number in list(self._open):
                self._replies.publish(String(data=_CUT_OFF))
                self._receive(number, Teach.Result(message=_CUT_OFF))
            self.executor.spin_once(0.02)

    async def _on_call(self, request: LearnObject.Request, _: Any) -> LearnObject.Response:
        result = await self._pass_on(request, watch=lambda _: False)
        return LearnObject.Response(
            success=result.success, message=result.message, views=result.views
        )

    async def _on_goal(self, goal: Any) -> Teach.Result:
        def watch(feedback: Teach.Feedback) -> bool:
            goal.publish_feedback(feedback)
            return goal.is_cancel_requested

        result = await self._pass_on(goal.request, watch)
        if result.success:
            goal.succeed()
        elif goal.is_cancel_requested:
            goal.canceled()
        else:
            goal.abort()
        return result

    async def _pass_on(self, call: Any, watch: Callable[[Teach.Feedback], object]) -> Teach.Result:
        number, answer = next(self._numbers), Future(executor=self.executor)
        self._open[number] = answer, watch
        self._send(number, call)
        return await answer

    def _send(self, number: int, call: Any) -> None:
        with suppress(ConnectionError):  # `serve` notices that too
            self._line.send((number, call))

    def _receive(self, number: int, news: Teach.Feedback | Teach.Result) -> None:
        answer, watch = self._open[number]
        if isinstance(news, Teach.Result):
            del self._open[number]
            answer.set_result(news)
        elif watch(news):
            self._send(number, None)


def main() -> None:
    # A service manager signals every process at once, and this one has callers to answer first.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    executor = SingleThreadedExecutor()
    executor.add_node(desk := Desk(Connection(0)))
    desk.serve()
    desk.destroy_node()
    rclpy.shutdown()


if __name__ == "__main__":
    main()
