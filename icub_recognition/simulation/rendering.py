"""A small renderer of textured flat faces, with true depth. The world has x right, y down."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from icub_recognition.camera.calibration import Calibration
from icub_recognition.views import Box


@dataclass(frozen=True, eq=False)
class Face:
    texture: np.ndarray  # RGBA; seen from the front
    corner: np.ndarray  # of the texture's top left
    across: np.ndarray
    down: np.ndarray
    owner: int = 0  # the number of the object that it is part of

    def moved(self, rotation: np.ndarray, position: np.ndarray) -> "Face":
        corner, across, down = (rotation @ v for v in (self.corner, self.across, self.down))
        return Face(self.texture, corner + position, across, down, self.owner)


@dataclass(frozen=True, eq=False)
class Eye:
    lens: Calibration
    position: np.ndarray = field(default_factory=lambda: np.zeros(3))
    rotation: np.ndarray = field(default_factory=lambda: np.eye(3))  # from the eye to the world


@dataclass(eq=False)
class Picture:
    rgba: np.ndarray
    nearness: np.ndarray  # 1 / depth, and 0 where there is nothing
    owners: np.ndarray

    @property
    def image(self) -> np.ndarray:
        return cv2.cvtColor(self.rgba, cv2.COLOR_RGBA2RGB)

    @property
    def depth(self) -> np.ndarray:
        return 1 / np.where(self.nearness > 0, self.nearness, np.float32(np.inf))


def turn(pitch: float = 0, yaw: float = 0, roll: float = 0) -> np.ndarray:
    """In radians. An eye with a positive pitch looks up, and with a positive yaw to the right."""
    about_x, about_y, about_z = (cv2.Rodrigues(v)[0] for v in np.diag([pitch, yaw, roll]) * 1.0)
    return about_y @ about_x @ about_z


def render(faces: list[Face], eye: Eye, behind: Picture | None = None) -> Picture:
    shape = eye.lens.size[::-1]
    if behind is None:
        rgba = np.full((*shape, 4), 128, np.uint8)
        picture = Picture(rgba, np.zeros(shape, np.float32), np.zeros(shape, np.uint8))
    else:
        picture = Picture(behind.rgba.copy(), behind.nearness.copy(), behind.owners.copy())
    for face in faces:
        _paint(face.moved(eye.rotation.T, -eye.rotation.T @ eye.position), eye.lens, picture)
    return picture


def _paint(face: Face, lens: Calibration, picture: Picture) -> None:
    if np.cross(face.across, face.down) @ face.corner <= 1e-9:  # it faces away
        return
    to_pixels = lens.matrix @ np.c_[face.across, face.down, face.corner]
    corners = to_pixels @ [[0, 1, 0, 1], [0, 0, 1, 1], [1, 1, 1, 1]]
    window = Box.around(picture.rgba)
    if corners[2].min() > 0.01:
        outline = (corners[:2] / corners[2]).T.astype(np.float32)
        window = Box(*cv2.boundingRect(outline)).intersection(window)
    if not window.area:
        return
    to_face = np.linalg.inv(to_pixels) @ [[1, 0, window.x], [0, 1, window.y], [0, 0, 1]]
    height, width = face.texture.shape[:2]
    to_texture = np.diag([width - 1, height - 1, 1]) @ to_face
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    rgba = cv2.warpPerspective(face.texture, to_texture, window[2:], flags=flags)
    a, b, c = to_face[2].astype(np.float32)
    rows, columns = (np.arange(n, dtype=np.float32) for n in (window.height, window.width))
    nearness = (a * columns + c) + b * rows[:, None]
    seen = (rgba[..., 3] > 250) & (nearness > picture.nearness[window.slices])
    np.copyto(
        picture.rgba.view(np.uint32)[window.slices], rgba.view(np.uint32), where=seen[..., None]
    )
    np.copyto(picture.nearness[window.slices], nearness, where=seen)
    picture.owners[window.slices][seen] = face.owner
