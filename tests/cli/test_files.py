"""The files that `ilium run` reads and writes, against NumPy's and Pillow's idea of them."""

import io
import json
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

RAMP = np.arange(24).reshape(2, 3, 4)
NOISE = np.random.default_rng(1).integers(256, size=(5, 7, 4), dtype=np.uint8)


def copied(ilium, values, options=""):
    np.save("in.npy", values)
    ilium(f"run copy.il i0=in.npy o0=out.npy {options}")
    return np.load("out.npy")


@pytest.mark.parametrize("code", ["f2", "f4", "i1", "i2", "i4", "u1", "u2", "u4"])
@pytest.mark.parametrize("layout", ["<C", ">F"])
def test_npy_types_orders_and_byte_orders(ilium, code, layout):
    values = np.asarray(RAMP - 5 * (code[0] != "u"), layout[0] + code, order=layout[1])
    assert_array_equal(copied(ilium, values), values.astype(code), strict=True)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_npy_versions(ilium, version):
    with open("in.npy", "wb") as file:
        np.lib.format.write_array(file, RAMP.astype("f4"), version)
    ilium("run copy.il i0=in.npy o0=out.npy")
    assert_array_equal(np.load("out.npy"), RAMP)


def test_complex_numbers_are_two_channels(ilium):
    values = np.asfortranarray(RAMP[0] + 1j * RAMP[1], ">c8")
    assert_array_equal(copied(ilium, values), np.stack(RAMP, axis=-1))


@pytest.mark.parametrize(("wide", "narrow"), [("float64", "float32"), ("int64", "int32")])
def test_64_bit_arrays_are_copied_whole_unless_a_type_is_stated(ilium, wide, narrow):
    values = (RAMP[..., :2] * -1.1).astype(wide)
    assert_array_equal(copied(ilium, values), values, strict=True)
    converted = copied(ilium, values, f"--type i0={narrow}")
    assert_array_equal(converted, values.astype(narrow), strict=True)
    assert_array_equal(copied(ilium, values, f"--type i0={wide}"), values, strict=True)


def test_doubles_reach_a_kernel_that_uses_them(ilium):
    a, b = np.random.default_rng(2).integers(99, size=(2, 8, 8)).astype(np.float64)
    np.save("a.npy", a.T.reshape(8, 4, 2))
    np.save("b.npy", b.reshape(8, 4, 2))
    ilium("run dgemm.il i0=a.npy i1=b.npy cb0=8i,2i g=c.npy --domain 2x2 --shape 32")
    assert_array_equal(np.load("c.npy").reshape(8, 8), a @ b)


def test_a_type_regroups_the_last_axis(ilium):
    values = RAMP.reshape(2, 12).astype("f4")
    assert_array_equal(copied(ilium, values, "--type i0=float32x4 --type float32x1"), RAMP[..., :1])


@pytest.mark.parametrize(
    ("code", "name", "shown"),
    [
        ("i1", "int8", [-128, 0, 127]),
        ("i1", "snorm8", [-1, 0, 1]),
        ("u2", "unorm16", [0, 0.2, 1]),
        ("f2", "float16", [-65504, 2**-24, 0.5]),
    ],
)
def test_narrow_values_are_shown_as_a_kernel_sees_them(ilium, code, name, shown):
    stored = {"snorm8": [-127, 0, 127], "unorm16": [0, 13107, 65535]}.get(name, shown)
    np.save("in.npy", np.array(stored, code))
    report = json.loads(ilium(f"run copy.il i0=in.npy --type i0={name} --json"))
    assert report["outputs"]["o0"]["values"] == pytest.approx(shown, rel=1e-4)


def npy_bytes(values):
    file = io.BytesIO()
    np.save(file, values)
    return file.getvalue()


def with_header(text):
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(text)) + text.encode() + bytes(64)


GOOD = npy_bytes(RAMP.astype("f4"))
SHAPED = "{'descr': '<f4', 'fortran_order': False, 'shape': %s}"
BAD_NPY = {
    "empty": (b"", "not a .npy file"),
    "text": (b"1, 2, 3, 4, 5\n", "not a .npy file"),
    "no header": (GOOD[:20], "cut short"),
    "no data": (GOOD[:-1], "needs 96 bytes, and it has 95"),
    "future": (GOOD[:6] + b"\x09" + GOOD[7:], "version 9"),
    "no shape": (with_header("{'descr': '<f4', 'fortran_order': False}"), "damaged"),
    "open string": (with_header("{'descr"), "damaged"),
    "negative": (with_header(SHAPED % "(-1,)"), "damaged"),
    "huge": (with_header(SHAPED % "(16384, 16384, 4)"), "cut short"),
    "overflow": (with_header(SHAPED % "(4294967296, 4294967296)"), "too large"),
    "no elements": (npy_bytes(np.zeros((0, 4), "f4")), "it is empty"),
    "strings": (npy_bytes(np.array(["a"])), "dtype '<U1'"),
    "objects": (npy_bytes(np.array([None])), "dtype '|O'"),
    "records": (npy_bytes(np.zeros(1, [("a", "f4")])), "named fields"),
    "five channels": (npy_bytes(np.zeros((2, 2, 5), "f4")), "its shape is (2, 2, 5)"),
    "four axes": (npy_bytes(np.zeros((2, 2, 2, 4), "f4")), "its shape is (2, 2, 2, 4)"),
}


