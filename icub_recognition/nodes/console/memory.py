"""The page's calls that read and change the memory."""

import base64
import time
from functools import partial
from typing import Any

from icub_recognition import msg
from icub_recognition.console.server import Call
from icub_recognition.console.uploads import decoded, views_of_photos
from icub_recognition.labels import clean_category, clean_label
from icub_recognition.nodes.common import messages
from icub_recognition.nodes.common.base import LATCHED, BaseNode
from icub_recognition.nodes.console.remote import Remote, checked
from icub_recognition.settings import NetworkSettings

_LONG = 600.0  # seconds, for calls that go through many views
_CHANGES = {  # the page's calls, and the services that they go to
    "rename": "rename_object",
    "category": "set_category",
    "merge": "merge_objects",
    "forget": "forget_object",
    "restore": "restore_object",
    "delete_view": "delete_views",
    "move_views": "move_views",
    "undo": "undo",
    "redo": "redo",
}


class Memory:
    def __init__(self, node: BaseNode, remote: Remote, networks: NetworkSettings) -> None:
        self._remote, self._call, self._networks = remote, remote.call, networks
        self._changed = 0.0
        node.create_subscription(msg.Change, "memory_changes", self._on_change, LATCHED)

    def calls(self) -> dict[str, Call]:
        return {
            "objects": self._objects,
            "places": self._places,
            "view_ids": self._view_ids,
            "views": self._views,
            "issues": self._issues,
            "export": lambda: bytes(self._call_long("export_objects").data),
            "upload_export": self._import,
            "upload_photos": self._learn_photos,
            **{call: partial(self._change, service) for call, service in _CHANGES.items()},
        }

    def state(self) -> dict[str, object]:
        return {"memory_version": self._changed}

    def _on_change(self, _: msg.Change) -> None:
        self._changed = time.time()

    def _objects(self, limit: int = 20) -> dict[str, Any]:
        """`limit` is that of the history."""
        known, history = (
            self._call("list_objects"),
            self._call("list_history", **checked(limit=limit)),
        )
        return {
            "objects": list(map(_to_json, known.objects)),
            "backgrounds": list(map(_to_json, known.backgrounds)),
            "forgotten": list(map(_to_json, [*known.forgotten, *known.forgotten_backgrounds])),
            "history": [messages.from_change(change)._asdict() for change in history.changes],
            "last_change": history.last.id,
        }

    def _places(self) -> dict[int, str]:
        found = reversed(self._call("find_object").objects)  # so that each object's first one stays
        return {
            one.object_id: f"{'in view' if one.in_view else 'last seen'} {one.place}"
            for one in found
            if one.in_view or one.place
        }

    def _view_ids(self, object_id: int) -> list[int]:
        return list(self._call("list_views", limit=1, **checked(object_id=object_id)).all_ids)

    def _views(self, view_ids: list[int]) -> list[dict[str, Any]]:
        return list(map(view_to_json, self._call("list_views", **checked(view_ids=view_ids)).views))

    def _issues(self) -> list[dict[str, Any]]:
        issues, fields = (
            self._call_long("list_issues").issues,
            msg.Issue.get_fields_and_field_types(),
        )
        return [{name: getattr(issue, name) for name in fields} for issue in issues]

    def _import(self, data: str) -> str:
        return self._call_long("import_objects", data=messages.to_bytes(decoded(data))).message

    def _learn_photos(self, label: str, category: str, files: list[dict[str, str]]) -> str:
        names = checked(label=clean_label(label), category=clean_category(category))
        views, notes = views_of_photos(files, self._networks)
        packed = list(map(messages.to_packed, views))
        answer = self._call_long("learn_views", views=packed, commit=True, **names)
        return " ".join([answer.message, *notes])

    def _change(self, service: str, /, **fields: Any) -> str:
        return self._call(service, **checked(**fields)).message

    def _call_long(self, service: str, /, **fields: Any) -> Any:
        is_there = self._remote.services.is_ready(service)
        return self._call(service, _LONG if is_there else 2, **fields)


def view_to_json(view: msg.PackedView) -> dict[str, Any]:
    jpeg, mask = (base64.b64encode(data).decode() for data in (view.jpeg, view.mask_png))
    return {"id": view.id, "jpeg": jpeg, "mask": mask}


def _to_json(message: msg.KnownObject) -> dict[str, Any]:
    known = messages.from_known(message)
    return known._asdict() | {"name": known.name, "cover": message.first_view}
