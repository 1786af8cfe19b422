"""Files that the page sends, as base64."""

import base64
import re
import tempfile
import threading
from pathlib import Path

from icub_recognition.errors import InputError
from icub_recognition.files import MAX_SENT_MEGABYTES
from icub_recognition.labels import listed
from icub_recognition.settings import NetworkSettings
from icub_recognition.views import PackedView, View

MAX_PHOTOS = 50
_CUTTING = threading.Lock()  # each call loads networks of its own


def decoded(data: str) -> bytes:
    if len(content := base64.b64decode(data, validate=True)) > MAX_SENT_MEGABYTES * 10**6:
        raise InputError(f"An upload may have {MAX_SENT_MEGABYTES} MB at most.")
    return content


def views_of_photos(
    files: list[dict[str, str]], networks: NetworkSettings
) -> tuple[list[PackedView], list[str]]:
    """Cuts the subjects out, as `learn` does. Also returns notes for the user."""
    from icub_recognition.sources.photos import Subjects, with_masks

    if not 0 < len(files) <= MAX_PHOTOS:
        raise InputError(f"Send 1 to {MAX_PHOTOS} photos at a time, not {len(files)}.")
    with _CUTTING, tempfile.TemporaryDirectory() as folder:
        paths, subjects = [_save(Path(folder), **file) for file in files], Subjects(networks)
        try:
            photos = list({photo.digest(): photo for photo in with_masks(paths)}.values())
            views = [View.of(photo.image(), subjects.mask(photo)).pack() for photo in photos]
        except InputError as error:
            raise InputError(str(error).replace(f"{folder}/", "")) from error
    whole = [one.file.name for one, view in zip(photos, views, strict=True) if not view.mask_png]
    return views, [f"Nothing was cut out of {listed(whole)}."] if whole else []


def _save(folder: Path, name: str, data: str) -> Path:
    """The name is kept as far as that is safe, since it pairs a photo with its mask."""
    path = folder / (re.sub(r"[^\w. -]", "_", name)[-60:].lstrip(".") or "photo")
    if path.exists():
        path = path.with_name(f"{len(list(folder.iterdir()))} {path.name}")
    path.write_bytes(decoded(data))
    return path
