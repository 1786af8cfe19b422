"""The pip route. It drives the same CMakeLists.txt as colcon, against the ROS wheels."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

NAME = "icub_recognition"
ROS_WHEELS = [
    "ros-jazzy-rclpy[fastrtps]",
    "ros-jazzy-diagnostic-msgs",
    "ros-jazzy-sensor-msgs",
    "ros-jazzy-std-srvs",
    "ros-jazzy-visualization-msgs",
]


def build_with_cmake(source: str, folder: Path) -> Path:
    """Build in `folder`, and return the prefix that the result is installed in."""
    import ament_package

    ros = str(Path(ament_package.__file__).parents[4])
    environment = {**os.environ, "AMENT_PREFIX_PATH": ros, "CMAKE_PREFIX_PATH": ros}
    prefix = folder / "prefix"
    shutil.rmtree(folder, ignore_errors=True)  # its cache names pip's previous build environment
    options = [
        "-GNinja",
        "-DCMAKE_BUILD_TYPE=MinSizeRel",
        "-DBUILD_TESTING=OFF",
        f"-DCMAKE_INSTALL_PREFIX={prefix}",
        f"-DPython3_EXECUTABLE={sys.executable}",
        "-DPROGRAM_PYTHON=/usr/bin/env python3",
        "-DPYTHON_INSTALL_DIR=python",
    ]
    for step in (
        ["-S", source, "-B", folder, *options],
        ["--build", folder],
        ["--install", folder, "--strip"],
    ):
        subprocess.run(["cmake", *map(str, step)], check=True, env=environment)
    return prefix


class BuildWithCMake(build_ext):
    def run(self) -> None:
        prefix = build_with_cmake(".", Path(self.build_temp, NAME).resolve())
        tf_prefix = build_with_cmake("cmake/tf2_msgs", Path(self.build_temp, "tf2_msgs").resolve())
        package = next(prefix.rglob(f"{NAME}/msg/__init__.py")).parents[1]
        # The type-support libraries must land in the environment's lib/, where ROS looks.
        patterns = ("lib/*.so", f"lib/{NAME}/*", "share/**/*")
        self.distribution.data_files[:] = [
            (str(file.parent.relative_to(root)), [str(file)])
            for root in (prefix, tf_prefix)
            for pattern in patterns
            for file in root.glob(pattern)
            if file.is_file()
        ]
        # As data too, since an editable install takes nothing else from outside the checkout.
        site = Path("lib/python{}.{}/site-packages".format(*sys.version_info))
        tf_package = next(tf_prefix.rglob("tf2_msgs/msg/__init__.py")).parents[1]
        self.distribution.data_files += [
            (str(site / file.parent.relative_to(tf_package.parent)), [str(file)])
            for file in tf_package.rglob("*")
            if file.suffix in (".py", ".so")
        ]
        ignore = shutil.ignore_patterns("*.c", "__pycache__")
        if self.editable_mode:
            for generated in ("msg", "srv", "action"):
                shutil.copytree(
                    package / generated, Path(NAME, generated), dirs_exist_ok=True, ignore=ignore
                )
            for library in package.glob("*.so"):
                shutil.copy(library, NAME)
            self.run_command("install_data")  # setuptools skips it in an editable install
        else:
            shutil.copytree(package, Path(self.build_lib, NAME), dirs_exist_ok=True, ignore=ignore)

    def get_outputs(self) -> list[str]:
        return []

    def get_output_mapping(self) -> dict[str, str]:
        return {}


def listed(file: str) -> list[str]:
    return [line for line in Path(file).read_text().splitlines() if not line.startswith("#")]


SPEECH, DASK = listed("requirements-speech.txt"), ["dask[distributed]"]
TOOLS = [
    "import-linter",
    "mypy",
    "piper-tts",
    "playwright",
    "pytest",
    "ruff",
    "types-PyYAML",
    "types-tqdm",
]
setup(
    packages=[NAME],
    ext_modules=[Extension(f"{NAME}._interfaces", [])],  # makes the wheel platform-specific
    cmdclass={"build_ext": BuildWithCMake},
    data_files=[(f"share/{NAME}", ["package.xml"])],
    install_requires=ROS_WHEELS + listed("requirements.txt"),
    extras_require={"speech": SPEECH, "dask": DASK, "dev": SPEECH + DASK + TOOLS},
)
