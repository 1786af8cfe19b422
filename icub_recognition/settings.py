"""Every setting, declared once. ROS parameters, launch arguments and help derive from these."""

import difflib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import yaml

from icub_recognition.errors import InputError
from icub_recognition.files import config_folder, read_text
from icub_recognition.parameter_files import read_sections

_TRUTH = {"true": True, "yes": True, "on": True, "1": True}
_TRUTH |= {"false": False, "no": False, "off": False, "0": False}


@dataclass(frozen=True)
class Setting:
    default: Any
    meaning: str
    limits: tuple[float, float] | None = None
    choices: tuple[str, ...] = ()
    live: bool = False  # can be changed while the node runs

    @property
    def allowed(self) -> str:
        if self.limits:
            return f"{self.limits[0]:g} to {self.limits[1]:g}"
        return ", ".join(("true", "false") if isinstance(self.default, bool) else self.choices)

    @property
    def help(self) -> str:
        default = f"default {str(self.default).lower()}" if self.default != "" else ""
        facts = "; ".join(filter(None, [self.allowed, default]))
        return f"{self.meaning} ({facts})" if facts else self.meaning

    def parse(self, name: str, value: object) -> Any:
        """Returns the value in this setting's type. It may be given as text."""
        text = "" if value is None else str(value).strip()
        if self.choices:
            text = text.lower().replace("center", "centre")
        try:
            kind = type(self.default)
            parsed = _TRUTH[text.lower()] if kind is bool else kind(text)
        except (KeyError, ValueError):
            parsed = None
        if (
            parsed is None
            or (self.choices and parsed not in self.choices)
            or (self.limits and not self.limits[0] <= parsed <= self.limits[1])
        ):
            raise InputError(f"{name} cannot be {text!r}; it takes {self.allowed}.")
        return parsed


def setting[T](default: T, meaning: str, **constraints: Any) -> T:
    return field(default=default, metadata={"setting": Setting(default, meaning, **constraints)})


@dataclass(frozen=True)
class CameraSettings:
    left_topic: str = setting("left/image_raw", "The topic of the left or colour image.")
    right_topic: str = setting(
        "right/image_raw", "The topic of the right image; `none` for one plain camera."
    )
    depth_topic: str = setting("", "Depth aligned to the colour image; replaces the right eye.")
    left_info_topic: str = setting(
        "", "The left image's camera_info, if not beside the image topic."
    )
    right_info_topic: str = setting("", "The same for the right image, or for the depth image.")
    calibration: str = setting(
        "", "A calibration file, or `LEFT,RIGHT` files, to use in place of camera_info."
    )
    fixed_eyes: bool = setting(
        False, "The iCub's eyes stay in their calibration pose, so icubEyes.ini gives positions."
    )
    depth_scale: float = setting(
        0.001, "Metres per unit of 16-bit depth.", limits=(1e-6, 1), live=True
    )
    camera_name: str = setting(
        "", "For each camera but the first: its tracker's name, and the prefix of its own topics."
    )
    optical_frame: str = setting(
        "", "The TF frame of the left image (z forward, y down), if its header names another."
    )
    detections_topic: str = setting(
        "", "Another detector's `Detection2DArray` on the left image, to use in place of `scene`."
    )
    camera_hint: str = setting("", "Advice about the driver, shown when its images are missing.")


@dataclass(frozen=True)
class TrackerSettings:
    scene: str = setting(
        "auto",
        "What to look for; `auto` is `held`.",
        choices=("auto", "held", "table", "anywhere", "centre"),
        live=True,
    )
    min_range: float = setting(0.15, "Ignore what is nearer (m).", limits=(0, 20), live=True)
    max_range: float = setting(
        0.0, "Ignore what is farther (m); 0 means 1.5 m for `held` and 6 m otherwise.",
        limits=(0, 20), live=True,
    )  # fmt: skip
    ignore_mask: str = setting(
        "", "A picture that is white where the camera sees the robot's own body.", live=True
    )

    def __post_init__(self) -> None:
        if 0 < self.max_range <= self.min_range:
            raise InputError(
                f"min_range ({self.min_range:g}) must be below max_range ({self.max_range:g})."
            )


@dataclass(frozen=True)
class AcquisitionSettings:
    take_duration: float = setting(
        10.0, "The most seconds that a take lasts when no duration is asked for.",
        limits=(0.5, 300), live=True,
    )  # fmt: skip
    recordings: str = setting("", "Also save each take's whole frames below this folder.")
    routine_duration: float = setting(
        20.0, "Seconds for each step of the guided recording; the last is twice as long.",
        limits=(0.5, 150), live=True,
    )  # fmt: skip


@dataclass(frozen=True)
class NetworkSettings:
    models: str = setting("", "A folder with the networks' weights, in place of the hub.")
    device: str = setting(
        "auto", "Where the networks run; `auto` is the CPU.", choices=("auto", "cpu", "cuda")
    )

    @property
    def folder(self) -> Path | None:
        return Path(self.models).expanduser().absolute() if self.models else None


