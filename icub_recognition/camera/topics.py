"""Which topics make up a camera."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from icub_recognition.camera.encodings import holds_depth
from icub_recognition.errors import InputError
from icub_recognition.settings import CameraSettings

IMAGE = "sensor_msgs/msg/Image"
COMPRESSED_IMAGE = "sensor_msgs/msg/CompressedImage"
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
_TRANSPORT = re.compile(r"/(compressed|compressedDepth|zstd|theora|ffmpeg|h264|foxglove)$")
# Pictures that are made from a camera's, or for a person to look at.
_DERIVED = re.compile(
    r"debug|tracked/|to_depth|annotated|overlay|visuali[sz]|colori[sz]ed|/mask|/preview"
)
_ALIGNED = re.compile(r"aligned|registered|to_rgb|to_color")


@dataclass(frozen=True)
class CameraTopics:
    images: tuple[str, ...]  # left or colour, then right or depth if there is one
    has_depth: bool = False

    @classmethod
    def from_settings(cls, settings: CameraSettings) -> list["CameraTopics"]:
        """A setting may list alternatives, as `A|B`, for the versions of a driver."""
        second = settings.depth_topic or settings.right_topic
        lefts, seconds = settings.left_topic.split("|"), second.split("|")
        if second.lower() in ("", "none"):
            return [cls((left,)) for left in lefts]
        pairs = zip_longest(lefts, seconds)
        has_depth = bool(settings.depth_topic)
        return [cls((a or lefts[-1], b or seconds[-1]), has_depth) for a, b in pairs]


def first_published(choices: Sequence[CameraTopics], available: Collection[str]) -> int | None:
    """Returns the index of the first alternative whose left image exists."""
    found = (n for n, one in enumerate(choices) if best_transport(one.images[0], available))
    return next(found, None)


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


def guess_camera(images: Mapping[str, Any]) -> CameraTopics:
    """Takes a message of each of a recording's topics. Raises InputError unless it has one camera."""
    bases = sorted({without_transport(topic) for topic in images})
    distinct = [form for base in bases if (form := best_transport(base, images))]
    depths = [topic for topic in distinct if holds_depth(images[topic], topic)]
    colours = [topic for topic in distinct if topic not in depths]
    colours = [topic for topic in colours if not _DERIVED.search(topic)] or colours
    colours.sort(key=lambda topic: not getattr(images[topic], "encoding", "").startswith("mono"))

    def alignment(depth: str, colour: str) -> tuple[bool, ...]:
        in_same_frame = images[depth].header.frame_id == images[colour].header.frame_id
        is_depth = not re.search(r"infra|/ir\b|confidence|disparity", depth)
        return is_depth, in_same_frame, bool(_ALIGNED.search(depth)), is_rectified(depth)

    by_base = {without_transport(topic): topic for topic in colours}
    pairs = [
        (left, by_base[right])
        for base, left in by_base.items()
        if (right := base.replace("left", "right").replace("Left", "Right")) != base
        and right in by_base
    ]
    eyes = {topic for pair in pairs for topic in pair}
    plain = [t for t in colours if t not in eyes and not re.search(r"infra|/ir\b", t)]
    # Raw and rectified images count as one camera. Colour, and then rectified, sorts last and wins.
    cameras = list({info_beside(topic): topic for topic in plain}.values())
    stereos = list({info_beside(pair[0]): pair for pair in pairs}.values())
    if len(cameras) == 1 and depths:
        depth = max(depths, key=lambda topic: alignment(topic, cameras[0]))
        return CameraTopics((cameras[0], depth), has_depth=True)
    if len(stereos) == 1:
        return CameraTopics(stereos[0])
    if len(cameras or colours) == 1:
        return CameraTopics(((cameras or colours)[0],))
    raise InputError(
        "It has several cameras; choose with left_topic:= and right_topic:= or depth_topic:=."
        if colours
        else "It has no colour images."
    )
