"""Soaks, hosts and installs: `make check-long`."""

import os
import re
import shutil
import subprocess
import sys
import time
from collections import Counter
from contextlib import ExitStack

import numpy as np
import pytest
from tf2_msgs.msg import TFMessage

from benchmarks import data
from benchmarks.common import answers
from benchmarks.live import RATE, Latencies, back_and_forth
from benchmarks.orbit import Standing, frame_of, head_at, transforms
from benchmarks.system import peak_megabytes, repeating, running
from icub_recognition.files import config_folder
from icub_recognition.msg import RecognizedObjects
from icub_recognition.nodes.common.messages import from_xyz
from icub_recognition.recognition import Recognizer
from icub_recognition.srv import FindObject, ForgetObject, LearnObject, RenameObject, Undo

pytestmark = pytest.mark.long
CHECKOUT = config_folder().parent
COMMAND = [sys.executable, "-m", "icub_recognition.cli"]
JAZZY = ["numpy==1.26.*", "opencv-python-headless==4.9.*"]


def test_thirty_minutes_at_30_hz_with_teaching(cartons_memory):
    """Each minute has a lesson and two other changes. Names are checked in its other seconds."""
    sizes = []
    with (
        running(memory=cartons_memory, console=True) as system,
        system.camera(back_and_forth(data.book_frames()), RATE),
    ):
        latencies, nodes, call = (
            Latencies(system),
            dict(system.launcher.processes),
            system.client.call,
        )
        names = system.client.listen(RecognizedObjects, "recognized_objects")

        def teach_for_a_minute(minute):
            end = time.monotonic() + 60
            assert call(LearnObject, "learn_object", label=f"book {minute}", duration=10.0).success
            assert call(
                RenameObject, "rename_object", label=f"book {minute}", new_label="mug"
            ).success
            assert call(Undo, "undo").success
            assert call(ForgetObject, "forget_object", label=f"book {minute - 1}").success == (
                minute > 0
            )
            time.sleep(1)
            names.clear()
            time.sleep(end - time.monotonic())

        for minute in range(30):
            answered, times = latencies.during(lambda minute=minute: teach_for_a_minute(minute))
            said = Counter(one.label for frame in names.copy() for one in frame.objects)
            right, prompt = said[f"book {minute}"] / said.total(), np.mean(times < 100)
            sizes.append([peak_megabytes(process.pid, "VmRSS") for process in nodes.values()])
            print(
                f"minute {minute}: {answered:.1%} answered, {prompt:.1%} within 100 ms, median "
                f"{np.median(times):.0f} ms, {right:.1%} named rightly, MB {sizes[-1]}",
                flush=True,
            )
            assert min(answered, prompt) >= 0.95
            assert np.median(times) < 50
            assert right >= 0.9
            assert said.keys() <= {f"book {minute}", ""}
            assert max(sizes[-1]) < 1500
        assert system.launcher.processes == nodes
    assert (np.median(sizes[-5:], axis=0) < 1.15 * np.median(sizes[5:10], axis=0)).all()
    with Recognizer(cartons_memory) as recognizer:
        results = answers(recognizer, data.cartons("test", most=5))
    assert np.mean([answer.label == label for label, answer in results]) > 0.85


def test_ten_minutes_round_a_table_with_lessons_and_undos():
    """The camera never rests. Every half minute the can moves, is taught, searched for and undone."""
    book, places = Standing("red book", -0.17, yaw=0.5), (0.12, 0.28)
    cans = [Standing("blue can", x) for x in places]
    heads = [head_at(0.2 * np.sin(n * np.pi / 60)) for n in range(-30, 30)]
    drives = [back_and_forth([frame_of(head, [book, can]) for head in heads]) for can in cans]
    turn, sizes, figures = 0, [], []
    with running(
        scene="table", world_frame="map", depth_topic="depth/image_raw", console=True
    ) as system:
        client, nodes = system.client, dict(system.launcher.processes)

        def publish(index):
            frame, stamp = drives[turn % 2](index), time.time_ns()
            system.stamps.append(stamp)
            client.publisher(TFMessage, "/tf").publish(
                transforms(frame.pose, stamp, frame.frame_id)
            )
            client.publish_frame(frame, stamp)

        def teach(label, index):
            both = client.wait_for(lambda: len(last := names[-1].objects) == 2 and last, "both")
            from_left = sorted(both, key=lambda one: one.roi.x_offset)
            fields = {"label": label, "duration": 3.0, "track_id": from_left[index].track_id}
            assert client.call(LearnObject, "learn_object", **fields).success

        def one_round():
            time.sleep(8)
            teach("can", -1)
            time.sleep(3)
            found = client.call(FindObject, "find_object", 120, search=True).objects
            assert sorted((one.label, one.in_view) for one in found) == [
                ("book", True),
                ("can", True),
            ]
            for one in found:
                truth = book if one.label == "book" else cans[turn % 2]
                assert from_xyz(one.pose.pose.position) == pytest.approx(truth.centre, abs=0.02)
            assert client.call(Undo, "undo").success
            time.sleep(1)
            names.clear()
            time.sleep(12)

        with repeating(publish, RATE):
            names, latencies = (
                client.listen(RecognizedObjects, "recognized_objects"),
                Latencies(system),
            )
            client.wait_for(lambda: names, "an answer")
            teach("book", 0)
            for turn in range(20):
                answered, times = latencies.during(one_round)
                said = Counter(
                    tuple(sorted(one.label for one in frame.objects)) for frame in names.copy()
                )
                listed, prompt = said["", "book"] / said.total(), np.mean(times < 100)
                right = sum(n for labels, n in said.items() if "book" in labels) / said.total()
                sizes.append([peak_megabytes(process.pid, "VmRSS") for process in nodes.values()])
                print(
                    f"round {turn}: {answered:.1%} answered, {prompt:.1%} within 100 ms, "
                    f"the book named in {right:.1%}, the can listed in {listed:.1%}, MB {sizes[-1]}",
                    flush=True,
                )
                figures.append((answered, prompt, right, listed))
                assert all(" ".join(labels).split() in ([], ["book"]) for labels in said)
                assert max(sizes[-1]) < 1500
        assert system.launcher.processes == nodes
    assert (np.mean(figures, axis=0) >= (0.95, 0.95, 0.9, 0.8)).all()
    assert (np.median(sizes[-5:], axis=0) < 1.15 * np.median(sizes[5:10], axis=0)).all()


