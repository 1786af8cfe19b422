"""Each interface with 1, 100 and 1,000 objects of 10 views, and with larger pictures."""

import base64
import shutil
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from playwright.sync_api import sync_playwright
from rclpy.action import ActionClient
from std_msgs.msg import String
from std_srvs.srv import SetBool

from benchmarks import data
from benchmarks.common import command_seconds, seconds, table
from benchmarks.live import back_and_forth
from benchmarks.system import System, peak_megabytes, running
from icub_recognition import srv
from icub_recognition.action import Teach
from icub_recognition.memory import changes
from icub_recognition.memory.cache import FeatureCache, Key
from icub_recognition.memory.store import Store
from icub_recognition.msg import RecognizedObjects
from icub_recognition.pipeline import Tracker
from icub_recognition.recognition import Recognizer
from icub_recognition.views import Box, View, pictures_in
from icub_recognition.world.model import Location
from icub_recognition.world.solids import Solid
from icub_recognition.world.storage import save_places


def fill(memory: Path, count: int) -> None:
    """The features of 100 real views, reused with noise: the timing does not depend on their values."""
    random = np.random.default_rng(0)
    views = [
        View.of(image).pack() for image in data.images(view.path for view in data.eth_views()[::33])
    ]
    with Recognizer(memory) as recognizer:
        rows = recognizer.embedder.embed([view.unpack() for view in views])
        augmentations = np.stack([recognizer.embedder.embed_augmentations(view) for view in views])

        def noisy(values: np.ndarray) -> bytes:
            varied = values + random.normal(0, 0.003, values.shape)
            lengths = (np.linalg.norm(rows, axis=-1, keepdims=True) for rows in (values, varied))
            return (varied * np.divide(*lengths)).astype(np.float16).tobytes()

        def add_objects(store: Store) -> None:
            for number in range(count):
                own = views[number % 10 * 10 :][:10]
                changes.add_take(store, changes.NewTake(str(number), f"object {number}", "", own))
            FeatureCache(store.database, recognizer.embedder.id).put(
                {
                    Key(v, kind): noisy((augmentations if kind else rows)[(v - 1) % 100])
                    for v in store.owners()
                    for kind in (False, True)
                }
            )

        recognizer.change(add_objects)
        places = (Solid.of_visible(random.uniform(-5, 5, 3), np.full(3, 0.1)) for _ in range(count))
        seen = [
            Location(n, 0.9, n, Box(0, 0, 9, 9), "map", at, True) for n, at in enumerate(places, 1)
        ]
        save_places(recognizer.store, "map", seen)


