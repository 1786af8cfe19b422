import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest

from benchmarks import data
from icub_recognition.camera.frame import SECOND
from icub_recognition.sources.video import VideoWriter
from icub_recognition.views import Box
from situations import NAME, SITUATIONS, true_position
from support import camera_messages, frame_of, read_lines, true_box, write_bag


def labels(lines):
    return [line["objects"][0]["label"] if line["objects"] else None for line in lines]


def test_the_book_is_unknown_among_cartons_then_taught_then_named(cli, cartons_memory, tmp_path):
    output, video = tmp_path / "out.jsonl", tmp_path / "out.mp4"
    replay = "replay", data.BOOK, "--memory", cartons_memory
    cli(*replay, "--output", output)
    assert len(read_lines(output)) == 200
    assert labels(read_lines(output)).count(None) >= 180
    assert "views of 'book'" in cli(*replay, "--frames", ":100", "--teach", "book")
    cli(*replay, "--frames", "100:", "--output", output, "--video", video)
    assert labels(read_lines(output)).count("book") >= 90
    assert cv2.VideoCapture(str(video)).get(cv2.CAP_PROP_FRAME_COUNT) == 100

    for storage in ("MCAP", "SQLITE3"):
        frames = data.book_frames()[100:140]
        bag = write_bag(
            tmp_path / storage, ((f.stamp, camera_messages(f)) for f in frames), storage
        )
        cli("replay", bag, "--memory", cartons_memory, "--output", tmp_path / "bag.jsonl")
        for from_bag, from_folder in zip(
            read_lines(tmp_path / "bag.jsonl"), read_lines(output)[:40], strict=True
        ):
            assert from_bag | {"frame": 0} == from_folder | {"frame": 0}


@pytest.mark.parametrize("name", SITUATIONS)
def test_what_real_cameras_send(cli, tmp_path, name):
    situation, stamps = SITUATIONS[name], [SECOND + n * SECOND // 10 for n in range(8)]
    bag = write_bag(tmp_path / "bag", ((s, situation.messages(n, s)) for n, s in enumerate(stamps)))
    settings = [f"{key}:={value}" for key, value in situation.settings.items()]
    said = cli(
        "replay", bag, "--output", tmp_path / "out", *settings, status=int(situation.is_refused)
    )
    assert situation.says in said
    if situation.is_refused:
        assert "/left/image_raw  sensor_msgs/msg/Image  8 messages" in said
        return
    lines = read_lines(tmp_path / "out")
    assert len(lines) == (5 if name == "some bad frames" else 8)
    for line in lines:
        (found,) = line["objects"]
        assert Box(*found["box"]).iou(true_box(NAME)) > 0.8
        assert found["position"] == (
            pytest.approx(true_position(), abs=0.02) if situation.has_position else None
        )


@pytest.mark.parametrize(
    ("bag", "cause"),
    [
        ("ros1_codecs/raw.bag", "several cameras"),
        ("ros1_codecs/compressed.bag", "/spot/camera/hand_color/image/compressed"),
        ("ros1_codecs/compressedDepth.bag", "no colour images"),
        ("ros2_no_images/mcap/talker", "std_msgs/msg/String"),
        ("ros2_no_images/mcap/wbag", "no colour images"),
        ("ros2_no_images/sqlite3/talker/talker.db3", "std_msgs/msg/String"),
        ("ros2_no_images/sqlite3/wbag", "no colour images"),
        ("ros2_short_images/test_bag_mcap", "too short"),
        ("ros2_short_images/test_bag_sqlite3", "too short"),
    ],
)
def test_a_real_bag_that_cannot_be_replayed_lists_what_it_holds(cli, real_data, bag, cause):
    said = cli("replay", real_data / "bags" / bag, status=1)
    assert cause in said
    assert "It holds:" in said


@pytest.mark.parametrize("bag", ["raw.bag", "compressed.bag"])
def test_a_ros1_bag_replays_once_a_camera_is_chosen(cli, real_data, bag):
    said = cli(
        "replay",
        real_data / "bags/ros1_codecs" / bag,
        "left_topic:=/spot/camera/hand_color/image",
        "scene:=centre",
    )
    assert "Reading /spot/camera/hand_color/image" in said
    assert "1 frames  (unknown)" in said


def test_a_video_is_taught_and_recognised(cli, tmp_path):
    video = VideoWriter(tmp_path / "my film.mp4", 10)
    for index in range(10):
        video.write(frame_of("blue can", index).image)
    video.close()
    replay = "replay", tmp_path / "my film.mp4", "--memory", tmp_path / "objects.db"
    cli(*replay, "--teach", "tazza/blu", "--roi", ",".join(map(str, true_box("blue can"))))
    assert "7 frames  tazza/blu" in cli(*replay)  # with no hand in view, it must move first


def test_a_missing_picture_costs_one_frame_and_shifts_no_number(cli, real_data, tmp_path):
    rows = (data.BOOK / "img_info_LR.txt").read_text().splitlines()[:4]
    (tmp_path / "img_info_LR.txt").write_text("\r\n\r\n".join(rows))
    for side, column in (("left", 5), ("right", 0)):
        (tmp_path / side).mkdir()
        for row in rows[:1] + rows[2:]:
            shutil.copy(
                (data.BOOK / side / row.split()[column]).with_suffix(".jpg"), tmp_path / side
            )
    assert "00005936" in cli("replay", tmp_path, "--output", tmp_path / "out")
    assert [line["frame"] for line in read_lines(tmp_path / "out")] == [0, 2, 3]


def test_mistakes_are_named_and_cost_nothing(cli, tmp_path):
    blank = replace(frame_of(None), image=np.zeros((240, 320, 3), np.uint8))
    bag, memory = (
        write_bag(tmp_path / "bag", [(1, camera_messages(blank))]),
        tmp_path / "objects.db",
    )
    assert "No object was found" in cli(
        "replay", bag, "--teach", "mug", "--memory", memory, status=1
    )
    assert "There is no memory" in cli("replay", bag, "--memory", tmp_path / "typo.db", status=1)
    assert "overwritten" in cli("replay", bag, "--memory", memory, "--output", memory, status=1)
    assert "Did you mean 'scene'" in cli("replay", bag, "scen:=table", status=1)
    assert "There is no" in cli("replay", tmp_path / "nothing", status=1)
