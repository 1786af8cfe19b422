"""The services that read and change the memory.

Each name in MEMORY_SERVICES, the list that the server shares with its clients, is served by the
method of that name, on the memory's thread. A method fills in the response and returns its message.
If it raises an Error, `success` is false.
"""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from icub_recognition import msg
from icub_recognition.errors import Error, InputError
from icub_recognition.files import MAX_SENT_MEGABYTES
from icub_recognition.labels import counted
from icub_recognition.memory import changes, exchange, history
from icub_recognition.memory.store import KnownObject, LabelOrId
from icub_recognition.nodes.common import messages
from icub_recognition.nodes.common.base import LATCHED, BaseNode
from icub_recognition.nodes.common.service_clients import MEMORY_SERVICES
from icub_recognition.nodes.recognition.memory_thread import MemoryThread
from icub_recognition.recognition import Recognizer
from icub_recognition.teaching.lessons import Lesson, Lessons

_MOST_VIEWS_LISTED = 100
_MOST_CHANGES_LISTED = 1000
_TAKE_TIMEOUT = 3.0  # seconds without a new view, after which a take counts as abandoned


class MemoryServices:
    def __init__(self, node: BaseNode, recognizer: Recognizer, thread: MemoryThread) -> None:
        self._node, self._thread, self._recognizer = node, thread, recognizer
        self._store, self._change = recognizer.store, recognizer.change
        self._lessons = Lessons(recognizer)
        self._changes = node.create_publisher(msg.Change, "memory_changes", LATCHED)
        self._announced: list[history.Change] | None = None
        thread.submit(self._announce_change)
        for name, kind in MEMORY_SERVICES.items():
            node.serve(kind, name, self._callback(getattr(self, name)))

    def learn_views(self, request: Any, response: Any) -> str:
        lesson = Lesson(
            request.take_id,
            request.label,
            request.category,
            views=list(map(messages.from_packed, request.views)),
            frames=list(request.frames),
            recording=request.recording,
            object_id=request.object_id or None,
            is_correction=request.is_correction,
            followed_takes=request.followed_takes,
        )
        # The augmentations of earlier takes would delay the answer to this one.
        self._thread.pause_augmenting(0 if request.commit else _TAKE_TIMEOUT)
        if not request.commit:
            response.kept, response.sides = self._lessons.preview(lesson)
            return "Prepared."
        outcome = self._lessons.learn(lesson)
        response.change_id = outcome.change_id
        response.kept, response.object = outcome.kept, messages.to_known(outcome.learnt)
        response.resembles, response.doubtful_name = outcome.resembles, outcome.doubtful_name
        response.doubtful_views = list(outcome.doubtful_views)
        return outcome.message

    def list_objects(self, _: Any, response: Any) -> str:
        store, first_views = self._store, self._store.first_views()

        def listing(objects: list[KnownObject]) -> list[msg.KnownObject]:
            return [messages.to_known(known, first_views[known.id]) for known in objects]

        response.objects, response.forgotten = (
            listing(store.objects()),
            listing(store.objects(True)),
        )
        response.backgrounds = listing(store.backgrounds())
        response.forgotten_backgrounds = listing(store.backgrounds(forgotten=True))
        return ""

    def list_views(self, request: Any, response: Any) -> str:
        if not (view_ids := list(request.view_ids)):
            which = _which(request)
            known = self._store.get(which) or self._store.get(which, forgotten=True)
            view_ids = response.all_ids = self._store.view_ids(
                (known or self._store.find(which)).id
            )
        limit = min(request.limit or _MOST_VIEWS_LISTED, _MOST_VIEWS_LISTED)
        page = view_ids[request.offset : request.offset + limit]
        response.views = [messages.to_packed(self._store.view(view), view) for view in page]
        return ""

    def list_issues(self, _: Any, response: Any) -> str:
        response.issues = [
            msg.Issue(
                kind=kind,
                advice=advice,
                object_id=known.id,
                other_id=other.id if other else 0,
                view_id=view_id,
            )
            for kind, known, advice, other, view_id in self._recognizer.check()
        ]
        return ""

    def export_objects(self, request: Any, response: Any) -> str:
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "objects.zip")
            count = exchange.export_objects(self._store, file, request.labels)
            _check_size(file.stat().st_size)
            response.data = messages.to_bytes(file.read_bytes())
        return f"Exported {counted(count, 'view')}."

    def import_objects(self, request: Any, _: Any) -> str:
        _check_size(len(request.data))
        with tempfile.NamedTemporaryFile() as file:
            file.write(request.data)
            file.flush()
            try:
                return self._change(exchange.import_objects, Path(file.name)).summary()
            except InputError as error:
                raise InputError(str(error).replace(file.name, "this file")) from error

    def purge(self, *_: Any) -> str:
        kept = (f" Not erased: the recordings in {place}." for place in self._recognizer.purge())
        return "Erased all that was forgotten, deleted or undone." + "".join(kept)

    def list_takes(self, request: Any, response: Any) -> str:
        states = self._store.take_states(request.take_ids).items()
        response.takes = [msg.TakeState(take_id=take, **state._asdict()) for take, state in states]
        return ""

    def list_history(self, request: Any, response: Any) -> str:
        limit = min(request.limit or _MOST_CHANGES_LISTED, _MOST_CHANGES_LISTED)
        response.changes = list(map(messages.to_change, history.entries(self._store, limit)))
        if last := history.next_to_undo(self._store):
            response.last = messages.to_change(last)
        return ""

    def rename_object(self, request: Any, _: Any) -> str:
        return self._change(changes.rename, _which(request), request.new_label)

    def set_category(self, request: Any, _: Any) -> str:
        return self._change(changes.set_category, _which(request), request.category)

    def merge_objects(self, request: Any, _: Any) -> str:
        return self._change(changes.merge, _which(request), request.into_id or request.into_label)

    def move_views(self, request: Any, _: Any) -> str:
        return self._change(changes.move_views, list(request.view_ids), _which(request))

    def forget_object(self, request: Any, _: Any) -> str:
        if request.everything:
            return self._change(changes.forget_everything)
        return self._change(changes.forget, _which(request))

    def restore_object(self, request: Any, _: Any) -> str:
        return self._change(changes.restore, _which(request))

    def delete_views(self, request: Any, _: Any) -> str:
        if request.take_id:
            return self._change(changes.delete_take, request.take_id)
        return self._change(changes.delete_view, request.view_id)

    def undo(self, request: Any, _: Any) -> str:
        return self._change(changes.undo, request.change_id)

    def redo(self, request: Any, _: Any) -> str:
        return self._change(changes.redo, request.change_id)

    def _callback(self, serve: Callable[[Any, Any], str]) -> Callable:
        async def callback(request: Any, response: Any) -> Any:
            served = self._thread.submit(partial(serve, request, response))
            self._thread.submit(self._announce_change)
            try:
                response.message = await self._node.result_of(served)
                response.success = True
            except Error as error:
                response.message = str(error)
            return response

        return callback

    def _announce_change(self) -> None:
        newest = history.entries(self._store, limit=1)
        if newest != self._announced:
            self._announced = newest
            self._changes.publish(messages.to_change(newest[0]) if newest else msg.Change())


def _which(request: Any) -> LabelOrId:
    return request.object_id or request.label


def _check_size(size: int) -> None:
    if size > MAX_SENT_MEGABYTES * 10**6:
        raise InputError(
            f"The file is past the limit of {MAX_SENT_MEGABYTES} MB for a service. Use "
            "`icub-recognition objects export`, and `import` with the nodes stopped."
        )
