"""Photos, folders, bags and calibrations as people have them."""

import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from icub_recognition.camera.frame import SECOND
from icub_recognition.recognition import Recognizer
from icub_recognition.sources import open_source
from icub_recognition.views import Box
from support import (
    RGBD,
    camera_messages,
    compressed,
    frame_of,
    raw,
    read_lines,
    true_box,
    view_of,
    write_bag,
)

NAME = "red book"


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)


def learn(cli, tmp_path, status=0):
    return cli(
        "learn", tmp_path / "photos", "--whole", "--memory", tmp_path / "m.db", status=status
    )


def stored(tmp_path):
    with Recognizer(tmp_path / "m.db") as recognizer:
        store = recognizer.store
        return {
            (known.label, known.category): [
                store.view(n).unpack() for n in store.view_ids(known.id)
            ]
            for known in recognizer.objects
        }


def test_photos_in_todays_formats_are_learnt_and_other_files_are_named(cli, tmp_path):
    for index, name in enumerate(["1.avif", "2.WEBP", "3.tiff", "4.JPG", "5.gif"]):
        save(tmp_path / "photos/paper/book" / name, view_of(NAME, index).image)
    (tmp_path / "photos/paper/book/6.cr2").write_bytes(b"raw")
    assert "6.cr2" in learn(cli, tmp_path)
    assert len(stored(tmp_path)["book", "paper"]) == 5


@pytest.mark.parametrize("mask", ["1_mask.png", "masks/1.png", "mask-1.jpg", "alpha"])
def test_a_mask_marks_the_object_and_is_no_photo(cli, tmp_path, mask):
    view, folder = view_of(NAME, 0), tmp_path / "photos/book"
    save(folder / "1.png", np.dstack([view.image, view.mask]) if mask == "alpha" else view.image)
    if mask != "alpha":
        save(folder / mask, view.mask)
    learn(cli, tmp_path)
    (learnt,) = stored(tmp_path)["book", ""]
    assert np.count_nonzero(learnt.mask) == pytest.approx(np.count_nonzero(view.mask), rel=0.02)


def test_one_photo_under_two_names_is_refused_before_anything_is_learnt(cli, tmp_path):
    for name in ("book/1.png", "can/copy.bmp"):
        save(tmp_path / "photos" / name, view_of(NAME, 0).image)
    assert "the same picture" in learn(cli, tmp_path, status=1)
    assert not (tmp_path / "m.db").exists()


@pytest.mark.parametrize(
    ("colour", "depth"),
    [
        ("rgb/{n}.png", "depth/{n}.png"),
        ("Color/frame{n}.jpg", "Depth/{n:04}.png"),
        ("color_{n}.png", "depth_{n}.png"),
        ("frame-{n:06}.color.jpg", "frame-{n:06}.depth.png"),
        ("rgb/13050310{n:02}.175304.png", "depth/13050310{n:02}.160407.png"),
        ("{n}.jpg", "{n}.png"),
    ],
)
def test_a_folders_frames_are_paired_and_in_order(tmp_path, colour, depth):
    for n in range(8, 13):
        save(tmp_path / colour.format(n=n), np.full((24, 32, 3), 10 * n, np.uint8))
        save(tmp_path / depth.format(n=n), np.full((24, 32), 100 * n, np.uint16))
    frames = list(open_source(str(tmp_path)).frames())
    values = [(frame.image.mean() / 10, frame.depth.mean() * 10) for frame in frames]
    assert np.round(values).tolist() == [[n, n] for n in range(8, 13)]


def replayed(cli, tmp_path, sent):
    said = cli(
        "replay", write_bag(tmp_path / "bag", [(SECOND, sent)]), "--output", tmp_path / "out"
    )
    ((found,),) = (line["objects"] for line in read_lines(tmp_path / "out"))
    assert Box(*found["box"]).iou(true_box(NAME)) > 0.8
    return found, said


def test_of_a_bags_many_topics_it_takes_the_aligned_depth_and_one_transport(cli, tmp_path):
    frame = frame_of(NAME, 0, RGBD)
    own = camera_messages(frame)
    sent = {
        "rgb/image_raw": own["left/image_raw"],
        "rgb/image_raw/compressed": compressed(frame.image[..., ::-1], "png", stamp=frame.stamp),
        "rgb/camera_info": own["left/camera_info"],
        "depth/image_raw": raw(frame.depth[::-1].copy(), "32FC1", frame.stamp, "depth"),
        "depth_to_rgb/image_raw": own["depth/image_raw"],
    }
    assert replayed(cli, tmp_path, sent)[0]["position"]


@pytest.mark.parametrize("form", ["dim", "10 bits", "12 bits"])
def test_a_picture_that_uses_little_of_its_range(cli, tmp_path, form):
    frame = frame_of(NAME, 0, RGBD)
    sent = camera_messages(replace(frame, image=frame.image // 12))
    if form != "dim":
        deep = frame.image.astype(np.uint16) << (int(form[:2]) - 8)
        sent["left/image_raw"] = raw(deep, "rgb16", frame.stamp)
    replayed(cli, tmp_path, sent)


@pytest.mark.parametrize("fault", ["principal point", "focal length", "model"])
def test_a_camera_info_that_cannot_be_right_gives_no_position_and_a_reason(cli, tmp_path, fault):
    sent = camera_messages(frame_of(NAME, 0, RGBD))
    info = sent["left/camera_info"]
    if fault == "principal point":
        info.k[[2, 5]] = info.p[[2, 6]] = 319.5, 239.5
    elif fault == "focal length":
        info.k[[0, 4]] = info.p[[0, 5]] = 3.6  # in millimetres
    else:
        info.distortion_model, info.d = "double_sphere", [0.1, 0.5]
    found, said = replayed(cli, tmp_path, sent)
    assert found["position"] is None
    assert fault in said


def test_names_are_listed_under_a_header_in_any_locale(memory):
    with Recognizer(memory) as recognizer:
        recognizer.rename("blue can", "чашка")
    command = [sys.executable, "-m", "icub_recognition.cli", "objects", "list", "--memory", memory]
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    assert done.stderr == "label\tcategory\tviews\n"
    assert len(done.stdout.splitlines()) == 2


def test_a_video_goes_by_its_own_times(tmp_path):
    """A GIF is the one video with uneven times that Pillow can write."""
    first, *others = (Image.new("RGB", (32, 24), (60 * n, 0, 0)) for n in range(4))
    first.save(
        tmp_path / "clip.gif", save_all=True, append_images=others, duration=[100, 900, 100, 100]
    )
    stamps = [frame.stamp for frame in open_source(str(tmp_path / "clip.gif")).frames()]
    assert np.diff(stamps) / SECOND == pytest.approx([0.1, 0.9, 0.1])
