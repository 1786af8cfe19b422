"""What the simulator shows: a room, a teacher and some objects, all drawn from seeds."""

from functools import cache
from itertools import pairwise

import cv2
import numpy as np

from icub_recognition.simulation.rendering import Face

Colour = tuple[int, int, int]
# Width, height and depth in metres, sides (4 is a box), pattern, ground colour, ink.
_OBJECTS: dict[str, tuple[tuple[float, float, float], int, str, Colour, Colour]] = {
    "juice box": ((0.11, 0.19, 0.08), 4, "dots", (245, 150, 25), (30, 120, 40)),
    "blue can": ((0.11, 0.16, 0.11), 14, "stripes", (25, 70, 190), (235, 240, 250)),
    "red book": ((0.16, 0.21, 0.04), 4, "text", (170, 25, 35), (250, 225, 150)),
    "toy block": ((0.13, 0.13, 0.13), 4, "checks", (40, 170, 90), (20, 20, 25)),
    "tea tin": ((0.14, 0.11, 0.14), 6, "rings", (110, 50, 150), (250, 190, 220)),
}
OBJECT_NAMES = tuple(_OBJECTS)
TABLE_TOP, FLOOR = 0.45, 1.2  # below the eyes
_PIXELS_PER_METRE = 900
_SKIN, _SHIRT = (205, 160, 130), (70, 90, 100)


def size_of_object(name: str) -> tuple[float, float, float]:
    return _OBJECTS[name][0]


@cache
def object_faces(name: str, variant: int = 0) -> list[Face]:
    """Centred on the origin, and owned by the object's place in OBJECT_NAMES, from 1.

    Another variant is another object of the same kind, in other colours.
    """
    (width, height, depth), sides, pattern, ground, ink = _OBJECTS[name]
    if variant:
        colours = np.random.default_rng([variant, sides]).integers(0, 256, (2, 3)).tolist()
        ground, ink = ((red, green, blue) for red, green, blue in colours)
    owner = OBJECT_NAMES.index(name) + 1
    angles = (np.arange(sides + 1) - 0.5) * 2 * np.pi / sides
    ring = np.c_[np.sin(angles), -np.cos(angles)]
    ring *= np.array([width, depth]) / 2 / np.abs(ring).max(axis=0)
    edges = np.r_[0, np.cumsum(np.linalg.norm(np.diff(ring, axis=0), axis=1))] * _PIXELS_PER_METRE
    wrap = _print(pattern, name, (int(edges[-1]), int(height * _PIXELS_PER_METRE)), ground, ink)
    faces = [
        _face(wrap[:, int(start) : int(end)].copy(), (a[0], -height / 2, a[1]),
              (b[0] - a[0], 0, b[1] - a[1]), (0, height, 0), owner)
        for (a, b), (start, end) in zip(pairwise(ring), pairwise(edges), strict=True)
    ]  # fmt: skip
    lid = _print(pattern, "", (120, 120), ground, ink)
    outline = np.round((ring / [width, depth] + 0.5) * 119).astype(np.int32)
    lid[..., 3] = cv2.fillPoly(np.zeros((120, 120), np.uint8), [outline], 255)
    for side in (-1, 1):
        corner = -width / 2, side * height / 2, -side * depth / 2
        faces.append(_face(lid, corner, (width, 0, 0), (0, 0, side * depth), owner))
    return faces


@cache
def room() -> list[Face]:
    random = np.random.default_rng(1)
    wall = _mottled((1280, 640), (205, 200, 190), seed=2)
    for shelf in range(150, 520, 62):
        x = 0
        while x < 1280:
            width, height, gap = random.integers([5, 22, 0], [22, 50, 9]).tolist()
            colour = (*(random.integers(70, 190) + random.integers(-35, 35, 3)).tolist(), 255)
            if random.random() < 0.8:
                cv2.rectangle(wall, (x, shelf - height), (x + width, shelf), colour, cv2.FILLED)
            x += width + gap
        cv2.line(wall, (0, shelf + 2), (1280, shelf + 2), (120, 95, 70, 255), 4)
    floor = _mottled((640, 320), (140, 150, 160), seed=3)
    return [
        _face(wall, (-5, -3.8, 3), (10, 0, 0), (0, 5, 0)),
        _face(floor, (-5, FLOOR, 3), (10, 0, 0), (0, 0, -4)),
    ]


