import pytest

from icub_recognition.errors import InputError
from icub_recognition.files import config_folder
from icub_recognition.nodes.graph import SCRATCH_MEMORY, describe_nodes
from icub_recognition.settings import GROUPS, declared, resolve_settings
from icub_recognition.views import Box
from support import RGBD, STEREO, camera_messages, frame_of, read_lines, true_box, write_bag


def test_arguments_beat_the_file_which_beats_the_preset(tmp_path):
    file = tmp_path / "robot.yaml"
    file.write_text(
        "tracker:\n  ros__parameters:\n    camera: RealSense\n    left_topic: /a\n    min_range: 1\n"
    )
    values = resolve_settings({"params_file": file, "min_range": "0.4", "scene": "Center"})
    assert (values["left_topic"], values["min_range"], values["scene"]) == ("/a", 0.4, "centre")
    assert "aligned_depth" in values["depth_topic"]
    assert "align_depth.enable:=true" in values["camera_hint"]


@pytest.mark.parametrize(
    ("camera", "colour", "other"),
    [
        ("icub", "icub/left/cam", "icub/right/cam"),
        ("ergocub", "camera_rgbd/color/image_rect_color", "camera_rgbd/depth/image_rect"),
        (
            "realsense",
            "camera/camera/color/image_raw",
            "camera/camera/aligned_depth_to_color/image_raw",
        ),
        ("zed", "zed/zed_node/rgb/color/rect/image", "zed/zed_node/depth/depth_registered"),
        ("oak", "oak/rgb/image_rect", "oak/stereo/image_raw"),
        ("oak", "oak/rgb/image_raw", "oak/stereo/image_raw"),
        ("icub", "icub/cam/left", "icub/cam/right"),
        ("usb_cam", "image_raw", None),
    ],
)
def test_a_preset_finds_the_object_on_its_drivers_topics(cli, tmp_path, camera, colour, other):
    """The bag also has another camera on the default topics, which sees no object."""
    frame = frame_of("red book", 0, STEREO if camera == "icub" else RGBD)
    images = [m for topic, m in camera_messages(frame).items() if topic.endswith("image_raw")]
    driver = {topic: image for topic, image in zip((colour, other), images, strict=True) if topic}
    bag = write_bag(tmp_path / "bag", [(frame.stamp, camera_messages(frame_of(None)) | driver)])
    scene = "auto" if other else "centre"  # in one still frame, nothing is being shown
    said = cli("replay", bag, f"camera:={camera}", f"scene:={scene}", "--output", tmp_path / "out")
    assert f"Reading {' and '.join(f'/{topic}' for topic in driver)}." in said
    ((found,),) = (line["objects"] for line in read_lines(tmp_path / "out"))
    assert other is None or Box(*found["box"]).iou(true_box("red book")) > 0.8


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


def test_a_whole_robots_parameter_file_gives_each_tracker_its_own_section(tmp_path):
    file = tmp_path / "robot.yaml"
    file.write_text(
        "/**:\n  ros__parameters: {use_sim_time: true, robot_name: icub}\n"
        "amcl:\n  ros__parameters: {max_particles: 500, max_range: 12}\n"
        "/left/tracker:\n  ros__parameters: {max_range: 1}\n"
        "/right/tracker:\n  ros__parameters: {max_rnge: 2}\n"
    )
    values = resolve_settings({"params_file": file, "namespace": "left"})
    assert (values["max_range"], values["use_sim_time"]) == (1, True)
    with pytest.raises(InputError, match="Did you mean 'max_range'"):
        resolve_settings({"params_file": file, "namespace": "right"})
