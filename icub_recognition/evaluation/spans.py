"""The labels file: a CSV of start, end, label and teach, which says what is shown when."""

import csv
import io
import re
from pathlib import Path
from typing import NamedTuple

from icub_recognition.errors import InputError
from icub_recognition.files import read_text
from icub_recognition.labels import clean_label
from icub_recognition.views import Box

_COLUMNS = ("start", "end", "label", "teach")
_BOX_COLUMNS = {
    "xmin": "x",
    "x0": "x",
    "left": "x",
    "ymin": "y",
    "y0": "y",
    "top": "y",
    "w": "width",
    "h": "height",
}
_BOX_COLUMNS |= {"xmax": "right", "ymax": "bottom"}
_TEACH = dict.fromkeys(("1", "true", "yes", "y", "x", "teach"), True)
_TEACH |= dict.fromkeys(("", "0", "false", "no", "n", "test"), False)


class Span(NamedTuple):
    start: float  # seconds from the first frame
    end: float
    label: str  # empty for an untaught object
    teach: bool = False
    box: Box | None = None  # where the object is, throughout the span

    def holds(self, time: float) -> bool:
        return self.start <= time < self.end


def read_spans(path: Path) -> list[Span]:
    text = read_text(path, megabytes=10)
    try:
        rows, columns, delimiter = _table(text)
    except (csv.Error, InputError) as error:
        raise InputError(f"Cannot use {path}: {error}.") from error
    spans = []
    for line, cells in rows:
        try:
            if any(cells[len(columns) :]):
                raise InputError(
                    f"It has more cells than columns; quote a label that holds {delimiter!r}."
                )
            spans.append(
                _span({name: cell for name, cell in zip(columns, cells, strict=False) if cell})
            )
        except InputError as error:
            raise InputError(f"{path}, line {line}: {error}") from error
    if not spans:
        raise InputError(f"{path} has no rows of start,end,label.")
    return spans


def _table(text: str) -> tuple[list[tuple[int, list[str]]], list[str], str]:
    """Returns the numbered rows below the header, the columns' names, and the delimiter."""
    tables = {}
    for delimiter in ",;\t|":
        reader = csv.reader(
            io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True
        )
        rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
        rows = tables[delimiter] = [
            row for row in rows if any(row[1]) and not row[1][0].startswith("# ")
        ]
        for index, (_, cells) in enumerate(rows):
            names = list(map(_column_name, cells))
            missing = set(_COLUMNS[:3]) - set(names)
            if len(missing) == 1 and not any(map(str.isdigit, "".join(cells))):
                raise InputError(f"its header has no column `{missing.pop()}`")
            if not missing:
                return [row for row in rows[index + 1 :] if row[1] != cells], names, delimiter
    # With no header, the columns are in the documented order. A comma may be a decimal one.
    delimiter = next(
        (d for d in ";\t|" if tables[d] and all(len(c) > 1 for _, c in tables[d])), ","
    )
    return tables[delimiter], list(_COLUMNS), delimiter


def _column_name(cell: str) -> str:
    """ "Start (s)" and "start_time" are the column `start`, and "x_min" is `x`."""
    words = re.split(r"[\W_]", cell.lower())
    return _BOX_COLUMNS.get("".join(words[:2])) or _BOX_COLUMNS.get(words[0], words[0])


def _box(cells: dict[str, str]) -> Box | None:
    far = ("right", "bottom") if cells.keys() & {"right", "bottom"} else ("width", "height")
    if not cells.keys() & {"x", "y", "x1", "y1", *far}:
        return None
    texts = [cells.get(name, "") for name in ("x", "y", *far)]
    if not all(re.fullmatch(r"-?\d{1,5}([.,]\d+)?", text) for text in texts):
        raise InputError("A box needs the columns x, y, width and height, in pixels.")
    x, y, width, height = (round(float(text.replace(",", "."))) for text in texts)
    box = Box(x, y, width - x, height - y) if "right" in far else Box(x, y, width, height)
    if min(box[2:]) < 2:
        raise InputError(f"The box {', '.join(texts)} is empty, or is not in pixels.")
    return box


def _span(cells: dict[str, str]) -> Span:
    start, end = (_seconds(name, cells.get(name, "")) for name in ("start", "end"))
    label, teach = cells.get("label", ""), cells.get("teach", "")
    if end <= start:
        raise InputError(f"The end ({end:g}) must come after the start ({start:g}).")
    if teach.lower() not in _TEACH:
        raise InputError(f"teach is {teach!r}; it takes yes or no.")
    is_taught = _TEACH[teach.lower()]
    return Span(
        start, end, clean_label(label) if label or is_taught else "", is_taught, _box(cells)
    )


def _seconds(name: str, text: str) -> float:
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise InputError(
            f"{name} is {text!r}, which may be thousands or a fraction; use a decimal point."
        )
    if not re.fullmatch(r"\+?(\d+:){0,2}(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d\d?)? ?s?", text.lower()):
        raise InputError(f"{name} is {text!r}; it takes seconds, as in 12.5 or 1:02.5.")
    parts = text.lower().rstrip("s").replace(",", ".").split(":")
    return sum(float(part) * 60**place for place, part in enumerate(reversed(parts)))
