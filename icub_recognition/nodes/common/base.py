"""What every node has: parameters from the settings, diagnostics, and an orderly end."""

import logging
import os
import signal
import time
import traceback
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import Future as ThreadFuture
from contextlib import contextmanager
from typing import Any

import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.signals import SignalHandlerOptions
from rclpy.task import Future

from icub_recognition import settings
from icub_recognition.errors import Error, InputError
from icub_recognition.nodes.common.reports import STATUS_PREFIX
from icub_recognition.nodes.common.workers import has_running_threads
from icub_recognition.nodes.graph import NODE_SETTINGS, USER_ERROR

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR
Status = tuple[bytes, str, dict[str, object]]  # level, message, figures
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
SERVICE_QOS = QoSProfile(depth=200)  # with the default of 10, calls that come at once are lost
_INTERNAL_ERROR = "The node failed (see its log). The history shows whether anything was changed."
# Seconds, in an orderly stop:
_STOP_TIMEOUT = 0.8
_SENDING_TIME = 0.2  # for the last answers to leave


class BaseNode(Node):
    def __init__(self, name: str) -> None:
        # Undeclared names must reach our own check, which refuses them with a suggestion.
        super().__init__(name, allow_undeclared_parameters=True)
        # For callbacks that await, so that the same service can be called again meanwhile.
        self.concurrent = ReentrantCallbackGroup()
        self._steady = Clock(clock_type=ClockType.STEADY_TIME)  # ticks when a bag is paused too
        self.is_stopping = False
        self.open_calls = 0
        self._waits: set[Future] = set()
        self._said: set[str] = set()
        self._declare_settings(NODE_SETTINGS[name])
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self.every(1.0, self._publish_status)

    def settings[T](self, group: type[T]) -> T:
        return settings.select(group, self._values)

    def reconfigure(self) -> None:
        """Applies changed settings, or raises an Error to refuse them."""

    def status(self) -> Status:
        return OK, "Running.", {}

    def begin_stopping(self) -> None:
        """Makes running work end early, so that open calls get their answers."""
        self.is_stopping = True
        for waiting in list(self._waits):
            self.resolve(waiting, None)

    def close(self) -> None:
        """Tears down what the constructor has set up. Is called once, before `destroy_node`."""

    @contextmanager
    def open_call(self) -> Iterator[None]:
        """Marks a caller who waits for an answer. An orderly stop waits a moment for it."""
        self.open_calls += 1
        try:
            yield
        except Exception:
            self.get_logger().error(traceback.format_exc())  # newer rclpy may not report it
            raise
        finally:
            self.open_calls -= 1

    def serve(self, kind: type, name: str, callback: Callable[[Any, Any], Awaitable]) -> None:
        """Offers a service that may await, and that may be called again meanwhile.

        Newer rclpy loses an exception that is raised after an await, so its caller would hang.
        """

        async def answer(request: Any, response: Any) -> Any:
            with self.open_call():
                try:
                    return await callback(request, response)
                except Exception:
                    self.get_logger().error(traceback.format_exc())
                    response.success, response.message = False, _INTERNAL_ERROR
                    return response

        self.create_service(
            kind, name, answer, callback_group=self.concurrent, qos_profile=SERVICE_QOS
        )

    def every(self, seconds: float, callback: Callable[[], object]) -> Any:
        return self.create_timer(seconds, callback, clock=self._steady)

    async def sleep(self, seconds: float) -> None:
        await self.wait(Future(executor=self.executor), seconds)

    async def wait(self, future: Future | ThreadFuture, timeout: float) -> None:
        """Returns when the future is done, the time is up, or the node begins to stop."""
        woken = Future(executor=self.executor)
        timer = self.every(timeout, lambda: self.resolve(woken, None))
        future.add_done_callback(lambda _: self.resolve(woken, None))
        self._waits.add(woken)
        await woken
        self._waits.remove(woken)
        self.destroy_timer(timer)

    async def result_of[T](self, work: "ThreadFuture[T]") -> T:
        """Awaits the work of another thread."""
        done = Future(executor=self.executor)
        work.add_done_callback(lambda _: self.resolve(done, None))
        await done
        return work.result()

    def resolve(self, future: Future, result: object) -> None:
        """Completes a future, unless it is done. May be called from any thread."""
        if not future.done():
            future.set_result(result)
        if executor := self.executor:
            executor.wake()

    def warn_once(self, text: str) -> None:
        if text not in self._said and len(self._said) < 1000:
            self._said.add(text)
            self.get_logger().warning(text)

    def _declare_settings(self, groups: tuple[type, ...]) -> None:
        given = {name: parameter.value for name, parameter in self._parameter_overrides.items()}
        # A parent launch file may set parameters on every node, and our other nodes' too.
        others = settings.declared(*settings.GROUPS).keys() - settings.declared(*groups).keys()
        own = {n: value for n, value in settings.without_foreign(given).items() if n not in others}
        self._values = settings.parse_values(own)
        for name, setting in settings.declared(*groups).items():
            value = self._values.get(name, setting.default)
            self.declare_parameter(name, value, _descriptor(setting), ignore_override=True)
        self.add_on_set_parameters_callback(self._on_set_parameters)

    def _on_set_parameters(self, parameters: list) -> SetParametersResult:
        previous = self._values
        try:
            self._values = previous | settings.parse_values({p.name: p.value for p in parameters})
            for parameter in parameters:
                if not self.has_parameter(parameter.name):
                    raise InputError(f"{parameter.name} is not a setting of this node.")
            self.reconfigure()
        except Error as error:
            self._values = previous
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _publish_status(self) -> None:
        level, message, figures = self.status()
        status = DiagnosticStatus(
            level=level,
            name=STATUS_PREFIX + self.get_fully_qualified_name(),
            message=message,
            hardware_id=self.get_namespace(),
            values=[KeyValue(key=key, value=str(value)) for key, value in figures.items()],
        )
        array = DiagnosticArray(status=[status])
        array.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(array)


