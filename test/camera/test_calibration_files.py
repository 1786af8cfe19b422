import pytest

from icub_recognition.camera.calibration_files import read_calibration, write_calibration
from icub_recognition.errors import InputError
from support import STEREO


def test_every_real_file_gives_plausible_cameras(real_data):
    files = [file for file in (real_data / "calibration").rglob("*") if file.is_file()]
    assert len(files) == 20
    for file in files:
        cameras = read_calibration(str(file))
        assert len(cameras) == (2 if file.name.startswith(("icub", "ost")) else 1)
        assert all(0.4 < lens.k[0] / lens.size[0] < 2 for lens in cameras)


def test_three_formats_of_one_rig_agree(real_data):
    folder = real_data / "calibration/ros/stereo_cam_depth"
    rig = read_calibration(str(folder / "ost.txt"))
    assert rig[1].offset == pytest.approx(0.2421, abs=1e-4)
    assert read_calibration(f"{folder}/left.yaml,{folder}/right.yaml") == rig
    assert read_calibration(f"{folder}/left_opencv.yaml, {folder}/right_opencv.yaml") == rig


def test_an_icub_has_a_baseline_only_with_fixed_eyes(real_data):
    file = str(real_data / "calibration/icub/icwt_authors/icubEyes_640x480.ini")
    assert read_calibration(file)[1].offset == 0
    assert read_calibration(file, fixed_eyes=True)[1].offset == pytest.approx(0.0697, abs=1e-3)


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    file, lens = tmp_path / "right.yaml", STEREO.eye(1).lens
    write_calibration(file, lens)
    file.write_bytes(file.read_text().replace("\n", "\r\n\r\n").encode("utf-8-sig"))
    assert read_calibration(str(file)) == [lens]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("hello", "neither"),
        ("camera_matrix: [1, 2]", "image_width"),
        ("[CAMERA_CALIBRATION_LEFT]\nw 320", "'h'"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "bad").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_calibration(str(tmp_path / "bad"))
