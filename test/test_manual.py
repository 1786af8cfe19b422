"""Runs the manual's own commands and Python, as they are printed, on real pictures."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from benchmarks import data
from benchmarks.simulated_world import record_world
from benchmarks.voices import spoken
from icub_recognition.files import config_folder, default_memory
from icub_recognition.msg import RecognizedObjects, Take
from icub_recognition.nodes.clients.client import Client, isolate
from icub_recognition.nodes.common.messages import to_roi, to_time
from icub_recognition.recognition import Recognizer
from icub_recognition.sources.video import VideoWriter
from icub_recognition.views import shrink
from support import camera_messages, write_bag


def blocks(page, language):
    text = (config_folder().parent / "docs" / page).read_text()
    return "\n".join(re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE))


def commands(page):
    lines = [shlex.split(line, comments=True) for line in blocks(page, "bash").splitlines()]
    own = [words for words in lines if words[:1] == ["icub-recognition"]]
    assert own
    return own


@contextmanager
def nodes(words):
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as process:
        try:
            awaited = {"Ready"} | ({"Listening"} if "speech:=true" in words else set())
            for line in process.stderr:
                if not (awaited := {word for word in awaited if word not in line}):
                    break
            assert not awaited
            yield
        finally:
            process.terminate()
    assert process.returncode == 0


def run(words):
    print("$", shlex.join(words), flush=True)
    if words[1] == "run":
        with nodes(words):
            pass
    elif words[1] == "talk":
        with nodes(["icub-recognition", "run", "source:=sim"]):
            assert "I learnt" in subprocess.check_output(words, text=True)
    else:
        subprocess.run(words, check=True)


def copy_pictures(paths, folder):
    Path(folder).mkdir(parents=True, exist_ok=True)
    for path in paths:
        shutil.copy(path, folder)


@pytest.fixture(autouse=True)
def new_user(real_data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ROS_HOME", str(tmp_path))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)


def test_every_link_between_the_pages_leads_to_a_heading():
    root = config_folder().parent
    for page in (root / "README.md", *root.glob("docs/*.md")):
        for file, anchor in re.findall(r"\]\(([\w./]*)(?:#([\w-]+))?\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), (page.name, file)
            if anchor:
                headings = re.findall(r"^#+ (.+)", target.read_text(), re.MULTILINE)
                assert anchor in [text.lower().replace(" ", "-") for text in headings], page.name


def test_the_python_example(capsys):
    *images, image = data.images(data.eth(lambda view: view.name == "cup1")["cup1"][-6:])
    exec(blocks("interfaces.md", "python"), {"images": images, "image": image})
    assert capsys.readouterr().out.startswith("red mug cup ")
    with Recognizer("objects.db") as recognizer:
        assert recognizer.labels == ["mug"]


@pytest.mark.long
def test_the_commands_for_teaching(microphone):
    copy_pictures(data.eth(lambda view: view.name == "cup1")["cup1"], "photos/mug")
    pytest.importorskip("soundfile").write("commands.wav", spoken("What is this?"), 16_000)
    for words in commands("teaching.md") + commands("memory.md"):
        run(words)
    with Recognizer("other.db") as recognizer:
        assert recognizer.labels == ["red mug"]


@pytest.mark.long
def test_the_commands_and_the_python_for_finding(capfd):
    *taught, shown = data.eth(lambda view: view.name == "cup1")["cup1"][-9:]
    copy_pictures(taught, "photos/mug")
    shutil.copy(shown, "table.jpg")
    for words in commands("finding.md"):
        run(words)
    assert "table.jpg\tmug\t" in capfd.readouterr().out
    shutil.copy(default_memory(), "objects.db")
    exec(blocks("finding.md", "python"), {"image": data.images([shown])[0]})
    assert capfd.readouterr().out.startswith("mug None ")


@pytest.mark.long
def test_the_commands_for_evaluation():
    Path("showing").symlink_to(data.BOOK)
    Path("labels.csv").write_text(blocks("evaluation.md", "csv"))
    frames = data.book_frames()[:30]
    take = Take(id="1", label="novel", box=to_roi(data.book_boxes()[min(data.book_boxes())]))
    take.start, take.end = to_time(frames[0].stamp), to_time(frames[-1].stamp)
    moments = [(frame.stamp, camera_messages(frame)) for frame in frames]
    write_bag(Path("session"), [*moments, (frames[-1].stamp, {"teacher/takes": take})])
    for name, paths in data.eth(lambda view: view.rank <= 3).items():
        copy_pictures(paths[::14], f"eth80/{name}")
    record_world(Path("recordings"), objects=1, frames=2, transformations=("ROT3D", "MIX"))
    for words in commands("evaluation.md"):
        run(words)
    for made in ("out.jsonl", "out.mp4", "report/index.html", "results/instances.png"):
        assert Path(made).stat().st_size
    with Recognizer("objects.db") as recognizer:
        assert recognizer.labels == ["book", "novel"]


@pytest.mark.long
def test_the_tutorial_with_a_video_in_place_of_the_webcam(tmp_path):
    isolate()
    held = data.plain_video("wild6")[90:200]
    with closing(VideoWriter(tmp_path / "webcam.mp4", 30)) as video:
        for frame in (held + held[::-1]) * 6:  # to and fro, as a webcam has no cuts
            video.write(shrink(frame.image, 640))
    (run_nodes,) = commands("tutorial.md")
    with nodes([word.replace("/dev/video0", str(tmp_path / "webcam.mp4")) for word in run_nodes]):
        with Client("test") as client:
            answers = client.listen(RecognizedObjects, "recognized_objects", keep=1)
            client.wait_for(lambda: answers and answers[-1].objects, "an outline", 120)
        talk = ["icub-recognition", "talk", "this is a mug"]
        assert "I learnt mug" in subprocess.check_output(talk, text=True)
        task = [sys.executable, "-c", blocks("tutorial.md", "python")]
        assert "mug True" in subprocess.check_output(task, text=True)
