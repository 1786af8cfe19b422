"""Photos of one object, with masks from their alpha channel, a file beside them, or networks."""

import logging
import re
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageOps

from icub_recognition.errors import InputError, ModelError
from icub_recognition.labels import clean_label
from icub_recognition.settings import NetworkSettings
from icub_recognition.tracking.tools import Tools
from icub_recognition.tracking.vision.chosen import subject_mask
from icub_recognition.views import pictures_in, read_picture, read_rgb

_MASK_NAME = re.compile(r"(?P<photo>.+)[ _.-]mask", re.IGNORECASE)
_log = logging.getLogger(__name__)


class Photo(NamedTuple):
    file: Path
    mask_file: Path | None = None

    def image(self) -> np.ndarray:
        return read_rgb(self.file)

    def mask(self) -> np.ndarray | None:
        """Returns booleans, or None if nothing marks the object."""
        return _read_mask(self.mask_file) if self.mask_file else _read_alpha(self.file)

    def check(self) -> None:
        """Raises InputError if the photo or its mask cannot be used."""
        image, mask = self.image(), self.mask()
        if mask is not None and mask.shape != image.shape[:2]:
            raise InputError(f"The mask of {self.file} is not the size of the picture.")
        if mask is not None and not mask.any():
            raise InputError(f"The mask of {self.file} is empty.")


class Subjects:
    """Gives photos their own masks or, failing that, cuts their subjects out."""

    def __init__(self, settings: NetworkSettings | None) -> None:
        """With no settings, nothing is cut out."""
        self.unclear: list[Path] = []  # the photos in which no subject was found
        self._tools = settings and Tools(settings)

    def mask(self, photo: Photo) -> np.ndarray | None:
        if (mask := photo.mask()) is not None or not self._tools:
            return mask
        try:
            networks = self._tools.networks()
        except ModelError as error:
            _log.warning("The pictures are used whole, as nothing can be cut out. %s", error)
            self._tools = None
            return None
        image = photo.image()
        if (mask := subject_mask(networks, image)) is None:
            self.unclear.append(photo.file)
            return None
        return cv2.resize(mask, image.shape[1::-1], interpolation=cv2.INTER_LINEAR) > 127


def photos_by_label(folder: Path) -> list[tuple[str, list[Photo]]]:
    """Each subfolder with pictures is a label."""
    folders = [f for f in sorted(folder.iterdir()) if f.is_dir() and not f.name.startswith(".")]
    lessons = [(clean_label(f.name), photos) for f in folders if (photos := photos_in(f))]
    if not lessons:
        raise InputError(f"{folder} has no subfolders with pictures: FOLDER/mug/1.jpg.")
    return lessons


def photos_in(folder: Path) -> list[Photo]:
    """`1_mask.png` is the mask of `1.jpg`. Without such a photo beside it, it is a photo itself."""
    files = pictures_in(folder)
    stems = {file.with_suffix("") for file in files}
    masks = {
        file.with_name(match["photo"]): file
        for file in files
        if (match := _MASK_NAME.fullmatch(file.stem)) and file.with_name(match["photo"]) in stems
    }
    return [Photo(f, masks.get(f.with_suffix(""))) for f in files if f not in masks.values()]


def _read_mask(file: Path) -> np.ndarray:
    """The object is the brighter part, so 0 and 1, 0 and 255, and a JPEG's noise all work."""
    alpha = _read_alpha(file)
    values = read_picture(file, cv2.IMREAD_ANYDEPTH) if alpha is None else alpha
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