def run() -> None:
    figures = []
    for count in (1, 100, 1000):
        with tempfile.TemporaryDirectory() as folder:
            fill(memory := Path(folder, "objects.db"), count)
            size = {"file (MB)": memory.stat().st_size // 10**6}
            figures.append(_python(memory) | _nodes(memory) | _commands(memory) | size)
    table(["seconds, unless said", "1 object", "100", "1,000"], figures)
    sizes = (640, 480), (2000, 1500), (8000, 6000)
    table(["seconds", *(f"{w}×{h}" for w, h in sizes)], list(map(_pictures, sizes)))


def _python(memory: Path) -> dict[str, float]:
    images = data.images(view.path for view in data.eth_views()[:10])
    began = time.monotonic()
    with Recognizer(memory) as recognizer:
        return {
            "Recognizer()": time.monotonic() - began,
            "recognize": min(seconds(recognizer.recognize, image) for image in images),
            "learn, 10 images": seconds(recognizer.learn, "new", images),
            "views": seconds(recognizer.views, "new"),
            "rename": seconds(recognizer.rename, "new", "newer"),
            "forget": seconds(recognizer.forget, "object 0"),
            "restore": seconds(recognizer.restore, "object 0"),
            "merge": seconds(recognizer.merge, "newer", "object 0"),
            "undo": seconds(recognizer.undo),
            "check": seconds(recognizer.check),
        }


def _commands(memory: Path) -> dict[str, float]:
    own, export = ("--memory", memory), memory.with_suffix(".zip")
    picture, other = data.eth_views()[0].path, ("--memory", memory.with_stem("other"))
    video, labels = memory.with_suffix(".mp4"), memory.with_suffix(".csv")
    labels.write_text("start,end,label,teach\n0,10,book,yes\n10,40,book,\n")
    (lesson := memory.parent / "pictures/mug").mkdir(parents=True)
    for view in data.eth_views()[:10]:
        shutil.copy(view.path, lesson)
    return {
        "--help": command_seconds("--help"),
        "objects list": command_seconds("objects", "list", *own),
        "recognize IMAGE": command_seconds("recognize", picture, *own),
        "learn, 10 pictures": command_seconds("learn", lesson.parent, *own),
        "replay, 200 pairs": command_seconds("replay", data.BOOK, *own),
        "replay --video": command_seconds("replay", data.BOOK, "--video", video, *own),
        "replay --labels --report": command_seconds(
            "replay", data.BOOK, "--labels", labels, "--report", memory.parent / "report", *own
        ),
        "objects rename": command_seconds("objects", "rename", "mug", "cup", *own),
        "objects forget": command_seconds("objects", "forget", "cup", *own),
        "objects restore": command_seconds("objects", "restore", "cup", *own),
        "objects undo": command_seconds("objects", "undo", *own),
        "objects redo": command_seconds("objects", "redo", *own),
        "objects check": command_seconds("objects", "check", *own),
        "objects history": command_seconds("objects", "history", *own),
        "objects backup": command_seconds("objects", "backup", memory.with_stem("backup"), *own),
        "objects export": command_seconds("objects", "export", export, *own),
        "objects import": command_seconds("objects", "import", export, *other),
        "objects import, again": command_seconds("objects", "import", export, *other),
        "objects purge": command_seconds("objects", "purge", *own),
        "recognize IMAGE, after a purge": command_seconds("recognize", picture, *own),
    }


def _nodes(memory: Path) -> dict[str, float]:
    frames, began = back_and_forth(data.book_frames()[2:]), time.monotonic()
    with (
        running(memory=memory, console=True, world_frame="map") as system,
        system.camera(frames, rate=15),
    ):
        answers = system.client.listen(RecognizedObjects, "recognized_objects", keep=1)
        system.client.wait_for(lambda: answers, "an answer")
        service, namespace = partial(seconds, system.client.call), f"namespace:={system.namespace}"
        return {
            "from launch to the first answer": time.monotonic() - began,
            "list_objects": service(srv.ListObjects, "list_objects"),
            "find_object, a label": _median(system, query="object 0"),
            "find_object, all": _median(system),
            "list_issues": service(srv.ListIssues, "list_issues", 120),
            "export_objects, one": service(
                srv.ExportObjects, "export_objects", labels=["object 0"]
            ),
            "objects rename, while they run": command_seconds(
                "objects", "rename", "object 0", "Object 0", "--memory", memory
            ),
            "a typed question": _question(system),
            "list_views": service(srv.ListViews, "list_views", label="object 0"),
            "rename_object": service(
                srv.RenameObject, "rename_object", label="object 0", new_label="a"
            ),
            "forget_object": service(srv.ForgetObject, "forget_object", label="a"),
            "restore_object": service(srv.RestoreObject, "restore_object", label="a"),
            "undo service": service(srv.Undo, "undo"),
            "redo service": service(srv.Redo, "redo"),
            "list_history": service(srv.ListHistory, "list_history"),
            "the page, with all its pictures": _page(system.console_port),
            "doctor": command_seconds("doctor", namespace),
            "talk, one question": command_seconds("talk", "what do you know?", namespace),
            "learn_object, after a take of 5 s": -5
            + service(srv.LearnObject, "learn_object", label="b", duration=5.0),
            **_action(system),
            "talk, a correction": command_seconds("talk", "no, this is a novel", namespace),
            "the page, 5 photos": seconds(system.post, "upload_photos", **_photos()),
            "find_object, with search": service(srv.FindObject, "find_object", 120, search=True),
            "delete_views": service(srv.DeleteViews, "delete_views", view_id=1),
            "enable": service(SetBool, "enable", data=False),
            "recognition's peak RAM (MB)": peak_megabytes(
                system.launcher.processes["recognition"].pid
            ),
        }


def _median(system: System, **fields: str) -> float:
    call = partial(seconds, system.client.call, srv.FindObject, "find_object", **fields)
    return float(np.median([call() for _ in range(15)]))


def _question(system: System) -> float:
    client = system.client
    replies, voice = (
        client.listen(String, "teacher/reply"),
        client.publisher(String, "teacher/utterance"),
    )
    time.sleep(1)
    voice.publish(String(data="what do you know?"))
    return seconds(client.wait_for, lambda: replies, "a reply")


def _photos() -> dict[str, object]:
    paths = pictures_in(data.DATA / "photos/backpack")[:5]
    files = [{"name": p.name, "data": base64.b64encode(p.read_bytes()).decode()} for p in paths]
    return {"label": "bag", "category": "", "files": files}


def _action(system: System) -> dict[str, float]:
    action, wait_for = ActionClient(system.client.node, Teach, "teach"), system.client.wait_for
    wait_for(action.server_is_ready, "the action")

    def teach(duration: float, cancel: bool) -> None:
        sent = action.send_goal_async(Teach.Goal(label="c", duration=duration))
        goal = wait_for(sent.result, "the goal")
        if cancel:
            goal.cancel_goal_async()
        wait_for(goal.get_result_async().result, "the result")

    return {
        "teach, cancelled at once": seconds(teach, 60.0, cancel=True),
        "teach, after a take of 5 s": seconds(teach, 5.0, cancel=False) - 5,
    }


def _page(port: int) -> float:
    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        began = time.monotonic()
        page.goto(f"http://127.0.0.1:{port}/")
        page.locator("#objects img").first.wait_for()
        page.locator("#picture").wait_for()
        return time.monotonic() - began


def _pictures(size: tuple[int, int]) -> dict[str, float]:
    frames = [
        replace(frame, image=cv2.resize(frame.image, size), right=cv2.resize(frame.right, size))
        for frame in data.book_frames()[50:55]
    ]
    images, tracker = [frame.image for frame in frames], Tracker()
    mask = cv2.circle(np.zeros(size[::-1], np.uint8), size, size[1], 255, cv2.FILLED)
    with Recognizer() as recognizer:
        return {
            "learn, for each of 5 images": seconds(recognizer.learn, "book", images) / len(images),
            "recognize": min(seconds(recognizer.recognize, image) for image in images),
            "with a mask": min(seconds(recognizer.recognize, image, mask) for image in images),
            "the tracker, on a pair": min(seconds(tracker.process, frame) for frame in frames),
        }
