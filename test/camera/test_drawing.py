import shutil
import subprocess

import numpy as np
import pytest

from icub_recognition.camera.drawing import annotate
from icub_recognition.views import Box, TrackedObject
from support import view_of


def drawn(text):
    tracked = TrackedObject(1, Box(20, 60, 80, 80), view_of("blue can", 0))
    return annotate(np.zeros((240, 640, 3), np.uint8), [(tracked, text, True)])


@pytest.mark.parametrize(
    "names", [("чашка", "миска"), ("كوب", "صحن"), ("湯のみ", "お茶碗"), ("☕", "🧸")]
)
def test_names_in_any_script_are_drawn_with_their_own_letters(names):
    query = ["fc-list", f":charset={ord(names[1][0]):x}"]
    if not (shutil.which("fc-list") and subprocess.check_output(query)):
        pytest.skip("fonts-noto-cjk and fonts-noto-color-emoji are not installed")
    assert (drawn(names[0]) != drawn(names[1])).any()


def test_a_caption_that_is_wider_than_the_picture_is_cut_off():
    assert drawn("w" * 100 + " 99%")[50, -1].any()
