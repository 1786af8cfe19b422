"""Text in any script as a small picture. The system's fonts are found through fontconfig."""

import shutil
import subprocess
import unicodedata
from functools import lru_cache
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from icub_recognition.views import resize

_SIZE = 109  # the one size that Noto's colour emoji have
_HEIGHT, _BASELINE = 160, 120
# It comes with matplotlib, and has Latin, Greek, Cyrillic, Arabic and Hebrew letters.
_MATPLOTLIB = Path(str(getattr(find_spec("matplotlib"), "origin", ""))).parent
_OWN_FONT = str(_MATPLOTLIB / "mpl-data/fonts/ttf/DejaVuSans.ttf")


@lru_cache(maxsize=2000)
def lettering(text: str, height: int, background: tuple[int, int, int]) -> np.ndarray:
    """Returns one line in black, as an RGB picture that must not be changed."""
    runs = [(run, _open(file)) for run, file in _runs_by_font(text)]
    widths = [round(font.getlength(run)) for run, font in runs]
    line = Image.new("RGB", (max(sum(widths), 1), _HEIGHT), background)
    for index, (run, font) in enumerate(runs):
        place = sum(widths[:index]), _BASELINE
        ImageDraw.Draw(line).text(place, run, "black", font, anchor="ls", embedded_color=True)
    return resize(np.asarray(line), (max(line.width * height // _HEIGHT, 1), height))


def _runs_by_font(text: str) -> list[tuple[str, str]]:
    """Spaces, joiners and accents stay in the font of the letter before them."""
    files = [_OWN_FONT]
    for character in text:
        is_attached = unicodedata.category(character) in ("Zs", "Cf", "Mn", "Mc")
        is_attached &= "Emoji" not in files[-1] or character != " "
        files.append(files[-1] if is_attached else _font_for(character))
    runs = groupby(zip(text, files[1:], strict=True), key=lambda pair: pair[1])
    return [("".join(character for character, _ in run), file) for file, run in runs]


@lru_cache(maxsize=10_000)
def _font_for(character: str) -> str:
    if ord(character) < 0x6D0 or not shutil.which("fc-match"):  # up to the Arabic letters
        return _OWN_FONT
    family = "emoji" if unicodedata.category(character) in ("So", "Sk") else "sans-serif"
    command = ["fc-match", "--format=%{file}", f"{family}:charset={ord(character):x}"]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout or _OWN_FONT


@lru_cache(maxsize=32)
def _open(file: str) -> ImageFont.FreeTypeFont:
    try:
        return ImageFont.truetype(file, _SIZE)
    except OSError:  # a bitmap font of another size
        return ImageFont.truetype(_OWN_FONT, _SIZE)
