"""Video files and webcams."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path

import cv2
import numpy as np

from icub_recognition.camera.frame import SECOND, Frame
from icub_recognition.errors import InputError
from icub_recognition.views import check_size


class Video:
    def __init__(self, path: Path) -> None:
        self._path = path
        capture = self._open()
        self.length = max(int(capture.get(cv2.CAP_PROP_FRAME_COUNT)), 0) or None
        size = capture.get(cv2.CAP_PROP_FRAME_WIDTH), capture.get(cv2.CAP_PROP_FRAME_HEIGHT)
        capture.release()
        check_size(*map(int, size))

    def frames(self) -> Iterator[Frame]:
        capture = self._open()
        rate = capture.get(cv2.CAP_PROP_FPS)
        period = SECOND / (rate if 0 < rate < 1000 else 30)
        stamp = round(SECOND - period)
        try:
            for index in count():
                found, image = capture.read()
                if not found:
                    return
                # A phone varies its rate. A webcam's clock and a bare stream's are of no use.
                own = SECOND + round(capture.get(cv2.CAP_PROP_POS_MSEC) * 1e6)
                stamp = own if own > stamp and self._path.is_file() else round(stamp + period)
                yield Frame(stamp, cv2.cvtColor(image, cv2.COLOR_BGR2RGB), number=index)
        finally:
            capture.release()

    def _open(self) -> cv2.VideoCapture:
        # An absolute path is never read as a URL.
        capture = cv2.VideoCapture(str(self._path.absolute()))
        if not capture.isOpened():
            raise InputError(f"{self._path} is neither a bag nor a video that OpenCV can open.")
        return capture


class VideoWriter:
    """Takes its size from the first picture."""

    def __init__(self, path: Path, rate: float) -> None:
        self._path, self._rate = path, rate
        self._writer: cv2.VideoWriter | None = None

    def write(self, image: np.ndarray) -> None:
        if self._writer is None:
            self._size = image.shape[1::-1]
            codec = cv2.VideoWriter.fourcc(*"mp4v")
            self._writer = cv2.VideoWriter(
                str(self._path.absolute()), codec, self._rate, self._size
            )
            if not self._writer.isOpened():
                raise InputError(
                    f"Cannot write the video {self._path}; is it FILE.mp4 in a folder?"
                )
        self._writer.write(cv2.cvtColor(cv2.resize(image, self._size), cv2.COLOR_RGB2BGR))

    def close(self) -> None:
        if self._writer is not None:
            self._writer.release()