@dataclass(frozen=True)
class RecognitionSettings:
    memory: str = setting(
        "", "The memory's file; by default `$ROS_HOME/icub_recognition/<namespace>/objects.db`."
    )
    network: str = setting("", "A network from `finetune`, in place of the default ones.")
    window: float = setting(
        1.0, "The seconds over which a track's answers are averaged.", limits=(0, 10), live=True
    )
    min_confidence: float = setting(
        0.4, "An object is named at this confidence or more, and is unknown below it.",
        limits=(0, 1), live=True,
    )  # fmt: skip
    publish_tf: bool = setting(False, "Broadcast each named object on /tf.", live=True)


@dataclass(frozen=True)
class WorldSettings:
    world_frame: str = setting(
        "", "The fixed TF frame of poses, such as `map`; without it they are in the camera's."
    )
    base_frame: str = setting("base_link", "The TF frame whose x axis is the robot's ahead.")


@dataclass(frozen=True)
class SourceSettings:
    source: str = setting(
        "", "Play this in a loop in place of a camera: a bag, folder, video, /dev/video0 or `sim`."
    )


@dataclass(frozen=True)
class SpeechSettings:
    speech_input: str = setting("", "A WAV file or a microphone's name; by default the system's.")
    speech_model: str = setting(
        "openai/whisper-base", "Whisper, by its name on the hub or a folder."
    )


@dataclass(frozen=True)
class ConsoleSettings:
    console_port: int = setting(
        8642, "The page's port on 127.0.0.1; if it is busy, a free one is taken.", limits=(0, 65535)
    )


@dataclass(frozen=True)
class LaunchSettings:
    camera: str = setting("", "A camera's preset: icub, ergocub, realsense, zed, oak or usb_cam.")
    params_file: str = setting("", "A YAML file of these settings.")
    namespace: str = setting("", "The ROS namespace of all nodes and names.")
    nodes: str = setting("tracker,acquisition,recognition", "Which nodes to start on this host.")
    console: bool = setting(True, "Serve the web page for teaching.")
    speech: bool = setting(False, "Listen to spoken commands.")
    use_sim_time: bool = setting(False, "Follow /clock, as when a bag is played with --clock.")


GROUPS = (
    LaunchSettings,
    SourceSettings,
    CameraSettings,
    TrackerSettings,
    AcquisitionSettings,
    NetworkSettings,
    RecognitionSettings,
    WorldSettings,
    SpeechSettings,
    ConsoleSettings,
)


def declared(*groups: type) -> dict[str, Setting]:
    return {entry.name: entry.metadata["setting"] for group in groups for entry in fields(group)}


def parse_values(values: Mapping[str, object]) -> dict[str, Any]:
    known = declared(*GROUPS)
    for name in values:
        if name not in known:
            raise InputError(f"There is no setting {name!r}.{did_you_mean(name, known)}")
    return {name: known[name].parse(name, value) for name, value in values.items()}


def without_foreign[T](values: Mapping[str, T]) -> dict[str, T]:
    """Drops other programs' names. A near miss of one of ours stays, so that it is refused."""
    known = declared(*GROUPS)
    anagrams = [sorted(name) for name in known]
    return {
        name: value
        for name, value in values.items()
        if difflib.get_close_matches(name.lower(), known, cutoff=0.88) or sorted(name) in anagrams
    }


def select[T](group: type[T], values: Mapping[str, Any]) -> T:
    """Builds a group of settings from the parsed values that belong to it."""
    return group(**{name: values[name] for name in declared(group) if name in values})


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    close = difflib.get_close_matches(word.lower(), choices, n=1)
    return f" Did you mean {close[0]!r}?" if close else ""


def resolve_settings(given: Mapping[str, object]) -> dict[str, Any]:
    """Returns the given values, with defaults from the file and the preset that they name."""
    values = parse_values(given)
    if values.get("params_file"):
        values = read_settings_file(Path(values["params_file"]).expanduser(), values) | values
    if values.get("camera"):
        values = _read_preset(values["camera"]) | values
    return values


def read_settings_file(path: Path, given: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """Reads a ROS parameter file or plain `name: value` lines. `given` says which nodes are ours."""
    namespace, camera_name = ((given or {}).get(name, "") for name in ("namespace", "camera_name"))
    names = [tracker_name(camera_name), "acquisition", "recognition", "console", "speech"]
    try:
        tree = yaml.safe_load(read_text(path, megabytes=1)) or {}
        shared, own = read_sections(tree, namespace, [*names, "icub_recognition"])
        return parse_values(without_foreign(shared) | own)
    except (OSError, yaml.YAMLError, InputError) as error:
        raise InputError(f"Cannot use {path}: {error}") from error


def tracker_name(camera_name: str) -> str:
    return f"tracker_{camera_name}" if camera_name else "tracker"


def _read_preset(camera: str) -> dict[str, Any]:
    presets = {path.stem: path for path in sorted(config_folder().glob("cameras/*.yaml"))}
    if camera.lower() not in presets:
        raise InputError(f"camera cannot be {camera!r}; it takes {', '.join(presets)}.")
    return read_settings_file(presets[camera.lower()])
