"""A simulated robot that drives round a table, with its true poses and its TF."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from geometry_msgs.msg import TransformStamped, Vector3
from tf2_msgs.msg import TFMessage

from icub_recognition.camera.frame import Frame
from icub_recognition.nodes.common import geometry, messages
from icub_recognition.simulation import props
from icub_recognition.simulation.rendering import Face, turn
from icub_recognition.simulation.simulator import Head

# From the simulator's axes to the map's: x ahead, y to the left, and z up from the floor.
TO_MAP = np.array([[0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, props.FLOOR], [0, 0, 0, 1]])
_MIDDLE = np.array([0, props.TABLE_TOP, 0.75])  # of the table


class Standing(NamedTuple):
    name: str
    x: float  # to the right of the table's middle
    z: float = 0  # behind it
    yaw: float = 0
    stretched_to: tuple[float, float, float] | None = None  # width, height and depth

    @property
    def size(self) -> np.ndarray:
        return np.array(self.stretched_to or props.size_of_object(self.name))

    @property
    def centre(self) -> np.ndarray:
        """In the map."""
        return (TO_MAP @ [*self._place, 1])[:3]

    @property
    def _place(self) -> np.ndarray:
        return _MIDDLE + np.array([self.x, -self.size[1] / 2, self.z])

    def faces(self) -> list[Face]:
        stretch = np.diag(self.size / props.size_of_object(self.name))
        matrix = turn(yaw=self.yaw) @ stretch
        return [face.moved(matrix, self._place) for face in props.object_faces(self.name)]


def head_at(angle: float, pitch: float = -0.6, size: tuple[int, int] = (640, 480)) -> Head:
    """It faces the table's middle from 0.8 m, and is turned round it by the angle."""
    position = _MIDDLE - turn(pitch, angle) @ [0, 0, 0.8]
    return Head(size, angle, pitch, tuple(position), has_depth=True)


def pose_of(head: Head) -> np.ndarray:
    pose, eye = np.eye(4), head.eye(0)
    pose[:3, :3], pose[:3, 3] = eye.rotation, eye.position
    return TO_MAP @ pose


def frame_of(head: Head, objects: list[Standing], time: float = 0) -> Frame:
    faces = [props.table(), *(face for one in objects for face in one.faces())]
    return replace(head.frame(faces, time), pose=pose_of(head))


def transforms(camera: np.ndarray, stamp: int, frame_id: str) -> TFMessage:
    """base_link is on the floor below the camera, and has the map's axes."""
    base = np.eye(4)
    base[:2, 3] = camera[:2, 3]
    edges = ("map", "base_link", base), ("base_link", frame_id, np.linalg.inv(base) @ camera)
    message = TFMessage()
    for parent, child, pose in edges:
        one = TransformStamped(header=messages.to_header(stamp, parent), child_frame_id=child)
        one.transform.translation = messages.to_xyz(Vector3, pose[:3, 3])
        one.transform.rotation = geometry.to_pose(pose).orientation
        message.transforms.append(one)
    return message