@pytest.mark.parametrize("case", BAD_NPY)
def test_bad_npy_files(ilium, case):
    contents, cause = BAD_NPY[case]
    Path("bad.npy").write_bytes(contents)
    message = ilium.fails("run copy.il i0=bad.npy o0=out.npy")
    assert "error: i0" in message
    assert cause in message


@pytest.mark.parametrize(
    ("values", "name", "cause"),
    [
        (np.array([2**31]), "int32", "2147483648 does not fit"),
        (np.array([-1]), "uint32", "-1 does not fit"),
        (np.array([1.5], "f4"), "int32", "1.5 does not fit"),
        (np.array([1, 2, 3], "f4"), "float32x2", "last axis has 3 values"),
    ],
)
def test_impossible_conversions(ilium, values, name, cause):
    np.save("in.npy", values)
    assert cause in ilium.fails(f"run copy.il i0=in.npy --type i0={name}")


def test_raw_files(ilium):
    RAMP.astype("f4").tofile("in.raw")
    ilium("run transpose.il i0=in.raw --type i0=float32x4 --shape i0=3x2 --shape 2x3 o0=out.bin")
    assert_array_equal(np.fromfile("out.bin", "f4"), RAMP.swapaxes(0, 1).ravel())
    assert "needs its type and size" in ilium.fails("run copy.il i0=in.raw")
    Path("odd.raw").write_bytes(bytes(5))
    assert "5 bytes" in ilium.fails("run copy.il i0=odd.raw --type i0=float32")


def test_raw_data_from_a_pipe(ilium):
    ilium("run copy.il i0=/dev/stdin --type i0=uint8 o0=out.npy", input="IL" * 5000)
    assert np.load("out.npy").tobytes() == b"IL" * 5000


@pytest.mark.parametrize(
    ("mode", "written"),
    [("L", "L"), ("1", "L"), ("LA", "RGBA"), ("P", "RGB"), ("RGB", "RGB"), ("RGBA", "RGBA")],
)
def test_png_round_trip(ilium, mode, written):
    image = Image.fromarray(NOISE if "A" in mode else NOISE[..., :3]).convert(mode)
    image.save("in.png")
    ilium("run copy.il i0=in.png o0=out.PNG")
    assert Image.open("out.PNG").mode == written
    assert_array_equal(Image.open("out.PNG"), image.convert(written))


def test_png_samples_are_floats_from_0_to_1(ilium):
    Image.fromarray(NOISE[..., :3]).save("in.png")
    ilium("run copy.il i0=in.png o0=out.npy")
    opaque = np.dstack([NOISE[..., :3], np.full((5, 7), 255)]).astype("f4")
    assert_array_equal(np.load("out.npy"), opaque / 255, strict=True)
    ilium("run invert.il i0=in.png o0=out.png")
    assert_array_equal(Image.open("out.png"), 255 - NOISE[..., :3])


def test_png_of_16_bits(ilium):
    samples = NOISE.view(np.uint16)[..., 0].copy()
    Image.fromarray(samples).save("in.png")
    ilium("run copy.il i0=in.png o0=out.png")
    assert_array_equal(Image.open("out.png"), samples)
    ilium("run copy.il i0=in.png o0=out.npy --type i0=uint16")
    assert_array_equal(np.load("out.npy")[..., 0], samples)


@pytest.mark.parametrize(("depth", "step"), [(np.uint8, 1), (np.uint16, 257)])
def test_a_grey_png_is_opaque(ilium, depth: type, step: int) -> None:
    grey = NOISE[..., 0]
    Image.fromarray(grey.astype(depth) * step).save("in.png")
    ilium("run copy.il i0=in.png o0=out.png --type unorm8x4")
    assert_array_equal(Image.open("out.png"), np.dstack([grey] * 3 + [np.full_like(grey, 255)]))


def test_one_channel_fills_every_component(ilium) -> None:
    Image.fromarray(NOISE[..., 0]).save("in.png")
    ilium("run copy.il i0=in.png o0=out.npy --type i0=uint8x1 --type o0=uint8x4")
    assert_array_equal(np.load("out.npy"), NOISE[..., [0] * 4])


def test_floats_become_a_png(ilium):
    ilium("run constant.il cb0=-1,0.2,7,0 --domain 2x1 o0=out.png --type unorm8x3")
    assert_array_equal(Image.open("out.png"), [[[0, 51, 255]] * 2])
    assert "cannot hold float32" in ilium.fails("run copy.il i0=1 o0=out.png --type float32")


def test_bad_png_files(ilium):
    Image.fromarray(NOISE).save("good.png")
    good = Path("good.png").read_bytes()
    header = b"IHDR" + struct.pack(">II", 99999, 99999) + good[24:29]
    for contents, cause in [
        (GOOD, "not a PNG file"),
        (good[:80], "cut short"),
        (good[:60] + bytes([good[60] ^ 1]) + good[61:], "libpng"),
        (good[:12] + header + struct.pack(">I", zlib.crc32(header)) + good[33:], "99999 x 99999"),
    ]:
        Path("bad.png").write_bytes(contents)
        assert cause in ilium.fails("run copy.il i0=bad.png o0=good.png")
