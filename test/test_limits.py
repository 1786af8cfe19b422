"""Input past a stated limit is refused by name, in a process that has too little RAM to hold it."""

import json
import resource
import struct
import subprocess
import sys
import zipfile
import zlib

import cv2
import numpy as np
import pytest
import zstandard
from mcap.data_stream import RecordBuilder
from mcap.records import Chunk
from mcap.writer import MCAP0_MAGIC
from rosbags.rosbag2 import Writer
from rosbags.typesys import Stores, get_typestore

from icub_recognition.errors import InputError
from icub_recognition.memory.changes import NewTake, add_take
from icub_recognition.memory.history import MAX_OBJECTS
from icub_recognition.memory.store import Store
from support import view_of

CAP = 1_000_000_000  # bytes


def sparse(folder):
    with (folder / "huge.png").open("wb") as file:
        file.truncate(3 * CAP)
    return folder / "huge.png"


def gigapixels(folder):
    png = bytearray(cv2.imencode(".png", np.zeros((1, 1, 3), np.uint8))[1])
    png[16:24] = struct.pack(">II", 30_000, 30_000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    (folder / "wide.png").write_bytes(png)
    return folder / "wide.png"


def export(folder, views=1, padding=0, index_padding=0):
    entry = {"picture": "1.jpg", "mask": "", "box": [0, 0, 9, 9]}
    take = {"id": "1", "label": "mug", "category": "", "views": [entry] * views}
    with zipfile.ZipFile(folder / "objects.zip", "w", zipfile.ZIP_DEFLATED, True, 1) as archive:
        archive.writestr("1.jpg", view_of("toy block", 0).pack().jpeg + bytes(padding))
        with archive.open("objects.json", "w") as index:
            index.write(json.dumps({"format": 1, "takes": [take]}).encode())
            for _ in range(index_padding // 10**7):
                index.write(b" " * 10**7)
    return folder / "objects.zip"


def swelling():
    packer = zstandard.ZstdCompressor(1).compressobj()
    return b"".join(packer.compress(bytes(CAP // 100)) for _ in range(200)) + packer.flush()


def swelling_chunk(folder):
    builder = RecordBuilder()
    Chunk("zstd", swelling(), 0, 0, 0, 2 * CAP).write(builder)
    (folder / "bag.mcap").write_bytes(MCAP0_MAGIC + builder.end())
    return folder / "bag.mcap"


def wide_video(folder):
    (folder / "wide.y4m").write_bytes(b"YUV4MPEG2 W9000 H8000 F30:1 Cmono\nFRAME\n")
    return folder / "wide.y4m"


def swelling_bag(folder):
    with Writer(folder / "bag", version=9) as writer:
        types = get_typestore(Stores.ROS2_JAZZY)
        topic = writer.add_connection("/image_raw", "sensor_msgs/msg/Image", typestore=types)
        writer.write(topic, 1, swelling())
    return folder / "bag"


@pytest.mark.parametrize(
    ("make", "command", "cause"),
    [
        (sparse, "learn {folder}/..", "limit of 400 MB"),
        (gigapixels, "learn {folder}/..", "limit of 64 megapixels"),
        (sparse, "replay sim --labels {file}", "limit of 10 MB"),
        (sparse, "replay {folder} calibration:={file}", "limit of 1 MB"),
        (sparse, "replay sim params_file:={file}", "limit of 1 MB"),
        (swelling_bag, "replay {file}", "limit of 400 MB"),
        (swelling_chunk, "replay {file}", "limit of 400 MB"),
        (wide_video, "replay {file}", "limit of 64 megapixels"),
        (lambda folder: export(folder, views=100_001), "objects import {file}", "limit is 100000"),
        (
            lambda folder: export(folder, 9000, 900_000),
            "objects import {file}",
            "10 times its size",
        ),
        (
            lambda folder: export(folder, index_padding=CAP),
            "objects import {file}",
            "limit of 20 MB",
        ),
    ],
)
def test_a_file_past_its_limit(tmp_path, make, command, cause):
    (folder := tmp_path / "mug").mkdir()
    file = make(folder)
    words = [word.format(folder=folder, file=file) for word in command.split()]
    done = subprocess.run(
        [sys.executable, "-m", "icub_recognition.cli", *words, "--memory", tmp_path / "objects.db"],
        capture_output=True, text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP)),
    )  # fmt: skip
    assert done.returncode == 1
    assert cause in done.stderr
    assert "Traceback" not in done.stderr


def test_a_packed_bag_with_no_room_to_unpack_is_not_taken_for_a_damaged_one(tmp_path):
    (file := tmp_path / "bag.db3.zstd").write_bytes(swelling())
    done = subprocess.run(
        [sys.executable, "-m", "icub_recognition.cli", "replay", file],
        capture_output=True, text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10**7, 10**7)),
    )  # fmt: skip
    assert done.returncode == 1
    assert "Cannot unpack" in done.stderr


def test_a_full_memory_takes_no_new_object_but_more_views():
    views = [view_of("toy block", 0).pack()._replace(jpeg=b"", mask_png=b"")]
    with Store(None) as store:
        for number in range(MAX_OBJECTS):
            add_take(store, NewTake(str(number), f"object {number}", "", views))
        with pytest.raises(InputError, match="limit of 10000 objects"):
            add_take(store, NewTake("new", "one more", "", views))
        add_take(store, NewTake("again", "object 0", "", views))
        assert store.find("object 0").views == 2
