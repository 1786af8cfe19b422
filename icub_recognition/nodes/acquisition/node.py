"""The acquisition node: runs takes, when asked by a service, an action or the dialogue."""

import time

from icub_recognition import msg
from icub_recognition.nodes.acquisition.conversation import Conversation
from icub_recognition.nodes.acquisition.recorder import Recorder
from icub_recognition.nodes.acquisition.take_runner import TakeRunner
from icub_recognition.nodes.acquisition.teach_server import TeachServer
from icub_recognition.nodes.common import messages
from icub_recognition.nodes.common.base import OK, WARN, BaseNode, Status
from icub_recognition.nodes.common.cameras import camera_of
from icub_recognition.nodes.common.service_clients import ServiceClients
from icub_recognition.settings import AcquisitionSettings
from icub_recognition.teaching.takes import VIEW_INTERVAL

_SERVICES_USED = (
    "learn_views", "list_objects", "list_takes", "list_history", "move_views", "forget_object",
    "restore_object", "undo", "redo", "rename_object", "set_category", "merge_objects",
    "find_object",
)  # fmt: skip


class AcquisitionNode(BaseNode):
    def __init__(self) -> None:
        super().__init__("acquisition")
        folder = self.settings(AcquisitionSettings).recordings
        self._recorder = Recorder(self, folder) if folder else None
        self._read: dict[str, float] = {}  # when a message of each camera was last read
        self._memory = ServiceClients(self, _SERVICES_USED)
        self._runner = TakeRunner(self, self._memory, self._recorder)
        self._conversation = Conversation(self, self._runner, self._memory)
        self._server = TeachServer(self, self._runner, self._conversation.say)
        self.create_subscription(msg.TrackedObjects, "tracked_objects", self._on_objects, 10)

    def close(self) -> None:
        self._server.close()
        if self._recorder:
            self._recorder.close()

    def status(self) -> Status:
        if not self._memory.is_ready("learn_views"):
            return WARN, "The recognition node is not ready, so nothing can be learnt.", {}
        take = self._runner.take
        return OK, f"Learning {take.request.label!r}." if take else "Running.", {}

    def _on_objects(self, message: msg.TrackedObjects) -> None:
        now, camera = time.monotonic(), camera_of(message)
        if not self._runner.take and now - self._read.get(camera, 0) < VIEW_INTERVAL:
            return  # a correction would not use this frame
        if (objects := messages.read_objects(message, self.warn_once)) is not None:
            self._read = {name: at for name, at in self._read.items() if now - at < 1} | {
                camera: now
            }
            self._runner.offer(message, objects, now)
