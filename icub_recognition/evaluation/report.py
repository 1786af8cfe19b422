"""A scored replay as report.json and index.html."""

import base64
import json
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path
from typing import Any

from icub_recognition.evaluation.scoring import Mistake
from icub_recognition.views import to_jpeg

_STYLE = """
body { max-width: 1040px; margin: 24px auto; padding: 0 16px; font: 15px/1.45 system-ui, sans-serif; }
table { border-collapse: collapse; } th, td { padding: 4px 12px; border: 1px solid #d5d9e0; }
td { text-align: right; } th { background: #f3f4f6; text-align: left; } h2 { margin-top: 32px; }
figure { display: inline-block; width: 330px; margin: 0 12px 12px 0; vertical-align: top; }
img { width: 100%; border-radius: 6px; } div { overflow-x: auto; }
"""
_COUNTS = {
    "labelled_frames": "Labelled frames",
    "tracker_misses": "Objects that the tracker missed",
    "wrong_names": "Wrong names",
    "said_unknown": "Labelled objects called unknown",
    "stranger_frames": "Untaught objects shown",
    "strangers_named": "Untaught objects wrongly named",
}


def write_report(
    folder: Path, source: str, figures: dict[str, Any], mistakes: Sequence[Mistake]
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "report.json").write_text(json.dumps(figures, indent=1, ensure_ascii=False), "utf-8")
    labels = [
        (k, _share(v["precision"]), _share(v["recall"]), v["frames"])
        for k, v in figures["labels"].items()
    ]
    delays = [
        (row["label"], f"{row['start']:g}", _delay(row))
        for row in figures["seconds_to_first_right_answer"]
    ]
    windows = [(window, _share(value)) for window, value in figures["accuracy_by_window"].items()]
    untaught = ", ".join(figures["never_taught"])
    sections = {
        f"{_share(figures['accuracy'])} of the labelled frames are named rightly": (
            _table(
                ["Counted per frame", ""], [(text, figures[key]) for key, text in _COUNTS.items()]
            )
            + (f"<p>Labelled, but never taught: {escape(untaught)}.</p>" if untaught else "")
        ),
        **({"Finding": _boxes(figures["boxes"])} if figures["boxes"] else {}),
        "By label": _table(["Label", "Precision", "Recall", "Frames"], labels),
        "Confusion": _confusion(figures["confusion"]),
        "Accuracy against the averaging window": _table(["Window (s)", "Accuracy"], windows),
        "Time to the first right answer": _table(
            ["Label", "Shown from (s)", "Named after (s)"], delays
        ),
        "The worst mistakes": "".join(map(_figure, mistakes)) or "<p>None.</p>",
    }
    title = f"Replay of {escape(source)}"
    body = "\n".join(f"<h2>{heading}</h2>\n{content}" for heading, content in sections.items())
    head = f'<meta charset="utf-8"><title>{title}</title><style>{_STYLE}</style>'
    page = f'<!doctype html>\n<html lang="en">{head}\n<h1>{title}</h1>\n{body}\n</html>\n'
    (folder / "index.html").write_text(page, "utf-8", "replace")


def _delay(row: dict[str, Any]) -> str:
    if row["seconds"] is None:
        return "never" if row["has_frames"] else "no frames in this row"
    return f"{row['seconds']:.2f}"


def _boxes(boxes: dict[str, Any]) -> str:
    shares = {"recall": "Recall", "precision": "Precision", "mean_iou": "Mean IoU of the hits"}
    rows = [(text, _share(boxes[key])) for key, text in shares.items()]
    return _table(
        ["Right name, and IoU of 0.5", ""], [("Labelled boxes", boxes["labelled"]), *rows]
    )


def _share(value: float | None) -> str:
    return "" if value is None else f"{value:.1%}"


def _table(header: Iterable[str], rows: Iterable[Sequence[object]]) -> str:
    def cells(tag: str, values: Iterable[object]) -> str:
        return "".join(f"<{tag}>{escape(str(value))}</{tag}>" for value in values)

    lines = [cells("th", header), *(cells("th", row[:1]) + cells("td", row[1:]) for row in rows)]
    return "<div><table>" + "".join(f"<tr>{line}</tr>" for line in lines) + "</table></div>"


def _confusion(entries: list[dict[str, Any]]) -> str:
    counts = {(entry["shown"], entry["said"]): entry["frames"] for entry in entries}
    shown, said = (
        sorted(set(names), key=lambda n: (n[0] == "(", n)) for names in zip(*counts, strict=True)
    )
    return _table(
        ["Shown ↓, said →", *said], [[a, *(counts.get((a, b), "") for b in said)] for a in shown]
    )


def _figure(mistake: Mistake) -> str:
    shown, said = ", ".join(mistake.expected), ", ".join(mistake.said)
    caption = escape(f"At {mistake.time:.2f} s, shown: {shown}; said: {said}")
    source = f"data:image/jpeg;base64,{base64.b64encode(to_jpeg(mistake.picture)).decode()}"
    return f'<figure><img alt="" src="{source}"><figcaption>{caption}</figcaption></figure>'
