"""From a camera's messages to frames. The tracker node and bag replay both feed this."""

from typing import Any

import numpy as np

from icub_recognition.camera.calibration import Calibration, same_shape, size_of
from icub_recognition.camera.calibration_files import read_calibration
from icub_recognition.camera.encodings import decode_colour, decode_depth
from icub_recognition.camera.frame import Frame
from icub_recognition.camera.pairing import Pairer, StampedImage
from icub_recognition.camera.topics import CameraTopics, is_rectified
from icub_recognition.errors import InputError
from icub_recognition.settings import CameraSettings

Capture = tuple[StampedImage, ...]  # the images of one moment
# Shares of the image's width. An ergoCub aligns its depth, and says so by the frame's name, but it
# still sends the depth lens's camera_info.
_SAME_LENS, _SIMILAR_LENS = 0.005, 0.03


class CameraStream:
    """Pairing is cheap and decoding is not, so a live node pairs all and decodes the newest."""

    def __init__(self, topics: CameraTopics, settings: CameraSettings) -> None:
        self.topics, self.settings = topics, settings
        self.received = [0] * len(topics.images)
        self.pairer = Pairer()
        self._infos: list[dict[str, Any]] = [{}, {}]  # of each side, by frame; the newest last
        self._from_files: list[Calibration] = []
        if settings.calibration:
            self._from_files = read_calibration(settings.calibration, settings.fixed_eyes)

    def add_info(self, side: int, info: Any) -> None:
        """Two eyes may share one camera_info topic, so each frame keeps its own."""
        infos, frame_id = self._infos[side], info.header.frame_id
        others = [(name, one) for name, one in infos.items() if name != frame_id]
        self._infos[side] = dict([*others[-1:], (frame_id, info)])

    def add_image(self, side: int, message: Any, arrival: int) -> list[Capture]:
        self.received[side] += 1
        if len(self.topics.images) == 1:
            return [(StampedImage.of(message, arrival),)]
        return list(self.pairer.add(side, message, arrival))

    def why_unpaired(self) -> str:
        first, second = self.topics.images[0], self.topics.images[-1]
        return (
            f"The images of {first} ({self.received[0]}) and {second} ({self.received[-1]}) never "
            f"pair: their stamps are {abs(self.pairer.lag or 0):.3f} s apart, and must be within "
            "half a frame. Put the cameras on one clock."
        )

    def decode(self, capture: Capture) -> Frame:
        """Raises InputError if the frame cannot be used."""
        notes: list[str] = []
        image = self._pixels(capture, 0)
        calibration = self._calibration(capture, 0, image, notes)
        right = depth = right_calibration = None
        if self.topics.has_depth:
            depth = self._pixels(capture, 1)
            self._check_alignment(capture, image, depth, notes)
        elif len(capture) == 2:
            right = self._pixels(capture, 1)
            right_calibration = self._calibration(capture, 1, right, notes)
        frame_id = self.settings.optical_frame or capture[0].message.header.frame_id
        return Frame(
            capture[0].stamp, image, right, depth, calibration, right_calibration, frame_id,
            tuple(notes),
        )  # fmt: skip

    def _pixels(self, capture: Capture, side: int) -> np.ndarray:
        try:
            if side and self.topics.has_depth:
                return decode_depth(capture[side].message, self.settings.depth_scale)
            return decode_colour(capture[side].message)
        except InputError as error:
            raise InputError(f"{self.topics.images[side]}: {error}") from error

    def _declared_calibration(
        self, capture: Capture, side: int, image: np.ndarray, notes: list[str]
    ) -> Calibration | None:
        if side < len(self._from_files):
            return self._from_files[side]
        if not (infos := self._infos[side]):
            return None
        info = infos.get(capture[side].message.header.frame_id) or list(infos.values())[-1]
        topic = self.topics.images[side]
        try:
            return Calibration.from_info(info, size_of(image), is_rectified(topic))
        except ValueError as error:
            notes.append(f"The camera_info of {topic} is not used: {error}.")
            return None

    def _calibration(
        self, capture: Capture, side: int, image: np.ndarray, notes: list[str]
    ) -> Calibration | None:
        calibration = self._declared_calibration(capture, side, image, notes)
        topic = self.topics.images[side]
        if calibration is None:
            return None
        if not same_shape(calibration.size, size_of(image)):
            notes.append(
                f"The calibration of {topic} is for {_text(calibration.size)}, which cannot be "
                f"scaled to its {_text(size_of(image))} images, so it is not used."
            )
            return None
        calibration = calibration.resized(size_of(image))
        return calibration.rectified() if is_rectified(topic) else calibration

    def _check_alignment(
        self, capture: Capture, image: np.ndarray, depth: np.ndarray, notes: list[str]
    ) -> None:
        lenses = [
            self._declared_calibration(capture, *pair, []) for pair in enumerate((image, depth))
        ]
        frames = [shot.message.header.frame_id for shot in capture]
        cause = ""
        if not same_shape(size_of(image), size_of(depth)):
            cause = f"it is {_text(size_of(depth))}, and the colour {_text(size_of(image))}"
        elif all(frames) and frames[0] != frames[1]:
            in_other_frame = f"it is in the frame {frames[1]!r}, and the colour in {frames[0]!r}"
            if lenses[0] and lenses[1]:
                cause = "" if _same_lens(lenses[0], lenses[1], _SAME_LENS) else in_other_frame
            elif size_of(image) != size_of(depth):
                cause = in_other_frame
            else:
                notes.append(f"The depth is taken to be aligned, although {in_other_frame}.")
        elif lenses[0] and lenses[1] and not _same_lens(lenses[0], lenses[1], _SIMILAR_LENS):
            cause = "its camera_info describes another lens"
        if cause:
            raise InputError(
                f"{self.topics.images[1]} is not aligned to the colour image: {cause}. Use the "
                f"driver's aligned depth. {self.settings.camera_hint}".strip()
            )


def _same_lens(colour: Calibration, depth: Calibration, tolerance: float) -> bool:
    matrix = depth.resized(colour.size).matrix
    candidates = colour.matrix, colour.projection[:, :3]
    return any(np.allclose(matrix, one, atol=tolerance * colour.size[0]) for one in candidates)


def _text(size: tuple[int, int]) -> str:
    return f"{size[0]}×{size[1]}"
