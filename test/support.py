"""Scenes, messages and bags that several tests use."""

import json
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from rclpy.serialization import serialize_message
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore
from sensor_msgs.msg import CompressedImage, Image

from icub_recognition.nodes.common import messages
from icub_recognition.pipeline import Tracker
from icub_recognition.simulation.simulator import Head, showing
from icub_recognition.views import Box

FIXTURES = Path(__file__).parent / "fixtures"
SMALL = (320, 240)
STEREO, RGBD = Head(SMALL), Head(SMALL, has_depth=True)


@cache
def frame_of(name, index=0, head=STEREO):
    """Ten frames a second, in a loop of six seconds."""
    return head.frame(showing(name, index % 60 / 10), index / 10)


def true_box(name, index=0, head=STEREO):
    return Box(*cv2.boundingRect(head.see(showing(name, index % 60 / 10)).owners))


@cache
def view_of(name, index):
    return Tracker().process(frame_of(name, index, RGBD)).objects[0].view


def pictures(name, indices):
    """The images and the masks."""
    views = [view_of(name, index) for index in indices]
    return [view.image for view in views], [view.mask for view in views]


def teach(recognizer, name, indices=range(0, 60, 15), label=None, category=None):
    images, masks = pictures(name, indices)
    recognizer.learn(label or name, images, category, masks)


def recognize(recognizer, name, index=7):
    return recognizer.recognize(view_of(name, index).image, view_of(name, index).mask)


def raw(pixels, encoding, stamp=1, frame_id="camera", padding=0, big_endian=False, height=None):
    rows = pixels.astype(pixels.dtype.newbyteorder(">" if big_endian else "<"))
    rows = np.pad(rows.reshape(len(rows), -1).view(np.uint8), ((0, 0), (0, padding)))
    return Image(
        header=messages.to_header(stamp, frame_id), encoding=encoding, is_bigendian=int(big_endian),
        height=height or len(rows), width=pixels.shape[1], step=rows.shape[1],
        data=messages.to_bytes(rows.tobytes()),
    )  # fmt: skip


def compressed(pixels, description, suffix=".png", prefix=b"", stamp=1):
    data = messages.to_bytes(prefix + cv2.imencode(suffix, pixels)[1].tobytes())
    return CompressedImage(
        header=messages.to_header(stamp, "camera"), format=description, data=data
    )


def camera_messages(frame, stamp=None):
    """Each topic's message, as a well-behaved camera would send them."""
    header = messages.to_header(frame.stamp if stamp is None else stamp, "camera")
    sent = {}
    for side, image, lens in (
        ("left", frame.image, frame.calibration),
        ("right", frame.right, frame.right_calibration),
        ("depth", frame.depth, None),
    ):
        if lens:
            sent[f"{side}/camera_info"] = messages.to_camera_info(lens, header)
        if image is not None:
            sent[f"{side}/image_raw"] = messages.to_image(image, header)
    return sent


def write_bag(path, moments, storage="MCAP", compression=None):
    """`moments` yields the time of recording, and a dictionary of topics and messages."""
    store, connections = get_typestore(Stores.ROS2_JAZZY), {}
    writer = Writer(path, version=9, storage_plugin=StoragePlugin[storage])
    if compression:
        writer.set_compression(*compression)
    with writer:
        for time, sent in moments:
            for topic, message in sent.items():
                if topic not in connections:
                    kind = (
                        f"{type(message).__module__.partition('.')[0]}/msg/{type(message).__name__}"
                    )
                    known = {"typestore": store} if kind in store.types else _undefined(kind)
                    connections[topic] = writer.add_connection(f"/{topic}", kind, **known)
                writer.write(connections[topic], time, serialize_message(message))
    return path


def _undefined(kind):
    return {"msgdef": "", "rihs01": "RIHS01_" + "0" * 64}


def read_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]
