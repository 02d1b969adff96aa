"""Pictures in their everyday forms, against Pillow. A picture is one row, so the mean of each
feature is a pixel's value."""

import io
import os
import struct
import subprocess
import zlib

import numpy as np
import pytest
from PIL import Image, ImageOps
from samples import chunk, orientation, picture, png, scanlines

PIXELS = np.random.default_rng(1).integers(0, 256, (11, 14, 4), np.uint8)
RGB = PIXELS[..., :3]


def decoded(read, content, name):
    table = read(content, name)
    return np.rint(np.array(table.column("mean")) * 255).reshape(table.json["shape"])


def assert_reads_as_pillow(read, content, name, tolerance=0):
    image = ImageOps.exif_transpose(Image.open(io.BytesIO(content)))
    wanted = np.atleast_3d(image.convert("L" if image.mode in ("1", "L", "LA") else "RGB"))
    np.testing.assert_allclose(decoded(read, content, name), wanted, atol=tolerance)


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "P", "L", "LA", "1"])
def test_png_modes(read, mode):
    assert_reads_as_pillow(read, picture(RGB if mode == "P" else PIXELS, "PNG", mode), "a.png")


DEEP = np.random.default_rng(1).integers(0, 65536, RGB.shape).astype(">u2")


def test_png_of_16_bits(read):
    read(png(14, 11, 16, 0, scanlines(DEEP)), "a.png").holds([DEEP / 65535])
    grey = DEEP[:, :, 0].astype("u2") >> 6
    read(picture(grey, "PNG", exif=orientation(3)), "a.png").holds([grey[::-1, ::-1] / 65535])


def test_a_network_keeps_16_bits(read, lamina):
    grey = DEEP[:, :, 0].astype("u2")
    read.write("colour.png", png(14, 11, 16, 0, scanlines(DEEP)))
    read.write("grey.png", picture(grey, "PNG"))
    read.write("copy.yaml", "layers: [{type: pool, size: 1}]")
    lamina("apply", "copy.yaml", "colour.png", "grey.png", "-o", "out/")
    read(None, "out/colour.png").holds([DEEP / 65535])
    np.testing.assert_array_equal(Image.open(lamina.folder / "out" / "grey.png"), grey)


@pytest.mark.parametrize("width", [14, 1])
def test_interlaced_png(read, width):
    pixels = RGB[:, :width]
    passes = [
        (0, 8, 0, 8),
        (0, 8, 4, 8),
        (4, 8, 0, 4),
        (0, 4, 2, 4),
        (2, 4, 0, 2),
        (0, 2, 1, 2),
        (1, 2, 0, 1),
    ]
    data = b"".join(scanlines(pixels[y::down, x::across]) for y, down, x, across in passes)
    assert (decoded(read, png(width, 11, 8, 1, data), "a.png") == pixels).all()


@pytest.mark.parametrize(
    ("mode", "progressive"), [("RGB", False), ("RGB", True), ("L", False), ("CMYK", False)]
)
def test_jpeg_modes(read, mode, progressive):
    assert_reads_as_pillow(read, picture(RGB, "JPEG", mode, progressive=progressive), "A.JPG", 2)


def test_inks_are_inverted_only_under_adobes_marker(read):
    inks = np.broadcast_to(np.uint8([200, 100, 0, 50]), (8, 8, 4))
    stream = io.BytesIO()
    Image.frombytes("CMYK", (8, 8), (255 - inks).tobytes()).save(stream, "JPEG", quality=100)
    content = stream.getvalue().replace(b"Adobe", b"Other")
    wanted = (255 - inks[..., :3]) * (1 - inks[..., 3:] / 255)
    np.testing.assert_allclose(decoded(read, content, "a.jpg"), wanted, atol=2)


def test_png_comments_are_passed_over_unread(read, lamina):
    comment = chunk(b"zTXt", b"note\0\0" + zlib.compress(b"a" * 7_000_000))
    read.write("a.png", png(14, 11, 8, 0, scanlines(RGB), comment * 100))
    program = lamina.start("data", "a.png", stdout=subprocess.DEVNULL)
    _, program.returncode, usage = os.wait4(program.pid, 0)
    assert (
        program.returncode == 0 and usage.ru_maxrss < 350_000
    )  # KiB; the comments hold twice that


def test_a_decoder_that_runs_out_of_memory_blames_no_picture(read, lamina, cap_memory):
    if not cap_memory:
        pytest.skip("needs a cap on memory")
    content = picture(RGB, "JPEG", progressive=True, subsampling=0)
    content = content.replace(struct.pack(">HH", 11, 14), struct.pack(">HH", 13000, 13000))
    read.write("a.jpg", content + bytes(200_000))
    assert "out of memory" in lamina("data", "a.jpg", status=1, preexec_fn=cap_memory).stderr


@pytest.mark.parametrize("turn", range(1, 9))
def test_exif_orientation(read, turn):
    assert_reads_as_pillow(read, picture(RGB, "JPEG", exif=orientation(turn)), "a.jpg", 2)
    assert_reads_as_pillow(read, picture(PIXELS, "PNG", exif=orientation(turn)), "a.png")


def test_folders_of_pictures(read):
    grey = RGB[..., 0]
    read.write("set/cats/1.png", picture(grey, "PNG"))
    read.write("set/cats/2.PNG", picture(RGB, "PNG"))
    read.write("set/dogs/1.png", picture(255 - RGB, "PNG"))
    read.write("set/credits.txt", "by us")
    table = read(None, "set").holds(np.array([np.dstack([grey] * 3), RGB, 255 - RGB]) / 255)
    assert table.labels == {"cats": 2, "dogs": 1}
    read.write("set/dogs/2.png", picture(RGB[1:], "PNG"))
    assert "2.png: error: the picture is 14 x 10 x 3" in read.refuses(None, "set")


def test_patches(read):
    patches = [RGB[y : y + 4, x : x + 4] for y in (0, 4) for x in (0, 4, 8)]
    read(picture(RGB, "PNG"), "a.png", tile=4).holds(np.array(patches) / 255)
    assert "data.tile" in read.refuses(None, "a.png", tile=12)


@pytest.mark.parametrize(
    ("form", "options"), [("PNG", {}), ("JPEG", {}), ("JPEG", {"progressive": True})]
)
def test_a_picture_is_never_half_read(read, form, options):
    content = picture(RGB, form, **options)
    for length in (10, len(content) // 2, len(content) - 40, len(content) - 2):
        message = read.refuses(content[:length], "cut.png")
        assert "cut.png: error:" in message and "truncated" in message
    assert "gap.png: error:" in read.refuses(content[:-150] + content[-2:], "gap.png")


def test_other_formats_and_absurd_sizes(read):
    assert "BMP" in read.refuses(picture(RGB, "BMP"), "a.bmp")
    assert "too short" in read.refuses(png(16000, 16000, 8, 0, bytes(100)), "a.png")
    jpeg = picture(RGB, "JPEG").replace(
        struct.pack(">HH", 11, 14), struct.pack(">HH", 16000, 16000)
    )
    assert "too short" in read.refuses(jpeg, "a.jpg")
    assert "limit" in read.refuses(png(70000, 1, 8, 0, bytes(210001)), "a.png")
