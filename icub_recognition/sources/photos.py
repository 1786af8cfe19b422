"""Photos of one object, with masks from their alpha channel, a file beside them, or networks."""

import hashlib
import logging
import os
import re
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import batched
from pathlib import Path
from threading import Lock
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageOps

from icub_recognition.errors import InputError, ModelError
from icub_recognition.exposure import brightened
from icub_recognition.labels import clean_label, counted, label_key, listed
from icub_recognition.settings import NetworkSettings
from icub_recognition.sources.listing import list_pictures, say_left_out
from icub_recognition.tracking.tools import Tools
from icub_recognition.tracking.vision.chosen import subject_mask
from icub_recognition.tracking.vision.networks import Networks
from icub_recognition.views import read_picture, read_rgb

# A word that marks a mask, or the photo that it belongs to, in a file's or a folder's name.
_MASK_WORD = re.compile(r"(?<![a-z])(?:mask|alpha|matte|seg|segmentation)s?(?![a-z])")
_PHOTO_WORD = re.compile(r"(?<![a-z])(?:image|img|photo|picture|rgb|colou?r)s?(?![a-z])")
# Subfolders with such names divide one object's photos, and are no objects themselves.
_PART = re.compile(
    r"(?:left|right|front|back|top|side|train|test|val|day|take|session|view|set|dcim)?[\W\d_]*"
)
_UNDER_TRANSPARENCY = 128  # grey
_AT_A_TIME = min(os.cpu_count() or 1, 4)  # each holds a whole photo in memory
_log = logging.getLogger(__name__)


class Photo(NamedTuple):
    file: Path
    mask_file: Path | None = None

    def image(self) -> np.ndarray:
        """What is transparent is not a part of the picture, whatever pixels lie under it."""
        image, opaque = read_rgb(self.file), _read_alpha(self.file)
        if opaque is None:
            return brightened(image)
        return np.where(opaque[..., None], image, np.uint8(_UNDER_TRANSPARENCY))

    def mask(self) -> np.ndarray | None:
        """Returns booleans, or None if nothing marks the object."""
        return _read_mask(self.mask_file) if self.mask_file else _read_alpha(self.file)

    def digest(self) -> bytes:
        """Identifies its pixels and its mask. Raises InputError if either cannot be used."""
        image, mask = self.image(), self.mask()
        if mask is not None and mask.shape != image.shape[:2]:
            raise InputError(f"The mask of {self.file} is not the size of the picture.")
        if mask is not None and not mask.any():
            raise InputError(f"The mask of {self.file} is empty.")
        return hashlib.sha1(image.tobytes() + (b"" if mask is None else mask.tobytes())).digest()


class Lesson(NamedTuple):
    label: str
    category: str
    photos: list[Photo]


class Subjects:
    """Gives photos their own masks or, failing that, cuts their subjects out."""

    def __init__(self, settings: NetworkSettings | None) -> None:
        """With no settings, nothing is cut out."""
        self.unclear: list[Path] = []  # the photos in which no subject was found
        self._tools, self._loading = settings and Tools(settings), Lock()

    def masks(self, photos: Iterable[Photo]) -> Iterator[np.ndarray | None]:
        """Cuts several out at a time, as each takes one core for a second."""
        with ThreadPoolExecutor(_AT_A_TIME) as pool:
            for batch in batched(photos, _AT_A_TIME):
                yield from pool.map(self.mask, batch)

    def mask(self, photo: Photo) -> np.ndarray | None:
        if (mask := photo.mask()) is not None or not (networks := self._networks()):
            return mask
        image = photo.image()
        if (mask := subject_mask(networks, image)) is None:
            self.unclear.append(photo.file)
            return None
        return cv2.resize(mask, image.shape[1::-1], interpolation=cv2.INTER_LINEAR) > 127

    def _networks(self) -> Networks | None:
        with self._loading:
            try:
                return self._tools.networks() if self._tools else None
            except ModelError as error:
                _log.warning("The pictures are used whole, as nothing can be cut out. %s", error)
                self._tools = None
                return None