class OnDemand:
    """A subscription that exists only while it is wanted, so that its publisher saves the work."""

    def __init__(
        self,
        node: BaseNode,
        kind: type,
        topic: str,
        callback: Callable,
        is_wanted: Callable[[], bool],
    ) -> None:
        self._node, self._is_wanted, self._subscription = node, is_wanted, None
        self._arguments = kind, topic, callback, 5
        node.every(0.25, self._follow_demand)

    def _follow_demand(self) -> None:
        if self._is_wanted() and not self._subscription:
            self._subscription = self._node.create_subscription(*self._arguments)
        elif self._subscription and not self._is_wanted():
            self._node.destroy_subscription(self._subscription)
            self._subscription = None


def _descriptor(setting: settings.Setting) -> ParameterDescriptor:
    descriptor = ParameterDescriptor(
        description=setting.meaning,
        additional_constraints=", ".join(setting.choices),
        read_only=not setting.live,
        dynamic_typing=isinstance(setting.default, float),  # so that `2` serves for 2.0
    )
    if setting.limits and isinstance(setting.default, float):
        low, high = map(float, setting.limits)
        descriptor.floating_point_range = [FloatingPointRange(from_value=low, to_value=high)]
    elif setting.limits:
        low, high = map(int, setting.limits)
        descriptor.integer_range = [IntegerRange(from_value=low, to_value=high)]
    return descriptor


class _RosLog(logging.Handler):
    """Forwards Python's log records to the ROS log."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self._logger = rclpy.logging.get_logger(name)

    def emit(self, record: logging.LogRecord) -> None:
        # rclpy allows only one severity for each line of code that logs.
        if record.levelno >= logging.WARNING:
            self._logger.warning(self.format(record))
        else:
            self._logger.info(self.format(record))


def spin(name: str, kind: Callable[[], BaseNode]) -> int:
    """Makes the node and runs it until a signal. Returns the exit status."""
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    log = logging.getLogger("icub_recognition")
    log.addHandler(_RosLog(name))
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        node = kind()
    except Error as error:
        rclpy.logging.get_logger(name).fatal(str(error))
        return USER_ERROR

    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: signals.append(received))
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    node.every(0.25, lambda: None)  # Python runs signal handlers only once the wait returns
    while not signals:
        executor.spin_once()

    node.begin_stopping()
    _answer_open_calls(node, executor)
    node.close()
    node.destroy_node()
    executor.shutdown()
    rclpy.shutdown()
    if has_running_threads():
        # One is stuck in a long computation or a blocking read, and Python's own exit could crash
        # under it. The memory survives a sudden end.
        os._exit(0)
    return 0


def _answer_open_calls(node: BaseNode, executor: SingleThreadedExecutor) -> None:
    deadline, quiet_from = time.monotonic() + _STOP_TIMEOUT, 0.0
    while time.monotonic() < deadline:
        if node.open_calls:
            quiet_from = time.monotonic() + _SENDING_TIME
        elif time.monotonic() > quiet_from:
            return
        executor.spin_once(timeout_sec=0.02)
