import os
from datetime import date

from icub_recognition.sources import open_source
from icub_recognition.sources.recording import Recording
from support import frame_of, true_box


def test_frames_that_a_killed_node_left_are_removed_but_a_running_take_is_not(tmp_path):
    def begin():
        recording = Recording(tmp_path)
        recording.add(frame_of("red book"), true_box("red book"))
        return recording

    begin()
    (abandoned,) = tmp_path.iterdir()
    os.utime(abandoned, (0, 0))
    running = begin()
    begin().discard()
    folder = running.keep("book", "", "MIX", date(2020, 1, 1))
    assert len(list(open_source(str(folder)).frames())) == 1
    assert not list(tmp_path.glob(".*"))
