"""The recognition node's services. They run in turn on one thread, which learns when it is idle."""

import queue
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.task import Future

from icub_recognition import msg, srv
from icub_recognition.errors import Error, InputError
from icub_recognition.labels import label_key
from icub_recognition.nodes import messages
from icub_recognition.nodes.base import BaseNode
from icub_recognition.nodes.workers import start_thread
from icub_recognition.recognition import Recognizer

_MOST_VIEWS_LISTED = 100
_MOST_VIEWS_SENT = 1000
_BETWEEN_VIEWS = 3.0  # seconds of silence, after which a take is not waited for


class MemoryServices:
    def __init__(self, node: BaseNode, recognizer: Recognizer) -> None:
        self.problem = ""
        self._node, self._recognizer = node, recognizer
        self._take_until = 0.0  # earlier takes' variants wait, or they would delay its commit
        self._jobs: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        for kind, name, handle in (
            (srv.LearnViews, "learn_views", self._learn),
            (srv.ListObjects, "list_objects", self._list),
            (srv.ListViews, "list_views", self._list_views),
            (srv.ForgetObject, "forget_object", self._forget),
            (srv.RestoreObject, "restore_object", self._restore),
            (srv.RenameObject, "rename_object", self._rename),
            (srv.DeleteViews, "delete_views", self._delete),
        ):
            node.create_service(kind, name, self._queued(handle), callback_group=node.concurrent)
        self._thread = start_thread(self._work)

    def close(self) -> None:
        self._jobs.put(None)
        self._thread.join()

    def _queued(self, handle: Callable[[Any, Any], str]) -> Callable:
        async def callback(request: Any, response: Any) -> Any:
            done = Future(executor=self._node.executor)
            self._jobs.put(partial(self._answer, handle, request, response, done))
            return await done

        return callback

    def _answer(self, handle: Callable, request: Any, response: Any, done: Future) -> None:
        try:
            success, message = True, handle(request, response)
        except Error as error:
            success, message = False, str(error)
        if hasattr(response, "success"):
            response.success, response.message = success, message
        self._node.resolve(done, response)

    def _work(self) -> None:
        while True:
            pause = self._take_until - time.monotonic()
            if pause <= 0:
                self._learn_variants()
            try:
                job = self._jobs.get(timeout=pause if pause > 0 else None)
            except queue.Empty:
                continue
            if job is None:
                return
            job()

    def _learn_variants(self) -> None:
        try:
            while self._jobs.empty() and self._recognizer.learn_some_variants():
                self.problem = ""
        except Error as error:
            self.problem = str(error)
            self._node.warn_once(self.problem)

    def _learn(self, request: Any, response: Any) -> str:
        if len(request.views) > _MOST_VIEWS_SENT:
            raise InputError(f"A take may have {_MOST_VIEWS_SENT} views at most.")
        views = [messages.from_packed(view) for view in request.views]
        self._take_until = 0 if request.commit else time.monotonic() + _BETWEEN_VIEWS
        if not request.commit:
            self._recognizer.prepare(views)
            return "Prepared."
        known = set(map(label_key, self._recognizer.labels))
        if views and request.label and label_key(request.label) not in known:
            response.resembles = self._recognizer.resembles(views).label or ""
        self._recognizer.commit(
            request.take_id, request.label, request.category, views, request.recording
        )
        return "Learnt."

    def _list(self, _: Any, response: Any) -> str:
        response.objects, response.forgotten = (
            [
                msg.KnownObject(label=known.label, category=known.category, views=known.views)
                for known in self._recognizer.store.objects(forgotten)
            ]
            for forgotten in (False, True)
        )
        return ""

    def _list_views(self, request: Any, response: Any) -> str:
        store = self._recognizer.store
        limit = min(request.limit or _MOST_VIEWS_LISTED, _MOST_VIEWS_LISTED)
        ids = store.view_ids(request.label)[request.offset :][:limit]
        response.views = [messages.to_packed(store.view(view), view) for view in ids]
        return ""

    def _forget(self, request: Any, _: Any) -> str:
        self._recognizer.forget(request.label)
        return f"Forgot {request.label!r}. restore_object brings it back."

    def _restore(self, request: Any, _: Any) -> str:
        self._recognizer.restore(request.label)
        return f"Restored {request.label!r}."

    def _rename(self, request: Any, _: Any) -> str:
        self._recognizer.rename(request.label, request.new_label)
        return f"Renamed {request.label!r} to {request.new_label!r}."

    def _delete(self, request: Any, _: Any) -> str:
        with self._recognizer.changing() as store:
            if request.take_id:
                store.delete_take(request.take_id)
            else:
                store.delete_view(request.view_id)
        return "Deleted."
