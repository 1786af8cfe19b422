import struct

import cv2
import numpy as np
import pytest

from icub_recognition.camera.encodings import decode_colour, decode_depth
from icub_recognition.errors import InputError
from icub_recognition.nodes.common.messages import to_bytes
from support import compressed, raw

# Smooth, so that subsampled colour comes back nearly as it was.
RGB = cv2.resize(
    np.uint8([[[200, 40, 30], [30, 180, 60]], [[20, 50, 210], [220, 220, 90]]]), (64, 48)
)
GREY = cv2.cvtColor(RGB, cv2.COLOR_RGB2GRAY)
DEPTH = np.random.default_rng(0).integers(0, 4, (12, 16)).astype(np.uint16) * 1234


def mosaic(pattern):
    channels = np.tile(np.reshape(["rgb".index(letter) for letter in pattern], (2, 2)), (24, 32))
    return np.take_along_axis(RGB, channels[..., None], axis=2)[..., 0]


def planes():
    yuv = cv2.cvtColor(RGB, cv2.COLOR_RGB2YUV_I420)
    return yuv[:48], *yuv[48:].reshape(2, 24, 32)


def interleaved(luma_first):
    y, u, v = planes()
    chroma = np.dstack([u, v]).reshape(24, 64).repeat(2, axis=0)
    return np.dstack([y, chroma] if luma_first else [chroma, y])


COLOUR = {
    "rgb8": RGB, "bgr8": RGB[..., ::-1], "8UC3": RGB[..., ::-1],
    "rgba8": np.dstack([RGB, GREY]), "bgra8": np.dstack([RGB[..., ::-1], GREY]),
    "rgb16": RGB * np.uint16(257), "bgr16": RGB[..., ::-1] * np.uint16(256),
    "uyvy": interleaved(False), "yuv422": interleaved(False),
    "yuyv": interleaved(True), "yuv422_yuy2": interleaved(True),
    "nv12": np.vstack([planes()[0], np.dstack(planes()[1:]).reshape(24, 64)]),
    "bayer_rggb16": mosaic("rggb") * np.uint16(257),
    **{f"bayer_{pattern}8": mosaic(pattern) for pattern in ("rggb", "bggr", "gbrg", "grbg")},
}  # fmt: skip


@pytest.mark.parametrize("layout", [{}, {"padding": 10, "big_endian": True}])
@pytest.mark.parametrize("encoding", COLOUR)
def test_every_colour_encoding_gives_the_same_picture(encoding, layout):
    decoded = decode_colour(
        raw(np.ascontiguousarray(COLOUR[encoding]), encoding, height=48, **layout)
    )
    assert np.abs(decoded.astype(int) - RGB).mean() < 3


@pytest.mark.parametrize(
    ("encoding", "factor"), [("mono8", np.uint8(1)), ("mono16", np.uint16(257))]
)
def test_grey_becomes_three_equal_channels(encoding, factor):
    assert (decode_colour(raw(GREY * factor, encoding)) == GREY[..., None]).all()


@pytest.mark.parametrize(
    ("description", "pixels"),
    [
        ("png", RGB[..., ::-1]),
        ("", RGB[..., ::-1]),
        ("rgb8; png compressed bgr8", RGB[..., ::-1]),
        ("rgb8; png compressed rgb8", RGB),
        ("bgra8; png compressed bgra8", COLOUR["bgra8"]),
        ("bayer_grbg8; png compressed ", mosaic("grbg")),
    ],
)
def test_compressed_colour_follows_its_format(description, pixels):
    assert np.abs(decode_colour(compressed(pixels, description)).astype(int) - RGB).mean() < 3


@pytest.mark.parametrize(
    ("description", "prefix"),
    [
        ("16UC1; compressedDepth", bytes(12)),
        ("16UC1; compressedDepth png", bytes(12)),
        ("16UC1; png compressed ", b""),
    ],
)
def test_compressed_depth(description, prefix):
    assert decode_depth(compressed(DEPTH, description, prefix=prefix), 0.001) == pytest.approx(
        DEPTH / 1000
    )


def test_rvl_depth():
    numbers, previous, values = [], 0, DEPTH.ravel().tolist()
    while values:
        zeros = next((i for i, value in enumerate(values) if value), len(values))
        count = next(
            (i for i, value in enumerate(values[zeros:]) if not value), len(values) - zeros
        )
        numbers += [zeros, count]
        for value in values[zeros : zeros + count]:
            numbers.append(((value - previous) << 1) ^ ((value - previous) >> 31))
            previous = value
        del values[: zeros + count]
    digits = [[int(digit) for digit in reversed(f"{number:o}")] for number in numbers]
    nibbles = "".join(f"{d + 8 * (i < len(ds) - 1):x}" for ds in digits for i, d in enumerate(ds))
    words = [int(nibbles[i : i + 8].ljust(8, "0"), 16) for i in range(0, len(nibbles), 8)]
    message = compressed(DEPTH, "16UC1; compressedDepth rvl")
    message.data = to_bytes(bytes(12) + struct.pack(f"<{len(words) + 2}I", 16, 12, *words))
    assert decode_depth(message, 1) == pytest.approx(DEPTH)


def test_invalid_depth_is_zero():
    depth = np.float32([[np.nan, np.inf, -np.inf, -1, 0, 1.5]])
    assert decode_depth(raw(depth, "32FC1"), 0.001).tolist() == [[0, 0, 0, 0, 0, 1.5]]


def test_random_damage_is_refused_or_decoded_but_never_crashes():
    random, refused = np.random.default_rng(0), 0
    for _ in range(300):
        message = raw(RGB, str(random.choice([*COLOUR, "16UC1", "32FC1", "nonsense"])))
        message.width, message.height, message.step = random.choice(
            [0, 1, 47, 64, 192, 10**6], 3
        ).tolist()
        for decode in (decode_colour, lambda message: decode_depth(message, 1)):
            try:
                assert decode(message).shape[1] == message.width
            except InputError:
                refused += 1
    assert 0 < refused < 600
