import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from benchmarks import data
from benchmarks.common import taught
from icub_recognition.cli import main
from icub_recognition.recognition import Recognizer
from support import FIXTURES


@pytest.fixture(autouse=True, scope="session")
def private_ros_home(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ROS_HOME", str(tmp_path_factory.mktemp("ros")))
        yield


@pytest.fixture(scope="session")
def real_data():
    if not data.DATA.is_dir():
        pytest.skip(f"the real data is not at {data.DATA}")
    return data.DATA


@pytest.fixture(scope="session")
def _cartons(real_data, tmp_path_factory):
    memory = tmp_path_factory.mktemp("cartons") / "objects.db"
    taught(data.cartons("train"), memory).close()
    return memory


@pytest.fixture
def cartons_memory(_cartons, tmp_path):
    return shutil.copy(_cartons, tmp_path / "cartons.db")


@pytest.fixture
def recognizer():
    with Recognizer() as empty:
        yield empty


@pytest.fixture
def microphone(tmp_path, monkeypatch):
    """The default input of a private sound server, which hears whatever `paplay` plays."""
    if not shutil.which("pulseaudio"):
        pytest.skip("a virtual microphone needs pulseaudio, libasound2-plugins and libportaudio2")
    socket = tmp_path / "pulse"
    modules = "null-sink", f"native-protocol-unix auth-anonymous=1 socket={socket}"
    command = ["pulseaudio", "-n", "--exit-idle-time=-1", *(f"-Lmodule-{one}" for one in modules)]
    with subprocess.Popen(command, env={"HOME": tmp_path, "PATH": os.defpath}) as server:
        while not socket.exists() and server.poll() is None:
            time.sleep(0.1)
        monkeypatch.setenv("PULSE_SERVER", f"unix:{socket}")
        yield
        server.terminate()


@pytest.fixture
def cli(capsys, caplog, monkeypatch):
    """Runs a command, checks its exit status, and returns all that it printed and logged."""
    monkeypatch.setattr("signal.signal", lambda *_: None)  # pytest keeps its own handlers

    def run(*words, status=0):
        caplog.clear()
        actual = main([str(word) for word in words])
        printed = capsys.readouterr()
        assert actual == status, printed.err
        return printed.out + (printed.err if status else "") + caplog.text

    return run


@pytest.fixture
def memory(tmp_path):
    """Of format 1. It knows the blue can and the red book, and has forgotten the tea tin."""
    return Path(shutil.copy(FIXTURES / "format-1/objects.db", tmp_path))
