import json

import pytest
import zstandard
from rosbags.rosbag2 import CompressionFormat, CompressionMode

from icub_recognition.camera.frame import SECOND
from icub_recognition.msg import Take
from icub_recognition.nodes.common.messages import to_roi, to_time
from icub_recognition.recognition import Recognizer
from support import camera_messages, frame_of, read_lines, teach, true_box, write_bag

START = 100 * SECOND


def moments(names, first=0):
    """One second of each."""
    for index in range(first, first + 10 * len(names)):
        stamp = START + index * SECOND // 10
        yield stamp, camera_messages(frame_of(names[(index - first) // 10], index % 60), stamp)


def test_a_report_counts_each_kind_of_outcome_and_leaves_the_memory_alone(cli, tmp_path):
    memory, report = tmp_path / "objects.db", tmp_path / "report"
    with Recognizer(memory) as recognizer:
        teach(recognizer, "blue can")
    before = memory.read_bytes()
    shown = ["red book", "red book", "blue can", "toy block", None, "blue can", "tea tin"]
    bag = write_bag(tmp_path / "bag", moments(shown))
    rows = ["0,1,<b>book,yes", "1,2,<B>Book", "2,3,blue can", "3,4,", "4,5,blue can", "5,6,<b>book"]
    (tmp_path / "labels.csv").write_text("\n".join(["start,end,label,teach", *rows]))
    said = cli(
        "replay", bag, "--memory", memory, "--labels", tmp_path / "labels.csv", "--report", report
    )

    assert "Accuracy: 60.0% of 50" in said
    figures = json.loads((report / "report.json").read_text())
    counts = "accuracy", "tracker_misses", "wrong_names", "stranger_frames", "strangers_named"
    assert [figures[name] for name in counts] == [0.6, 10, 10, 10, 0]
    assert figures["labels"]["blue can"] == {"precision": 0.5, "recall": 0.5, "frames": 20}
    assert [row["seconds"] for row in figures["seconds_to_first_right_answer"]] == [
        0,
        0,
        None,
        None,
    ]
    assert {"shown": "<b>book", "said": "blue can", "frames": 10} in figures["confusion"]
    assert figures["accuracy_by_window"]["1"] == 0.6
    page = (report / "index.html").read_text()
    assert "<b>" not in page
    assert page.count("<img") == 2
    assert memory.read_bytes() == before


def test_overlapping_rows_mean_several_objects(cli, tmp_path):
    bag = write_bag(tmp_path / "bag", moments(["red book"] * 2))
    (tmp_path / "labels.csv").write_text("0,1,book,yes\n1,2,book\n1.5,2,mug\n")
    said = cli("replay", bag, "--labels", tmp_path / "labels.csv")
    assert "50.0% of 10" in said
    assert "never taught: mug" in said


def test_boxes_are_scored_and_rows_that_cannot_be_missed_are_not_counted(cli, tmp_path):
    still = [
        (stamp, camera_messages(frame_of("red book"), stamp)) for stamp, _ in moments([None] * 3)
    ]
    bag = write_bag(tmp_path / "bag", [*still, *moments([None], first=30)])
    box = ",".join(map(str, true_box("red book")))
    rows = ["0,1,book,yes", f"1,2,book,,{box}", f"1.5,2,book,,{box}", "2,3,book,,0,0,50,50"]
    rows += ["3,4,", "90,91,book"]
    (tmp_path / "labels.csv").write_text(
        "\n".join(["start,end,label,teach,x,y,width,height", *rows])
    )
    report = tmp_path / "new/report"
    words = "replay", bag, "--labels", tmp_path / "labels.csv", "--report"
    assert "labels.csv" in cli(*words, tmp_path / "labels.csv", status=1)
    cli(*words, report, "--output", tmp_path / "newer/out.jsonl")
    figures = json.loads((report / "report.json").read_text())
    assert [figures["boxes"][key] for key in ("labelled", "recall", "precision")] == [20, 0.5, 0.5]
    assert (figures["tracker_misses"], figures["accuracy"]) == (0, 1)
    assert "never" not in (report / "index.html").read_text()


def test_a_bag_is_taught_from_the_takes_that_were_kept_and_once(cli, tmp_path):
    take = Take(id="one", label="book", category="paper", box=to_roi(true_box("red book")))
    take.start, take.end = to_time(START), to_time(START + SECOND * 9 // 10)
    slip = Take(id="two", label="a slip", box=to_roi(true_box("blue can")))
    slip.start, slip.end = to_time(START + SECOND), to_time(START + 2 * SECOND)
    announced = take, slip, Take(id="two", taken_back=True)
    lessons = [(2 * START + n, {"teacher/takes": one}) for n, one in enumerate(announced)]
    bag = write_bag(tmp_path / "bag", [*moments(["red book", "blue can"]), *lessons])
    memory = "--memory", tmp_path / "objects.db"
    cli("replay", bag, "--takes", *memory)
    listed = cli("objects", "list", *memory)
    said = cli("replay", bag, "--takes", "--output", tmp_path / "out", *memory)
    assert "10 frames  book" in said
    assert "10 frames  (unknown)" in said
    assert listed == cli("objects", "list", *memory)


def test_a_take_in_a_bag_goes_on_after_the_camera_stalled(cli, tmp_path):
    before, after = [*moments(["red book"])][:1], [*moments(["red book"] * 2, first=50)]
    take = Take(id="one", label="book", box=to_roi(true_box("red book")))
    take.start, take.end = to_time(START), to_time(after[-1][0])
    bag = write_bag(tmp_path / "bag", [*before, *after, (2 * START, {"teacher/takes": take})])
    cli("replay", bag, "--takes", "--memory", tmp_path / "objects.db")
    with Recognizer(tmp_path / "objects.db") as recognizer:
        assert len(recognizer.views("book")) > 3


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
@pytest.mark.parametrize("form", ["split", "file zstd", "message zstd", "cut off", "cut-off zstd"])
def test_bags_in_any_state_replay_as_far_as_they_hold_data(cli, tmp_path, storage, form):
    modes = {"file zstd": CompressionMode.FILE, "message zstd": CompressionMode.MESSAGE}
    compression = (modes[form], CompressionFormat.ZSTD) if form in modes else None
    bag = write_bag(tmp_path / "bag", moments(["red book"]), storage, compression)
    (file,) = bag.glob("bag*")
    if form == "split":
        (bag / "metadata.yaml").unlink()
        file.rename(file.with_stem("bag_9"))
        later = write_bag(tmp_path / "later", moments(["red book"], first=10), storage)
        next(later.glob("later*")).rename(file.with_stem("bag_10"))
    if form == "cut-off zstd":
        file = file.rename(f"{file}.zstd")
        file.write_bytes(zstandard.compress(file.read_bytes()))
    if "cut" in form:
        file.write_bytes(file.read_bytes()[: file.stat().st_size * 2 // 3])
    said = cli("replay", bag, "--output", tmp_path / "out")
    stamps = [line["stamp"] for line in read_lines(tmp_path / "out")]
    assert stamps == pytest.approx([100 + n / 10 for n in range(len(stamps))])
    if "cut" in form:
        assert 3 <= len(stamps) < 10
        assert "cut off" in said
    else:
        assert len(stamps) == (20 if form == "split" else 10)
