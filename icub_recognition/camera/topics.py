"""Which topics make up a camera."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from icub_recognition.errors import InputError
from icub_recognition.settings import CameraSettings

IMAGE = "sensor_msgs/msg/Image"
COMPRESSED_IMAGE = "sensor_msgs/msg/CompressedImage"
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
_TRANSPORT = re.compile(r"/compressed(Depth)?$")


@dataclass(frozen=True)
class CameraTopics:
    images: tuple[str, ...]  # left or colour, then right or depth if there is one
    has_depth: bool = False

    @classmethod
    def from_settings(cls, settings: CameraSettings) -> "CameraTopics":
        second = settings.depth_topic or settings.right_topic
        if second.lower() in ("", "none"):
            return cls((settings.left_topic,))
        return cls((settings.left_topic, second), has_depth=bool(settings.depth_topic))


def without_transport(topic: str) -> str:
    return _TRANSPORT.sub("", topic)


def info_beside(image_topic: str) -> str:
    return re.sub(r"[^/]*$", "camera_info", without_transport(image_topic), count=1)


def info_topics(images: Sequence[str], settings: CameraSettings) -> list[str]:
    named = settings.left_info_topic, settings.right_info_topic
    return [info or info_beside(image) for image, info in zip(images, named, strict=False)]


def is_rectified(image_topic: str) -> bool:
    return bool(re.search(r"(?<![a-z])rect(ified)?(?![a-z])", image_topic.lower()))


def best_transport(topic: str, available: Collection[str]) -> str | None:
    """Returns the topic if it exists, or else a compressed form of it, or else None."""
    forms = topic, f"{topic}/compressedDepth", f"{topic}/compressed"
    if "depth" not in topic.lower():  # drivers also advertise compressedDepth for colour
        forms = forms[0], forms[2], forms[1]
    return next((form for form in forms if form in available), None)


def guess_camera(colour: Collection[str], depth: Collection[str]) -> CameraTopics:
    """Finds the camera among a recording's topics. Raises InputError unless there is exactly one."""

    def distinct(topics: Collection[str]) -> list[str]:
        bases = sorted({without_transport(topic) for topic in topics})
        return [form for base in bases if (form := best_transport(base, topics))]

    colours = [topic for topic in distinct(colour) if not re.search("debug|tracked/", topic)]
    depths = sorted(distinct(depth), key=lambda topic: not re.search("aligned|registered", topic))
    by_base = {without_transport(topic): topic for topic in colours}
    pairs = [
        (left, by_base[right])
        for base, left in by_base.items()
        if (right := base.replace("left", "right").replace("Left", "Right")) != base
        and right in by_base
    ]
    eyes = {topic for pair in pairs for topic in pair}
    plain = [t for t in colours if t not in eyes and not re.search(r"infra|/ir\b", t)]
    # Raw and rectified images count as one camera. The rectified ones sort last, and win.
    cameras = list({info_beside(topic): topic for topic in plain}.values())
    stereos = list({info_beside(pair[0]): pair for pair in pairs}.values())
    if len(cameras) == 1 and depths:
        return CameraTopics((cameras[0], depths[0]), has_depth=True)
    if len(stereos) == 1:
        return CameraTopics(stereos[0])
    if len(cameras or colours) == 1:
        return CameraTopics(((cameras or colours)[0],))
    raise InputError(
        "It has several cameras; choose with left_topic:= and right_topic:= or depth_topic:=."
        if colours
        else "It has no colour images."
    )
