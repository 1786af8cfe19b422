import numpy as np
import pytest

from icub_recognition.camera.frame import SECOND
from icub_recognition.camera.pairing import Pairer
from support import raw

PERIOD = SECOND // 30


def paired_numbers(events):
    """Each event is the time of arrival, the side, the stamp and the frame's number."""
    pairer, pairs = Pairer(), []
    for arrival, side, stamp, number in sorted(events):
        message = raw(np.zeros((1, 1), np.uint8), "mono8", stamp, frame_id=str(number))
        pairs += pairer.add(side, message, arrival)
    return [tuple(int(shot.message.header.frame_id) for shot in pair) for pair in pairs]


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("is_stamped", [True, False])
def test_lost_images_never_put_the_eyes_a_frame_apart(seed, is_stamped):
    random = np.random.default_rng(seed)
    offset, events = int(random.uniform(-0.2, 0.2) * PERIOD), []
    arrived = random.random((100, 2)) > 0.1
    arrived[:5] = True
    for number, side in np.argwhere(arrived).tolist():
        exposure = SECOND + number * PERIOD + side * offset
        delay = side * 3 * PERIOD if is_stamped else 0
        events.append((exposure + delay, side, exposure * is_stamped, number))
    assert paired_numbers(events) == [(n, n) for n in np.flatnonzero(arrived.all(axis=1))]


def test_a_repeated_stamp_and_a_loop_lose_nothing():
    stamps = [1, 2, 2, 3, 1, 2]
    events = [(n, side, stamp * PERIOD, n) for n, stamp in enumerate(stamps) for side in (0, 1)]
    assert paired_numbers(events) == [(n, n) for n in range(6)]
