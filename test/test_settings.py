import pytest

from icub_recognition.errors import InputError
from icub_recognition.files import config_folder
from icub_recognition.nodes.graph import SCRATCH_MEMORY, describe_nodes
from icub_recognition.settings import GROUPS, declared, resolve_settings


def test_arguments_beat_the_file_which_beats_the_preset(tmp_path):
    file = tmp_path / "robot.yaml"
    file.write_text(
        "tracker:\n  ros__parameters:\n    camera: RealSense\n    left_topic: /a\n    min_range: 1\n"
    )
    values = resolve_settings({"params_file": file, "min_range": "0.4", "scene": "Center"})
    assert (values["left_topic"], values["min_range"], values["scene"]) == ("/a", 0.4, "centre")
    assert "aligned_depth" in values["depth_topic"]
    assert "align_depth.enable:=true" in values["camera_hint"]


@pytest.mark.parametrize("camera", ["icub", "ergocub", "realsense", "zed", "oak", "usb_cam"])
def test_each_preset_names_its_topics(camera):
    assert resolve_settings({"camera": camera})["left_topic"].startswith("/")


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"max_rnge": "1"}, "Did you mean 'max_range'"),
        ({"max_range": "nan"}, "0 to 20"),
        ({"scene": "floor"}, "held, table"),
        ({"speech": "maybe"}, "true, false"),
        ({"camera": "kinect"}, "realsense"),
    ],
)
def test_a_bad_setting_is_refused_by_name(given, cause):
    with pytest.raises(InputError, match=cause):
        resolve_settings(given)


def test_the_manual_lists_every_setting_as_it_is_declared():
    manual = (config_folder().parent / "docs/settings.md").read_text()
    rows = [f"| `{name}` | {setting.help} |" for name, setting in declared(*GROUPS).items()]
    assert [row for row in rows if row not in manual] == []


@pytest.mark.parametrize(
    ("source", "is_scratch"),
    [
        ("/dev/video0", False),
        ("/dev/v4l/by-id/usb-cam", False),
        ("sim", True),
        ("/dev/shm/bag", True),
    ],
)
def test_only_a_live_camera_as_the_source_keeps_its_memory(source, is_scratch):
    arguments = describe_nodes(resolve_settings({"source": source}))["recognition"]
    assert any(SCRATCH_MEMORY in word for word in arguments) == is_scratch
