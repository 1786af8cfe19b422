"""A blocking client of the running nodes, for commands, tests and benchmarks."""

import os
import random
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Any, Self

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import CameraInfo, Image

from icub_recognition.camera.frame import Frame
from icub_recognition.errors import Error
from icub_recognition.nodes import prepare_process
from icub_recognition.nodes.common import messages
from icub_recognition.nodes.common.base import SERVICE_QOS
from icub_recognition.nodes.graph import checked_namespace


def isolate() -> None:
    """Keeps this process and its children on loopback, in a ROS domain other than the user's."""
    taken = os.environ.get("ROS_DOMAIN_ID")
    os.environ["ROS_DOMAIN_ID"] = random.choice([str(n) for n in range(1, 101) if str(n) != taken])
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
        os.environ.pop(name, None)


class Client:
    def __init__(self, name: str, namespace: str = "") -> None:
        namespace = checked_namespace(namespace)
        prepare_process()
        self._context = rclpy.Context()
        rclpy.init(args=[], context=self._context, signal_handler_options=SignalHandlerOptions.NO)
        self.node = rclpy.create_node(
            f"{name}_{os.getpid()}", namespace=namespace, context=self._context
        )
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._publishers: dict[str, Any] = {}
        self._clients: dict[str, Any] = {}
        self._is_open = True
        self._thread = threading.Thread(target=self._spin, daemon=True)
        self._thread.start()
        self.while_waiting: Callable[[], None] = lambda: None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._is_open = False
        self._executor.wake()
        self._thread.join()
        self.node.destroy_node()
        rclpy.shutdown(context=self._context)

    def wait_for[T](self, condition: Callable[[], T], what: str, timeout: float = 30) -> T:
        deadline = time.monotonic() + timeout
        while not (result := condition()):
            if time.monotonic() > deadline:
                raise Error(f"Gave up waiting for {what} after {timeout:g} s.")
            self.while_waiting()
            time.sleep(0.01)
        return result

    def listen(self, kind: type, topic: str, keep: int | None = None) -> deque:
        """Returns a queue that fills with the messages that arrive from now on."""
        received: deque = deque(maxlen=keep)
        self.node.create_subscription(kind, topic, lambda message: received.append(message), 50)
        return received

    def publisher(self, kind: type, topic: str, qos: Any = 10) -> Any:
        if topic not in self._publishers:
            self._publishers[topic] = self.node.create_publisher(kind, topic, qos)
        return self._publishers[topic]

    def start_call(self, kind: Any, name: str, timeout: float = 30, **fields: Any) -> Any:
        """Waits for the service, and returns the call's future."""
        if name not in self._clients:
            self._clients[name] = self.node.create_client(kind, name, qos_profile=SERVICE_QOS)
        self.wait_for(self._clients[name].service_is_ready, f"the service {name}", timeout)
        return self._clients[name].call_async(kind.Request(**fields))

    def is_served(self, name: str) -> bool:
        """Whether a service that has been called is still there."""
        return self._clients[name].service_is_ready()

    def call(self, kind: Any, name: str, timeout: float = 30, **fields: Any) -> Any:
        future = self.start_call(kind, name, timeout, **fields)
        return self.wait_for(future.result, f"an answer from {name}", timeout)

    def publish_frame(self, frame: Frame, stamp: int | None = None) -> None:
        """Publishes as a camera would, on the default topics and depth/image_raw."""
        header = messages.to_header(frame.stamp if stamp is None else stamp, frame.frame_id)
        for side, image, lens in (
            ("left", frame.image, frame.calibration),
            ("right", frame.right, frame.right_calibration),
            ("depth", frame.depth, None),
        ):
            if lens:
                info = messages.to_camera_info(lens, header)
                self.publisher(CameraInfo, f"{side}/camera_info").publish(info)
            if image is not None:
                self.publisher(Image, f"{side}/image_raw").publish(messages.to_image(image, header))

    def _spin(self) -> None:
        while self._is_open:
            self._executor.spin_once(timeout_sec=0.5)
