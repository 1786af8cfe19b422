"""What real cameras send, each with the right behaviour. Replay and the live nodes both face these."""

import struct
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from icub_recognition.camera.calibration import Calibration, ray_grid
from icub_recognition.camera.frame import SECOND
from icub_recognition.nodes.common import messages
from icub_recognition.simulation.simulator import Head, showing
from support import RGBD, SMALL, STEREO, camera_messages, compressed, frame_of, raw

NAME = "red book"
DEPTH = {"depth_topic": "depth/image_raw"}


@dataclass(frozen=True)
class Situation:
    change: Callable  # takes the frame's index, the frame, and its messages to alter
    settings: dict = field(default_factory=dict)
    has_position: bool = True
    says: str = ""
    is_refused: bool = False

    def messages(self, index, stamp):
        frame = replace(
            frame_of(NAME, 0, RGBD if "depth_topic" in self.settings else STEREO), stamp=stamp
        )
        sent = camera_messages(frame)
        self.change(index, frame, sent)
        return sent


def true_position():
    truth = STEREO.see(showing(NAME, 0))
    return (ray_grid(STEREO.eye(0).lens) * truth.depth[..., None])[truth.owners > 0].mean(axis=0)


def like_an_icub(index, frame, sent):
    sent.update(camera_messages(frame_of(NAME, 0, Head(SMALL, vergence=0.09)), stamp=0))


