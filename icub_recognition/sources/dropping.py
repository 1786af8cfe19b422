"""Skips the frames that cannot be read."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from icub_recognition.camera.frame import Frame
from icub_recognition.errors import InputError

_log = logging.getLogger(__name__)


def readable_frames[T](entries: Iterable[T], read: Callable[[T], Frame]) -> Iterator[Frame]:
    """Logs each cause once. Raises InputError if none of the entries can be read."""
    causes: Counter[str] = Counter()
    any_read = False
    for number, entry in enumerate(entries):
        try:
            frame = read(entry)
        except InputError as error:
            causes[str(error)] += 1
            if causes[str(error)] == 1 and len(causes) <= 5:
                _log.warning("Dropped a frame. %s", error)
            continue
        any_read = True
        yield replace(frame, number=number)
    if causes and not any_read:
        raise InputError(f"No frame could be read. {causes.most_common(1)[0][0]}")
    if causes:
        _log.warning("Frames dropped in all: %d.", causes.total())