@cache
def table() -> Face:
    wood = _mottled((500, 340), (190, 155, 110), seed=4)
    return _face(wood, (-0.6, TABLE_TOP, 1.15), (1.2, 0, 0), (0, 0, -0.8))


@cache
def teacher() -> Face:
    body = _mottled((240, 640), _SHIRT, seed=5)
    body[:135] = _mottled((240, 135), _SKIN, seed=6)
    for x in (104, 136):
        cv2.circle(body, (x, 66), 4, (40, 30, 30, 255), cv2.FILLED, cv2.LINE_AA)
    cv2.ellipse(body, (120, 86), (16, 10), 0, 20, 160, (120, 60, 50, 255), 2, cv2.LINE_AA)
    shape = np.zeros((640, 240), np.uint8)
    cv2.ellipse(shape, (120, 72), (40, 52), 0, 0, 360, 255, cv2.FILLED)
    cv2.rectangle(shape, (103, 110), (137, 150), 255, cv2.FILLED)
    cv2.ellipse(shape, (120, 190), (92, 56), 0, 0, 360, 255, cv2.FILLED)
    cv2.fillPoly(shape, [np.array([[28, 190], [212, 190], [190, 640], [50, 640]])], 255)
    body[..., 3] = shape
    return _face(body, (-0.62, -0.55, 1.3), (0.62, 0, 0), (0, 1.75, 0))


def arm(hand: np.ndarray) -> Face:
    """From the teacher's shoulder to `hand`, turned toward the camera."""
    shoulder = np.array([-0.13, -0.02, 1.29])
    length = hand - shoulder
    breadth = np.cross(hand, length)
    breadth *= 0.055 / np.linalg.norm(breadth)
    return Face(_sleeve(), shoulder - breadth / 2, length, breadth)


@cache
def _sleeve() -> np.ndarray:
    return np.hstack([_mottled((140, 30), _SHIRT, seed=7), _mottled((70, 30), _SKIN, seed=8)])


def _face(texture: np.ndarray, corner: tuple, across: tuple, down: tuple, owner: int = 0) -> Face:
    return Face(texture, np.array(corner), np.array(across), np.array(down), owner)


def _mottled(size: tuple[int, int], colour: Colour, seed: int) -> np.ndarray:
    """Real surfaces are never plain, and stereo depends on that."""
    noise = np.random.default_rng(seed).normal(0, 1, size[::-1]).astype(np.float32)
    grain = 26 * cv2.GaussianBlur(noise, (0, 0), 1.3) + 60 * cv2.GaussianBlur(noise, (0, 0), 5)
    rgb = np.clip(grain[..., None] + colour, 0, 255).astype(np.uint8)
    return cv2.cvtColor(rgb, cv2.COLOR_RGB2RGBA)


def _print(
    pattern: str, text: str, size: tuple[int, int], ground: Colour, ink: Colour
) -> np.ndarray:
    texture, colour = _mottled(size, ground, seed=sum(ground)), (*ink, 255)
    random = np.random.default_rng(sum(ink))
    for y in range(0, size[1], 26):
        for x in range(0, size[0], 26):
            dx, dy, radius = random.integers([0, 0, 4], [14, 14, 11]).tolist()
            if pattern in ("dots", "rings"):
                width = cv2.FILLED if pattern == "dots" else 2
                cv2.circle(texture, (x + dx, y + dy), radius, colour, width, cv2.LINE_AA)
            elif pattern == "stripes":
                cv2.line(
                    texture, (x + dx, y), (x + dx + 16, y + 26), colour, radius // 2, cv2.LINE_AA
                )
            elif pattern == "checks" and random.random() < 0.45:
                cv2.rectangle(texture, (x, y), (x + 25, y + 25), colour, cv2.FILLED)
            elif pattern == "text":
                word = "".join(random.choice(list("aeinorst "), 3))
                cv2.putText(texture, word, (x, y + 16), cv2.FONT_HERSHEY_PLAIN, 0.9, colour)
    if text:
        cv2.rectangle(texture, (0, size[1] // 2 - 16), (size[0], size[1] // 2 + 10), colour, -1)
        title = f"{text.upper()}  " * 6
        cv2.putText(texture, title, (6, size[1] // 2 + 3), 0, 0.5, (*ground, 255), 2, cv2.LINE_AA)
    texture[..., 3] = 255
    return texture
