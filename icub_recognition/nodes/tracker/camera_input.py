"""Subscribes to the camera with whatever transport and QoS it offers, and explains silence."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.exceptions import NameValidationException
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.validate_topic_name import validate_topic_name
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from icub_recognition.camera.frame import Frame
from icub_recognition.camera.stream import CameraStream
from icub_recognition.camera.topics import (
    COMPRESSED_IMAGE,
    IMAGE,
    CameraTopics,
    best_transport,
    first_published,
    info_topics,
    without_transport,
)
from icub_recognition.errors import InputError
from icub_recognition.nodes.common.base import BaseNode
from icub_recognition.nodes.common.workers import Rate
from icub_recognition.nodes.tracker.detections_input import DetectionsInput
from icub_recognition.settings import CameraSettings

Submit = Callable[[Callable[[], Frame]], None]  # takes a frame that is yet to be decoded
_GRACE = 2.5  # seconds for discovery, before silence is reported


class CameraInput:
    def __init__(self, node: BaseNode, submit: Submit) -> None:
        self._node, self._submit = node, submit
        settings = node.settings(CameraSettings)
        self._choices = [
            self._resolved(one, settings) for one in CameraTopics.from_settings(settings)
        ]
        self._infos = self._choices[0][1]
        self._stream = CameraStream(self._choices[0][0], settings)
        images = self._stream.topics.images
        self.name = images[0]  # of the camera
        self._detections = None
        if settings.detections_topic:
            self._detections = DetectionsInput(
                node, self._resolve(settings.detections_topic), submit
            )
        self._rates, self._pairs = [Rate() for _ in images], Rate()
        self._subscriptions: dict[str, tuple[tuple, Any]] = {}
        self._began, self._polls = time.monotonic(), 0
        self._follow_publishers()
        node.every(0.25, self._follow_publishers)

    def configure(self, settings: CameraSettings) -> None:
        self._stream.settings = settings

    def close(self) -> None:
        """Does nothing, because the subscriptions are destroyed with the node."""

    def figures(self) -> dict[str, object]:
        pairs = zip(self._stream.topics.images, self._rates, strict=True)
        return {f"{topic} (Hz)": rate.hertz for topic, rate in pairs}

    def problem(self) -> str:
        """Says why no frames are coming and what to do about it. Is empty while they come."""
        if time.monotonic() - self._began < _GRACE:
            return ""
        if self._pairs.hertz:
            return self._detections.problem() if self._detections else ""
        topics = self._stream.topics.images
        silent = [topic for topic, rate in zip(topics, self._rates, strict=True) if not rate.hertz]
        if not silent:
            return self._stream.why_unpaired()
        published = self._published_images()
        causes = [
            f"{topic} has a publisher but is silent" if best_transport(topic, published)
            else f"nothing publishes {topic}"
            for topic in silent
        ]  # fmt: skip
        counts = [
            f"{rate.total} on {topic}" for topic, rate in zip(topics, self._rates, strict=True)
        ]
        advice = self._stream.settings.camera_hint or (
            "Name your camera with camera:=PRESET, or with left_topic:= and right_topic:= or "
            "depth_topic:=; right_topic:=none is for one plain camera. The presets are icub, "
            "ergocub, realsense, zed, oak and usb_cam. With no driver, source:=/dev/video0 takes a "
            "webcam, and source:=sim a simulated teacher."
        )
        return (
            f"No frames: {' and '.join(causes)}. Images received: {', '.join(counts)}. "
            f"Image topics that exist: {', '.join(sorted(published)) or 'none'}. {advice}"
        )

    def _resolved(
        self, asked: CameraTopics, settings: CameraSettings
    ) -> tuple[CameraTopics, list[str]]:
        """Returns the images' and the camera_infos' full names."""
        images = tuple(map(self._resolve, asked.images))
        # camera_info follows a remapped image, unless it is remapped itself.
        pairs = zip(info_topics(asked.images, settings), info_topics(images, settings), strict=True)
        infos = [self._resolve(own if self._is_remapped(own) else beside) for own, beside in pairs]
        return CameraTopics(images, asked.has_depth), infos

    def _resolve(self, topic: str) -> str:
        try:
            validate_topic_name(topic)
            return self._node.resolve_topic_name(topic)
        except (NameValidationException, RuntimeError) as error:
            raise InputError(f"{topic!r} is not a valid topic name.") from error

    def _is_remapped(self, topic: str) -> bool:
        return self._resolve(topic) != self._node.resolve_topic_name(topic, only_expand=True)

    def _published_images(self) -> dict[str, type]:
        kinds = {IMAGE: Image, COMPRESSED_IMAGE: CompressedImage}
        return {
            topic: kinds[publisher.topic_type]
            for topic, types in self._node.get_topic_names_and_types()
            if kinds.keys() & set(types)
            and "/tracked/" not in topic
            and "/debug_image" not in topic
            for publisher in self._node.get_publishers_info_by_topic(topic)
            if publisher.topic_type in kinds
        }

    def _follow_publishers(self) -> None:
        self._polls += 1
        if self._pairs.hertz and self._polls % 4:  # while all is well, once a second is enough
            return
        published = self._published_images()
        index = first_published([topics for topics, _ in self._choices], published)
        if index is not None and not self._pairs.hertz:
            self._stream.topics, self._infos = self._choices[index]
        for side, image in enumerate(self._stream.topics.images):
            topic = best_transport(image, published) or image
            kind = published.get(
                topic, Image if topic == without_transport(topic) else CompressedImage
            )
            self._subscribe(f"image {side}", kind, topic, partial(self._on_image, side))
            on_info = partial(self._stream.add_info, side)
            self._subscribe(f"info {side}", CameraInfo, self._infos[side], on_info)

    def _subscribe(self, role: str, kind: type, topic: str, callback: Callable) -> None:
        """Subscribes with the strongest QoS that all publishers offer."""
        offers = [one.qos_profile for one in self._node.get_publishers_info_by_topic(topic)]
        reliable = all(offer.reliability == ReliabilityPolicy.RELIABLE for offer in offers)
        latched = {offer.durability for offer in offers} == {DurabilityPolicy.TRANSIENT_LOCAL}
        wanted = kind, topic, reliable, latched
        current, subscription = self._subscriptions.get(role, (None, None))
        if current == wanted or (current and current[1] == topic and not offers):
            return
        if subscription:
            self._node.destroy_subscription(subscription)
        qos = QoSProfile(
            depth=5,
            reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
            durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
        )
        self._subscriptions[role] = (
            wanted,
            self._node.create_subscription(kind, topic, callback, qos),
        )

    def _on_image(self, side: int, message: Any) -> None:
        self._rates[side].tick()
        for capture in self._stream.add_image(
            side, message, self._node.get_clock().now().nanoseconds
        ):
            self._pairs.tick()
            if self._detections:
                self._detections.add_frame(capture[0], partial(self._stream.decode, capture))
            else:
                self._submit(partial(self._stream.decode, capture))
