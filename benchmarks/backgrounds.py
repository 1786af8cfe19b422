"""ETH-80 objects laid over photographs: taught before one background, shown before others."""

import cv2
import numpy as np

from benchmarks import data
from benchmarks.common import remembering_features, row, share
from icub_recognition.recognition import Recognizer
from icub_recognition.views import read_rgb


def laid_over(view: data.EthView, photograph: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The picture, and a mask that is a little too large, as a tracker's is."""
    image, mask = read_rgb(view.path), view.mask()
    behind = cv2.resize(photograph, image.shape[1::-1], interpolation=cv2.INTER_AREA)
    return np.where(mask[..., None] > 0, image, behind), cv2.dilate(mask, np.ones((7, 7)))


@remembering_features()
def run() -> None:
    """Each object has a background of its own while it is taught, which invites learning that."""
    views = [view for view in data.eth_views() if view.rank <= 3]
    names = sorted({view.name for view in views})
    photographs = data.images(paths[0] for paths in data.cartons("test").values())
    row("", "named rightly before another background", "the old background alone is unknown")
    for use_masks in (True, False):
        with Recognizer() as recognizer:
            for name, photograph in zip(names, photographs, strict=False):
                shown = [laid_over(v, photograph) for v in views if v.name == name and v.is_level]
                images, masks = zip(*shown, strict=True)
                recognizer.learn(name, images, masks=masks if use_masks else None)
            right = []
            for view in [view for view in views if not view.is_level][::2]:
                image, mask = laid_over(view, photographs[names.index(view.name) + 7])
                right.append(
                    recognizer.recognize(image, mask if use_masks else None).label == view.name
                )
            unknown = [recognizer.recognize(p).label is None for p in photographs[: len(names)]]
        row("with masks" if use_masks else "without masks", share(right), share(unknown))