def free_running(index, frame, sent):
    sent["right/image_raw"].header = messages.to_header(frame.stamp + SECOND // 50, "right")
    sent["left/camera_info"].header = messages.to_header(5, "camera")


def never_pairing(index, frame, sent):
    sent["right/image_raw"].header = messages.to_header(frame.stamp + 1000 * SECOND, "right")


def looping(index, frame, sent):
    sent.update(camera_messages(frame, stamp=SECOND + index % 4 * SECOND // 10))


def mixed_encodings(index, frame, sent):
    bgra = cv2.cvtColor(frame.image, cv2.COLOR_RGB2BGRA).astype(np.uint16) * 257
    sent["left/image_raw"] = raw(bgra, "bgra16", frame.stamp, padding=6, big_endian=True)
    sent["right/image_raw"] = raw(
        cv2.cvtColor(frame.right, cv2.COLOR_RGB2GRAY), "8UC1", frame.stamp
    )


def only_compressed(index, frame, sent):
    del sent["left/image_raw"], sent["depth/image_raw"]
    description = "rgb8; jpeg compressed bgr8"
    sent["left/image_raw/compressed"] = compressed(
        frame.image[..., ::-1], description, ".jpg", stamp=frame.stamp
    )
    inverse = np.round(10100 / frame.depth - 1009).astype(np.uint16)
    header = struct.pack("<iff", 0, 10100, -1009)
    sent["depth/image_raw/compressedDepth"] = compressed(
        inverse, "32FC1; compressedDepth png", prefix=header, stamp=frame.stamp
    )


def short_data(index, frame, sent):
    sent["left/image_raw"].data = sent["left/image_raw"].data[:1000]


def some_bad_frames(index, frame, sent):
    if index % 3 == 1:
        sent["right/image_raw"].encoding = "h264"


def corrupt_rows(index, frame, sent):
    image = frame.image.copy()
    image[[30, 31, 120, 200]] = np.random.default_rng(index).integers(0, 256, (4, 320, 3))
    sent["left/image_raw"] = raw(image, "rgb8", frame.stamp)


def invalid_depth(index, frame, sent):
    depth = cv2.resize(frame.depth, (160, 120), interpolation=cv2.INTER_NEAREST_EXACT)
    depth[:20, :30], depth[:20, 30:60], depth[100:, :40], depth[100:, 120:] = (
        np.nan,
        -np.inf,
        0,
        np.inf,
    )
    depth[::9, ::7] = np.nan
    sent["depth/image_raw"] = raw(depth, "32FC1", frame.stamp)


def integer_depth(encoding, unit):
    def change(index, frame, sent):
        sent["depth/image_raw"] = raw((frame.depth / unit).astype(np.uint16), encoding, frame.stamp)

    return change


def depth_as_jpeg(index, frame, sent):
    del sent["depth/image_raw"]
    grey = (frame.depth * 50).astype(np.uint8)
    sent["depth/image_raw/compressed"] = compressed(
        grey, "16UC1; jpeg compressed mono8", ".jpg", stamp=frame.stamp
    )


def unaligned_depth(index, frame, sent):
    sent["depth/image_raw"] = raw(
        cv2.resize(frame.depth, (424, 240)), "32FC1", frame.stamp, "depth"
    )


def other_lens(index, frame, sent):
    wider = Calibration.of(SMALL, [190, 0, 160, 0, 190, 120, 0, 0, 1])
    sent["depth/camera_info"] = messages.to_camera_info(wider, sent["depth/image_raw"].header)


def like_an_ergocub(index, frame, sent):
    """Its depth is aligned, but comes with the depth lens's own focal length."""
    lens = Calibration.of(
        SMALL, frame.calibration.matrix * [[1.024, 1, 1], [1, 1.024, 1], [1, 1, 1]]
    )
    sent["depth/camera_info"] = messages.to_camera_info(lens, sent["depth/image_raw"].header)


def zero_info(index, frame, sent):
    for side in ("left", "right"):
        sent[f"{side}/camera_info"] = type(sent[f"{side}/camera_info"])()


def fisheye(index, frame, sent):
    for side, image, lens in (
        ("left", frame.image, frame.calibration),
        ("right", frame.right, frame.right_calibration),
    ):
        bent = Calibration.of(SMALL, lens.k, [0.1, -0.03, 0, 0], p=lens.p, model="equidistant")
        pixels = (ray_grid(bent) @ lens.matrix.T)[..., :2].astype(np.float32)
        sent[f"{side}/image_raw"] = raw(
            cv2.remap(image, pixels, None, cv2.INTER_LINEAR), "rgb8", frame.stamp
        )
        sent[f"{side}/camera_info"] = messages.to_camera_info(
            bent, sent[f"{side}/image_raw"].header
        )


def shifted_principal_point(index, frame, sent):
    sent["right/image_raw"] = raw(np.roll(frame.right, 14, axis=1), "rgb8", frame.stamp)
    sent["right/camera_info"].k[2] += 14
    sent["right/camera_info"].p[2] += 14


def baseline_times(factor):
    def change(index, frame, sent):
        sent["right/camera_info"].p[3] *= factor

    return change


def swapped_eyes(index, frame, sent):
    # The camera called right is 68 mm to the left of the one called left.
    other = frame_of(NAME, 0, Head(SMALL, position=(-0.068, 0, 0))).image
    sent["right/image_raw"] = raw(other, "rgb8", frame.stamp)


def swapped_and_uncalibrated(index, frame, sent):
    swapped_eyes(index, frame, sent)
    zero_info(index, frame, sent)


def wrong_calibration(index, frame, sent):
    moved = frame_of(NAME, 0, Head(SMALL, vergence=0.09)).right
    sent["right/image_raw"] = raw(moved, "rgb8", frame.stamp)


def info_for_the_full_sensor(index, frame, sent):
    """The left is binned from a region of a larger sensor; the right is simply scaled."""
    header = sent["left/image_raw"].header
    info = sent["left/camera_info"] = messages.to_camera_info(
        frame.calibration.resized((640, 480)), header
    )
    info.width, info.height, info.binning_x, info.binning_y = 1280, 720, 2, 2
    info.roi = messages.to_roi(messages.Box(300, 100, 640, 480))
    info.k[[2, 5]] += 300, 100
    info.p[[2, 6]] += 300, 100
    sent["right/camera_info"] = messages.to_camera_info(
        frame.right_calibration.resized((1280, 960)), header
    )


def info_of_another_shape(index, frame, sent):
    sent["left/camera_info"].width = 424


SITUATIONS = {
    "like an iCub": Situation(like_an_icub, has_position=False, says="no baseline"),
    "free-running": Situation(free_running),
    "never pairing": Situation(never_pairing, says="never pair", is_refused=True),
    "looping": Situation(looping),
    "mixed encodings": Situation(mixed_encodings),
    "only compressed": Situation(only_compressed, DEPTH),
    "short data": Situation(short_data, says="too short", is_refused=True),
    "some bad frames": Situation(some_bad_frames, says="'h264'"),
    "corrupt rows": Situation(corrupt_rows),
    "invalid depth": Situation(invalid_depth, DEPTH),
    "mono16 depth": Situation(integer_depth("mono16", 0.001), DEPTH),
    "tenths of a mm": Situation(integer_depth("16UC1", 0.0001), DEPTH | {"depth_scale": 0.0001}),
    "depth as JPEG": Situation(depth_as_jpeg, DEPTH, says="8-bit", is_refused=True),
    "unaligned depth": Situation(unaligned_depth, DEPTH, says="not aligned", is_refused=True),
    "depth of another lens": Situation(other_lens, DEPTH, says="not aligned", is_refused=True),
    "like an ergoCub": Situation(like_an_ergocub, DEPTH),
    "zero info": Situation(zero_info, has_position=False, says="no positions"),
    "fisheye": Situation(fisheye),
    "principal points differ": Situation(shifted_principal_point),
    "zero baseline": Situation(baseline_times(0), has_position=False, says="no baseline"),
    "negative baseline": Situation(baseline_times(-1), says="wrong sign"),
    "swapped eyes": Situation(swapped_eyes, says="swapped"),
    "swapped and uncalibrated": Situation(swapped_and_uncalibrated, has_position=False, says="swapped"),
    "wrong calibration": Situation(wrong_calibration, has_position=False, says="does not fit"),
    "binning and ROI": Situation(info_for_the_full_sensor),
    "info of another shape": Situation(info_of_another_shape, has_position=False, says="cannot be scaled"),
}  # fmt: skip