@pytest.fixture
def hosts():
    """Two network namespaces, joined by a cable and to nothing else."""
    names = [f"icub{os.getpid()}{side}" for side in "ab"]
    if not shutil.which("ip") or subprocess.run(["ip", "netns", "add", names[0]]).returncode:
        pytest.skip("network namespaces need iproute2 and root")
    lines = [
        f"netns add {names[1]}",
        f"link add eth0 netns {names[0]} type veth peer eth0 netns {names[1]}",
    ]
    for number, name in enumerate(names, 1):
        settings = f"address add 10.77.0.{number}/24 dev eth0", "link set eth0 up", "link set lo up"
        lines += [f"-n {name} {line}" for line in (*settings, "route add 224.0.0.0/4 dev eth0")]
    try:
        for line in lines:
            subprocess.run(["ip", *line.split()], check=True)
        yield names
    finally:
        for name in names:
            subprocess.run(["ip", "netns", "delete", name])


def test_on_two_hosts_with_no_shared_disk_and_no_way_to_the_hub(recognizer, hosts, tmp_path):
    environment = os.environ | {
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET",
        "ROS_HOME": str(tmp_path),
    }

    def on(host, *words):
        private = f'mount -t tmpfs none /dev/shm && mount -t tmpfs none {tmp_path} && exec "$@"'
        return ["ip", "netns", "exec", host, "sh", "-c", private, "-", *COMMAND, *words]

    with ExitStack() as stack:
        for host, words in zip(
            hosts,
            (["nodes:=tracker,acquisition", "source:=sim"], ["nodes:=recognition"]),
            strict=True,
        ):
            process = stack.enter_context(
                subprocess.Popen(on(host, "run", *words), env=environment)
            )
            stack.callback(process.terminate)
        talk = on(hosts[1], "talk", "this is a box", "what do you know?")
        time.sleep(3)
        assert "I know box." in subprocess.check_output(
            talk, env=environment, text=True, timeout=120
        )


def test_with_the_models_cached_nothing_is_sent_beyond_loopback(tmp_path):
    if not shutil.which("strace"):
        pytest.skip("strace is not installed")
    pytest.importorskip("soundfile").write(tmp_path / "quiet.wav", np.zeros(160_000), 16_000)
    settings = {"source": "sim", "speech": True, "speech_input": tmp_path / "quiet.wav"}
    with running(**settings) as system:  # the first start may download
        system.client.wait_for(lambda: "Listening" in system.log(), "speech", 600)

    trace = [
        "strace",
        "-f",
        "-o",
        tmp_path / "calls",
        "-e",
        "trace=connect,sendto,sendmsg,sendmmsg",
    ]
    run = [*COMMAND, "run", *(f"{name}:={value}" for name, value in settings.items())]
    said = subprocess.run([*trace, "timeout", "60", *run], capture_output=True, text=True).stderr
    assert "Ready" in said
    assert "Listening" in said
    peers = set(re.findall(r'port=htons\((\d+)\).*?"([^"]+)"', (tmp_path / "calls").read_text()))
    assert peers
    # DDS's own ports start at 7400; a name lookup or a proxy on loopback would be elsewhere.
    assert all(host == "127.0.0.1" and 7400 <= int(port) < 33000 for port, host in peers), peers


@pytest.mark.parametrize(
    ("python", "route", "pins"), [("python3.12", "wheel", JAZZY), ("python3.14", "git", [])]
)
def test_a_clean_install_runs_the_demo(tmp_path, python, route, pins):
    if not shutil.which(python) or subprocess.run([python, "-V"]).returncode:
        pytest.skip(f"{python} is not installed")
    environment = {
        k: v
        for k, v in os.environ.items()
        if k not in ("LD_LIBRARY_PATH", "_ROS_WHEELS_BOOTSTRAP_COMPLETE")
    }
    environment["XDG_CACHE_HOME"] = str(tmp_path / "cache")

    def run(*words):
        subprocess.run(words, cwd=tmp_path, env=environment, check=True)

    run(python, "-m", "venv", "venv")
    target = f"git+{CHECKOUT.as_uri()}"
    if route == "wheel":
        run("venv/bin/pip", "wheel", "--no-deps", target)
        (target,) = tmp_path.glob("*.whl")
    run("venv/bin/pip", "install", "--quiet", target, *pins)
    run("venv/bin/icub-recognition", "demo")
    assert (tmp_path / "demo.mp4").stat().st_size > 100_000
    shutil.rmtree(tmp_path / "venv")