def photos_by_label(folder: Path) -> list[Lesson]:
    """Reads FOLDER/LABEL/… and FOLDER/CATEGORY/LABEL/…. It names each file that it leaves out."""
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}.")
    by_folder: dict[str, list[Path]] = {}
    for file in list_pictures(folder):
        top, *rest = file.relative_to(folder).parts
        by_folder.setdefault(top if rest else "", []).append(file)
    loose = by_folder.pop("", [])
    lessons = [
        one for name, files in by_folder.items() for one in _lessons_in(folder / name, files)
    ]
    if not lessons:
        raise InputError(f"{folder} has no subfolders with pictures: FOLDER/mug/1.jpg.")
    say_left_out(loose, "in no object's folder")
    categories: dict[str, str] = {}
    for label, category, _ in lessons:
        if categories.setdefault(label_key(label), category) != category:
            raise InputError(
                f"{folder} has two folders called {label!r}. Give each object its own name."
            )
    return lessons


def check_photos(lessons: list[Lesson]) -> None:
    """Raises InputError if a photo cannot be used, or is the very same under two labels."""
    seen: dict[bytes, tuple[str, Path]] = {}
    for label, _, photos in lessons:
        for photo in photos:
            other_label, other = seen.setdefault(photo.digest(), (label_key(label), photo.file))
            if other_label != label_key(label):
                raise InputError(f"{photo.file} and {other} are the same picture, under two names.")


def with_masks(files: list[Path]) -> list[Photo]:
    """`1_mask.png` and `masks/1.png` are masks of `1.jpg`. Without that photo, they are photos."""

    def key(file: Path) -> tuple[Path, str]:
        folder = file.parent.parent if _is_named_for_its_role(file.parent) else file.parent
        stem = _PHOTO_WORD.sub("", _MASK_WORD.sub("", file.stem.lower()))
        return folder, re.sub(r"[\W_]+|jpe?g|png", " ", stem).strip()

    def is_mask(file: Path) -> bool:
        return bool(
            _MASK_WORD.search(file.stem.lower()) or _MASK_WORD.fullmatch(file.parent.name.lower())
        )

    keys = {key(file) for file in files if not is_mask(file)}
    masks = {key(file): file for file in files if is_mask(file) and key(file) in keys}
    used = set(masks.values())
    return [Photo(file, masks.get(key(file))) for file in files if file not in used]


def _is_named_for_its_role(folder: Path) -> bool:
    return any(word.fullmatch(folder.name.lower()) for word in (_MASK_WORD, _PHOTO_WORD))


def _lessons_in(folder: Path, files: list[Path]) -> list[Lesson]:
    name, groups = clean_label(folder.name), dict[Path, list[Path]]()
    for file in files:
        top, *rest = file.relative_to(folder).parts
        groups.setdefault(folder / top if rest else folder, []).append(file)
    named = [
        f
        for f in groups
        if f != folder and not (_PART.fullmatch(f.name.lower()) or _is_named_for_its_role(f))
    ]
    if not named:
        return [Lesson(name, "", with_masks(files))]
    names = listed([one.name for one in named])
    if len(named) < len(groups):
        raise InputError(
            f"{folder} holds pictures of its own, and also {names}, so it may be an object or a "
            "category. Keep each object's pictures in one folder."
        )
    _log.info("%s is taken as the category of %s: %s.", name, counted(len(named), "object"), names)
    return [Lesson(clean_label(one.name), name, with_masks(own)) for one, own in groups.items()]


def _read_mask(file: Path) -> np.ndarray:
    """The object is the brighter part, so 0 and 1, 0 and 255, and a JPEG's noise all work."""
    alpha = _read_alpha(file)
    values = read_picture(file, cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR) if alpha is None else alpha
    values = values.max(axis=2) if values.ndim == 3 else values  # a palette's colour may be dark
    return values > values.max() / 2


def _read_alpha(file: Path) -> np.ndarray | None:
    """Returns None for a picture that is opaque everywhere."""
    try:
        with Image.open(file) as picture:
            if not picture.has_transparency_data:
                return None
            opaque = np.asarray(ImageOps.exif_transpose(picture).convert("RGBA"))[..., 3] > 127
    except (OSError, Image.DecompressionBombError) as error:
        raise InputError(f"Cannot read {file}: {error}") from error
    return None if opaque.all() else opaque
