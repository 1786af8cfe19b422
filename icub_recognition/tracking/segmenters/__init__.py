"""The ways to find objects in a frame. The setting `scene` chooses one.

To add one, write a `Segmenter` (see `interface.py`) in a file of this folder, and list it below.
Then add its name to the choices of `scene` in `settings.py` and `docs/settings.md`.
"""

from collections.abc import Callable

from icub_recognition.tracking.segmenters.anywhere import AnywhereSegmenter
from icub_recognition.tracking.segmenters.centre import CentreSegmenter
from icub_recognition.tracking.segmenters.held import HeldSegmenter
from icub_recognition.tracking.segmenters.interface import Segmenter
from icub_recognition.tracking.segmenters.table import TableSegmenter

SEGMENTERS: dict[str, Callable[[], Segmenter]] = {
    "held": HeldSegmenter,
    "table": TableSegmenter,
    "anywhere": AnywhereSegmenter,
    "centre": CentreSegmenter,
}
