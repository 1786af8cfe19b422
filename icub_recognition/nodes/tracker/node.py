"""The tracker node: from camera topics to tracked_objects."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from geometry_msgs.msg import Point, PointStamped
from sensor_msgs.msg import CameraInfo, Image, PointCloud2, PointField
from std_msgs.msg import Bool, Header, UInt64
from std_srvs.srv import SetBool

from icub_recognition.camera.calibration import size_of
from icub_recognition.camera.frame import Frame
from icub_recognition.errors import InputError
from icub_recognition.msg import SupportPlane, TrackedObjects
from icub_recognition.nodes.common import geometry, messages
from icub_recognition.nodes.common.base import ERROR, OK, WARN, BaseNode, Status
from icub_recognition.nodes.common.workers import NewestOnly, run_in_background, work_figures
from icub_recognition.nodes.graph import checked_name
from icub_recognition.nodes.tracker.camera_input import CameraInput
from icub_recognition.nodes.tracker.remote_search import RemoteSearch
from icub_recognition.nodes.tracker.source_input import SourceInput
from icub_recognition.pipeline import Tracker
from icub_recognition.settings import (
    CameraSettings,
    NetworkSettings,
    SourceSettings,
    TrackerSettings,
)
from icub_recognition.srv import ChooseObject
from icub_recognition.tracking.detector import Sighting
from icub_recognition.tracking.tools import Tools
from icub_recognition.views import Box, TrackedObject

_ON_DEMAND = {
    "gaze_target": PointStamped,
    "gaze_pixel/left": PointStamped,
    "gaze_pixel/right": PointStamped,
    "object_points": PointCloud2,
    "support_plane": SupportPlane,
    **{f"tracked/{side}/image": Image for side in ("left", "right", "depth")},
    **{f"tracked/{side}/camera_info": CameraInfo for side in ("left", "right", "depth")},
}
_CHOICE_TIMEOUT = 90.0  # seconds; the first choice also downloads and converts a network
_POINT = np.dtype([("x", "<f4"), ("y", "<f4"), ("z", "<f4"), ("object", "<u4")])


class TrackerNode(BaseNode):
    def __init__(self) -> None:
        super().__init__("tracker")
        tools = Tools(self.settings(NetworkSettings), RemoteSearch(self), run_in_background)
        # Ids count on from the time in microseconds, so no other tracker or restart repeats one.
        self._tracker = Tracker(
            self.settings(TrackerSettings), tools, first_id=time.time_ns() // 1000
        )
        self._is_enabled = True
        self._notes: tuple[str, ...] = ()
        self._dropped, self._why_dropped = 0, ""
        self._object_count = 0
        self._last_problem = ""
        camera_name = checked_name(self.settings(CameraSettings).camera_name)
        prefix = f"{camera_name}/" if camera_name else ""
        self._objects = self.create_publisher(TrackedObjects, "tracked_objects", 10)
        self._on_demand = {
            name: self.create_publisher(kind, prefix + name, 5) for name, kind in _ON_DEMAND.items()
        }
        self.serve(ChooseObject, f"{prefix}choose_object", self._on_choose)
        # Whichever tracker gets a call of `enable` tells the others.
        self.serve(SetBool, "enable", self._on_enable)
        self._enabled = self.create_publisher(Bool, "tracker/enabled", 10)
        self.create_subscription(Bool, "tracker/enabled", self._on_enabled, 10)
        self.create_subscription(UInt64, "tracker/search", self._on_search, 10)
        self._camera = ""
        self._worker = NewestOnly(self._process)
        source = self.settings(SourceSettings).source
        self._input = (
            SourceInput(self, source, self._submit) if source else CameraInput(self, self._submit)
        )
        self._camera = camera_name or self._input.name

    def reconfigure(self) -> None:
        self._input.configure(self.settings(CameraSettings))
        self._tracker.detector.configure(self.settings(TrackerSettings))

    def close(self) -> None:
        self._input.close()
        self._worker.close()

    def status(self) -> Status:
        figures = {"camera": self._camera, **self._input.figures(), **work_figures([self._worker])}
        figures |= {"dropped frames": self._dropped, "objects": self._object_count}
        if not self._is_enabled:
            return WARN, "Paused. Call `enable` with data: true to go on.", figures
        problem = self._input.problem()
        kind_of_problem = "".join(letter for letter in problem if not letter.isdigit())
        if kind_of_problem != self._last_problem:
            self._last_problem = kind_of_problem
            if problem:
                self.get_logger().warning(problem)
            else:
                self.get_logger().info("Frames are coming in.")
        if problem or self._why_dropped:
            return ERROR, problem or self._why_dropped, figures
        return WARN if self._notes else OK, " ".join(self._notes) or "Running.", figures

    def _on_enabled(self, message: Bool) -> None:
        self._is_enabled = message.data

    def _on_search(self, message: UInt64) -> None:
        self._tracker.detector.lookout.wanted = message.data

    async def _on_enable(self, request: SetBool.Request, response: Any) -> SetBool.Response:
        self._is_enabled = request.data
        self._enabled.publish(Bool(data=request.data))
        response.success, response.message = True, "Running." if request.data else "Paused."
        return response

    async def _on_choose(self, request: ChooseObject.Request, response: Any) -> Any:
        if not self._is_enabled or not self._worker.done.hertz:
            response.message = "The tracker gets no frames (see `icub-recognition doctor`)."
            return response
        choice = self._tracker.detector.choice.request(Box.from_roi(request.roi))
        await self.wait(choice, _CHOICE_TIMEOUT)
        if choice.cancel():
            response.message = "The tracker could not cut the object out in time."
        elif error := choice.exception():
            response.message = str(error)
        else:
            response.success, response.message, response.track_id = True, "Chosen.", choice.result()
        return response

    def _submit(self, decode: Callable[[], Frame]) -> None:
        if self._is_enabled:
            self._worker.submit(decode)

    def _process(self, decode: Callable[[], Frame]) -> None:
        try:
            frame = decode()
        except InputError as error:
            self._dropped, self._why_dropped = self._dropped + 1, f"Frames are dropped. {error}"
            self.warn_once(self._why_dropped)
            return
        sighting = self._tracker.process(frame)
        self._notes, self._why_dropped = sighting.notes, ""
        self._object_count = len(sighting.objects)
        for note in sighting.notes:
            self.warn_once(note)
        header = messages.to_header(frame.stamp, frame.frame_id)
        objects = [messages.to_tracked(tracked, header) for tracked in sighting.objects]
        message = TrackedObjects(header=header, objects=objects, camera=self._camera)
        message.support = geometry.to_support(sighting.surface, header)
        message.search, message.search_problem = sighting.search
        if sighting.sketch:
            message.depth = messages.to_image(sighting.sketch.depth, header)
            message.depth_info = messages.to_camera_info(sighting.sketch.lens, header)
        self._objects.publish(message)
        self._publish_on_demand(frame, sighting, header)

    def _publish_on_demand(self, frame: Frame, sighting: Sighting, header: Header) -> None:
        def offer(topic: str, value: Any, convert: Callable[[Any, Header], object]) -> None:
            if value is not None and self._on_demand[topic].get_subscription_count():
                self._on_demand[topic].publish(convert(value, header))

        if gaze := sighting.gaze:
            offer("gaze_target", gaze.point, _to_point)
            offer("gaze_pixel/left", gaze.left_pixel, _to_point)
            offer("gaze_pixel/right", gaze.right_pixel, _to_point)
        offer("support_plane", sighting, lambda one, _: geometry.to_support(one.surface, header))
        offer("object_points", sighting.objects, _to_cloud)
        depth_lens = None
        if frame.calibration and frame.depth is not None:
            depth_lens = frame.calibration.resized(size_of(frame.depth))
        for side, image, lens in (
            ("left", frame.image, frame.calibration),
            ("right", frame.right, frame.right_calibration),
            ("depth", frame.depth, depth_lens),
        ):
            offer(f"tracked/{side}/camera_info", lens, messages.to_camera_info)
            offer(f"tracked/{side}/image", image, messages.to_image)


def _to_point(values: np.ndarray, header: Header) -> PointStamped:
    return PointStamped(header=header, point=messages.to_xyz(Point, values))


def _to_cloud(objects: list[TrackedObject], header: Header) -> PointCloud2:
    """The field `object` is each point's index in the frame's tracked_objects."""
    parts = [np.zeros(0, _POINT)]
    for index, tracked in enumerate(objects):
        if tracked.points is not None:
            parts.append(
                np.rec.fromarrays([*tracked.points.T, np.full(len(tracked.points), index)], _POINT)
            )
    points = np.concatenate(parts)
    kinds = {
        "x": PointField.FLOAT32,
        "y": PointField.FLOAT32,
        "z": PointField.FLOAT32,
        "object": PointField.UINT32,
    }
    fields = [
        PointField(name=n, offset=4 * i, datatype=k, count=1)
        for i, (n, k) in enumerate(kinds.items())
    ]
    return PointCloud2(
        header=header, height=1, width=len(points), fields=fields, point_step=_POINT.itemsize,
        row_step=points.nbytes, is_dense=True, data=messages.to_bytes(points.tobytes()),
    )  # fmt: skip
