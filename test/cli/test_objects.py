import cv2
import numpy as np
import pytest

from icub_recognition.memory.store import Store
from support import pictures


@pytest.fixture
def folder(tmp_path):
    for name, label in (("red book", "Anna's book"), ("blue can", "can")):
        (tmp_path / "pictures" / label).mkdir(parents=True)
        for index, image in enumerate(pictures(name, [0, 20])[0]):
            cv2.imwrite(str(tmp_path / "pictures" / label / f"{index}.PNG"), image[..., ::-1])
    (tmp_path / "pictures/can/._0.PNG").write_text("what macOS leaves behind")
    return tmp_path / "pictures"


def test_learn_recognize_and_manage(cli, folder, tmp_path):
    memory = "--memory", tmp_path / "new/objects.db"
    assert "2 objects from 4 pictures" in cli("learn", folder, "--category", "thing", *memory)
    assert cli("objects", "list", *memory) == "Anna's book\tthing\t2 views\ncan\tthing\t2 views\n"
    assert memory[1].stat().st_mode & 0o777 == 0o600
    assert "already" in cli("objects", "rename", "can", "ANNA'S BOOK", *memory, status=1)
    cli("objects", "rename", "CAN", "'; DROP TABLE objects; --", *memory)
    assert "\t'; DROP TABLE objects; --\t" in cli("recognize", folder / "can/0.PNG", *memory)
    cli("objects", "forget", "anna's book", *memory)
    assert "Anna" not in cli("objects", "list", *memory)
    assert "Anna" in cli("objects", "list", "--forgotten", *memory)
    cli("objects", "restore", "anna's book", *memory)
    assert "\tAnna's book\t" in cli("recognize", folder / "Anna's book", *memory)


def test_one_bad_picture_stops_learn_before_anything_is_learnt(cli, folder, tmp_path):
    (folder / "can/2.jpg").write_text("not a picture")
    assert "2.jpg" in cli("learn", folder, "--memory", tmp_path / "objects.db", status=1)
    assert not (tmp_path / "objects.db").exists()


def test_learn_takes_masks_from_alpha_and_from_files_beside_the_photos(cli, tmp_path):
    (folder := tmp_path / "pictures/can").mkdir(parents=True)
    (image,), (mask,) = pictures("blue can", [0])
    files = {
        "1.png": np.dstack([image, mask]),
        "2.jpg": image, "2_mask.png": mask // 255,
        "3.jpg": image, "3-Mask.jpg": mask,
        "4.png": np.dstack([image, mask | 255]),
        "face_mask.jpg": image,
    }  # fmt: skip
    for name, pixels in files.items():
        cv2.imwrite(str(folder / name), pixels)
    assert "from 5 pictures" in cli(
        "learn", folder.parent, "--whole", "--memory", tmp_path / "objects.db"
    )
    with Store(tmp_path / "objects.db") as store:
        masks = [store.view(view).unpack().mask for view in store.owners()]
    assert [one is not None for one in masks] == [True, True, True, False, False]
    assert [np.count_nonzero(one) for one in masks[:3]] == pytest.approx(
        [np.count_nonzero(mask)] * 3, rel=0.02
    )
    cv2.imwrite(str(folder / "2_mask.png"), mask[1:])
    assert "2.jpg is not the size" in cli(
        "learn", folder.parent, "--memory", tmp_path / "new.db", status=1
    )
