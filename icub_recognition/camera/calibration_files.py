"""Calibration files: ROS and OpenCV YAML, ROS ini (ost.txt), and the iCub's icubEyes.ini."""

import re
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import yaml

from icub_recognition.camera.calibration import Calibration
from icub_recognition.errors import InputError
from icub_recognition.files import read_text

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"


def read_calibration(names: str, fixed_eyes: bool = False) -> list[Calibration]:
    """Reads one file, or `LEFT,RIGHT` files. Returns the left camera first."""
    cameras = []
    for name in [names] if Path(names).expanduser().is_file() else names.split(","):
        path = Path(name.strip()).expanduser()
        try:
            text = read_text(path, megabytes=1, errors="replace")  # only its numbers count
            cameras += [one.checked() for one in _parse(text.lower(), fixed_eyes)]
        except OSError as error:
            raise InputError(f"Cannot read the calibration {path}: {error.strerror}.") from error
        except KeyError as error:
            raise InputError(f"The calibration {path} has no {error.args[0]}.") from error
        except (ValueError, TypeError, yaml.YAMLError, cv2.error) as error:
            raise InputError(f"Cannot use the calibration {path}: {error}") from error
    if len(cameras) > 2:
        raise InputError(f"The calibration {names} describes {len(cameras)} cameras, not 1 or 2.")
    return cameras


def write_calibration(path: Path, lens: Calibration) -> None:
    """Writes the YAML format of ROS's camera_info_manager."""

    def matrix(rows: int, values: tuple[float, ...]) -> dict[str, object]:
        return {"rows": rows, "cols": len(values) // rows, "data": list(values)}

    document = {
        "image_width": lens.size[0],
        "image_height": lens.size[1],
        "camera_name": path.stem,
        "camera_matrix": matrix(3, lens.k),
        "distortion_model": lens.model,
        "distortion_coefficients": matrix(1, lens.d),
        "rectification_matrix": matrix(3, lens.r),
        "projection_matrix": matrix(3, lens.p),
    }
    path.write_text(yaml.safe_dump(document, sort_keys=False, default_flow_style=None))


def _parse(text: str, fixed_eyes: bool) -> list[Calibration]:
    if "[camera_calibration" in text:
        return _parse_icub(text, fixed_eyes)
    if "[image]" in text:
        return [_parse_ros_ini(part) for part in text.split("[image]")[1:]]
    if "camera_matrix" in text:
        return [_parse_yaml(text)]
    raise ValueError("it is neither a camera_info YAML, an ost.txt nor an icubEyes.ini.")


def _parse_yaml(text: str) -> Calibration:
    # OpenCV's first line is not YAML. BaseLoader ignores its tags, and reads all values as text.
    document = yaml.load(re.sub(r"%yaml:.*", "", text), yaml.BaseLoader)

    def numbers(name: str) -> list[float]:
        entry: Any = document.get(name, [])
        return np.array(entry["data"] if isinstance(entry, dict) else entry, float).tolist()

    size = int(document["image_width"]), int(document["image_height"])
    names = "camera_matrix", "distortion_coefficients", "rectification_matrix", "projection_matrix"
    k, d, r, p = map(numbers, names)
    return Calibration.of(size, k, d, r, p, document.get("distortion_model", ""))


def _numbers_after(name: str, text: str) -> list[float]:
    match = re.search(rf"^\s*{name}[\s=(]+((?:{_NUMBER}(?:\s+|\)|$))+)", text, re.MULTILINE)
    if not match:
        raise KeyError(f"numbers for {name!r}")
    return [float(number) for number in re.findall(_NUMBER, match[1])]


def _parse_ros_ini(text: str) -> Calibration:
    names = "width", "height", "camera matrix", "distortion", "rectification", "projection"
    (width,), (height,), k, d, r, p = (_numbers_after(name, text) for name in names)
    return Calibration.of((int(width), int(height)), k, d, r, p)


def _parse_icub(text: str, fixed_eyes: bool) -> list[Calibration]:
    sections = dict(re.findall(r"^\s*\[(\w+)\]([^\[]*)", text, re.MULTILINE))
    eyes = []
    for side in ("left", "right"):
        section = sections[f"camera_calibration_{side}"]
        names = "w", "h", "fx", "fy", "cx", "cy", "k1", "k2", "p1", "p2"
        width, height, fx, fy, cx, cy, *d = (_numbers_after(name, section)[0] for name in names)
        k = [fx, 0, cx, 0, fy, cy, 0, 0, 1]
        eyes.append(Calibration.of((int(width), int(height)), k, d, model="plumb_bob"))
    if not fixed_eyes:  # HN, the transform between the eyes, holds only in the calibrated pose
        return eyes
    left, right = eyes
    pose = np.reshape(_numbers_after("hn", sections["stereo_disparity"]), (4, 4))
    r1, r2, p1, p2, *_ = cv2.stereoRectify(
        left.matrix, np.array(left.d), right.matrix, np.array(right.d), left.size,
        pose[:3, :3].copy(), pose[:3, 3:].copy(), alpha=0,
    )  # fmt: skip
    return [
        Calibration.of(left.size, left.k, left.d, r1, p1),
        Calibration.of(right.size, right.k, right.d, r2, p2),
    ]
