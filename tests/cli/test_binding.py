"""`ilium run`: inferred types and sizes, files that must not be lost, and kernels in files."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

BUFFERS = """il_cs_2_0
dcl_num_thread_per_group 64
dcl_raw_uav_id(0)
dcl_raw_uav_id(1)
dcl_cb cb0[1]
dcl_literal l0, 2, 0, 0, 0
ishl r0.x, vAbsTidFlat.x, l0.x
uav_raw_load_id(0) r1.x, r0.x
%s
uav_raw_store_id(1) mem.x, r0.x, r1.x
end
"""
NOISE = np.random.default_rng(1).integers(256, size=(5, 7, 4), dtype=np.uint8)


@pytest.fixture(autouse=True)
def _kernels(ilium):
    Path("add.il").write_text(BUFFERS % "iadd r1.x, r1.x, cb0[0].x")
    Path("twice.il").write_text(BUFFERS % "add r1.x, r1.x, r1.x")
    keep = "ret_logicalz r1.x\nappend_buf_alloc_id(1) r0.x\nishl r0.x, r0.x, l0.x"
    Path("keep.il").write_text(BUFFERS % keep)
    copy = Path("copy.il").read_text()
    Path("truncate.il").write_text(copy.replace("o0, v0.xyxx", "r0, v0.xyxx\nftoi o0, r0"))
    Path("in_place.il").write_text(
        "il_cs_2_0\ndcl_num_thread_per_group 4\nftoi g[vAbsTidFlat.x], g[vAbsTidFlat.x]\nend\n"
    )


def outputs(ilium, line, **options):
    found = json.loads(ilium(f"run {line} --json", **options))["outputs"]
    return {name: (each["type"], each["values"]) for name, each in found.items()}


@pytest.mark.parametrize(
    ("line", "kind", "values"),
    [
        ("add.il uav0=2,4,6 cb0=1", "int32", [3, 5, 7]),
        ("add.il uav0=4000000000 cb0=1e1", "uint32", [4000000010]),
        ("add.il uav0=0 cb0=1f", "int32", [0x3F800000]),
        ("twice.il uav0=0x3F800000,3", "float32", [2, 6]),
        ("twice.il uav0=1 --type uint32", "uint32", [0x40000000]),
        ("truncate.il i0=1.5,2.5,300", "int32", [1, 2, 300]),
        ("in_place.il g=1.5,2.5,-3,4", "int32", [1, 2, -3, 4]),
        ("gather.il uav0=2,0,1 uav1=10,20,30", "float32", [30, 10, 20]),
        ("multiply.il i0=1,2,3 i1=10", "float32", [10, 20, 30]),
        ("copy.il i0=1,2 --sampler mirror --domain 5", "float32", [1, 2, 2, 1, 1]),
        ("copy.il i0=1,2,3 --origin 1,0", "float32", [0, 2, 3]),
    ],
)
def test_lists_and_results_have_the_kernels_types(ilium, line, kind, values):
    assert list(outputs(ilium, line).values()) == [(kind, values)]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("add.il uav0=1 cb0=2.5", "cb0[0].x as an integer (int32), which cannot be 2.5"),
        ("multiply.il i0=1,2,3,4 i1=10,20", "i0 has the shape (4,) and i1 has (2,)"),
        ("stencil.il i0=1 cb0=1,2", "reads cb0[0].z"),
        ("sgemm.il i0=1 i1=1 cb0=1", "give --domain"),
        ("multiply.il i0=1 i1=1 --type uint8 o0=out.png", "float32, which uint8 cannot hold"),
        ("truncate.il i0=300 o0=out.png", "cannot hold the result 300"),
        ("add.il uav0=1 cb0=\u20131", "typographic en dash"),
    ],
)
def test_refusals(ilium, line, message):
    assert message in ilium.fails(f"run {line}")


def test_the_default_grid_and_shapes_cover_the_data(ilium):
    values = np.arange(400).reshape(100, 4)
    np.save("in.npy", values)
    ilium("run twice.il uav0=in.npy uav1=out.npy")
    assert_array_equal(np.load("out.npy"), 2 * values.astype("f4"), strict=True)
    ilium("run transpose.il i0=in.npy o0=out.npy")
    assert_array_equal(np.load("out.npy"), values.T, strict=True)
    data = np.random.default_rng(2).integers(1, 256, size=2**18 + 1, dtype=np.uint8)
    data.tofile("data.bin")
    ilium("run histogram.il uav0=data.bin uav1=:out.npy")
    assert_array_equal(np.load("out.npy"), np.bincount(data))


def test_counters_are_shown_and_start_at_zero_in_each_run(ilium):
    found = outputs(ilium, "keep.il uav0=0,7,0,7 --runs 2")
    assert found == {"uav1": ("float32", [7, 7, 0, 0]), "counters": ("uint32", [0, 2])}
    ilium("run keep.il uav0=1,1,1 counters=count.npy")
    assert_array_equal(np.load("count.npy"), [0, 3])


def test_integers_reach_a_picture_by_value(ilium):
    ilium("run truncate.il i0=0,7.5,255 o0=out.png")
    assert_array_equal(Image.open("out.png"), [[0, 7, 255]])


def test_a_grey_picture_beside_a_colour_one(ilium):
    mask = NOISE[..., 0] > 127
    Image.fromarray(mask.astype(np.uint8) * 255).save("grey.png")
    Image.fromarray(NOISE).save("colour.png")
    ilium("run multiply.il i0=grey.png i1=colour.png o0=out.png")
    assert_array_equal(Image.open("out.png"), NOISE * np.dstack([mask] * 3 + [mask | True]))


def test_a_run_never_writes_over_its_kernel(ilium):
    Path("kernel.bin").write_text(Path("copy.il").read_text())
    Path("link.bin").symlink_to("kernel.bin")
    for output in ("kernel.bin", ":./kernel.bin", "link.bin"):
        assert "the kernel's own file" in ilium.fails(f"run kernel.bin i0=1 o0={output}")
    assert "the kernel's own file" in ilium.fails("run copy.il i0=1 o0=copy.il --type uint8")


def test_a_buffer_replaces_a_file_only_after_a_colon(ilium):
    np.save("mine.npy", [9])
    assert "give uav1=:mine.npy" in ilium.fails("run twice.il uav0=1 uav1=mine.npy")
    ilium("run twice.il uav0=1 uav1=:mine.npy")
    assert_array_equal(np.load("mine.npy"), [2])


@pytest.mark.parametrize("name", ["data.csv", "data.TXT", "photo.jpg", "arrays.npz"])
def test_text_and_foreign_files_are_raw_only_as_bytes(ilium, name):
    Path(name).write_text("1,2\n")
    for binding in (f"i0={name}", f"i0={name} --type i0=float32", f"i0=1 o0={name} --type int32"):
        message = ilium.fails(f"run copy.il {binding}")
        assert "does not read or write this kind of file" in message
        assert "--type" not in message
    assert outputs(ilium, f"copy.il i0={name} --type i0=uint8")["o0"][1] == list(b"1,2\n")


def test_a_foreign_file_is_known_by_its_start_too(ilium):
    Image.fromarray(NOISE).save("picture.dat", "PNG")
    assert "ends in .png" in ilium.fails("run copy.il i0=picture.dat --type i0=float32")


def as_literals(text):
    return "".join(f'    "{line}\\n"  // "quoted"\n' for line in text.splitlines())


WRAPPERS = {
    "notes.md": lambda text: f"# Notes\n\nIt's `easy`:\n\n```il\n{text}```\n\nThe end.\n",
    "tildes.md": lambda text: f"~~~\nprint(1)\n~~~\n~~~~c\nchar* k =\n{as_literals(text)};\n~~~~\n",
    "host.c": lambda text: f'#include "cal.h"\nchar q = \'"\';\nchar* k =\n{as_literals(text)};\n',
    "raw.cpp": lambda text: f'auto k = R"il(\n{text})il";\n',
    "joined.h": lambda text: '#define K "' + text.replace("\n", " ; note\\n\\\n") + '"\n',
    "split.c": lambda text: f"char* k =\n{as_literals(text)};".replace("_fmty", '"\n"_fmty'),
}


@pytest.mark.parametrize("name", WRAPPERS)
def test_a_kernel_inside_another_file(ilium, name):
    text = Path("truncate.il").read_text()
    Path(name).write_text(WRAPPERS[name](text))
    assert outputs(ilium, f"{name} i0=2.5") == {"o0": ("int32", [2])}
    lines = Path(name).read_text().splitlines()
    number = next(n for n, line in enumerate(lines, 1) if "ftoi" in line)
    assert json.loads(ilium(f"run {name} i0=1 --trace 0 --json"))["trace"][1]["line"] == number

    Path(name).write_text(WRAPPERS[name](text.replace("ftoi o0, r0", "ftoi o0, q0")))
    shown = Path(name).read_text().splitlines()[number - 1]
    place, line, _ = ilium.fails(f"check {name}").splitlines()
    assert place.startswith(f"{name}:{number}:{shown.index('q0') + 1}: error")
    assert line == shown


def test_one_of_several_kernels_is_chosen_by_its_line(ilium):
    texts = [Path(name).read_text() for name in ("copy.il", "truncate.il")]
    Path("two.c").write_text("".join(f"char* k =\n{as_literals(text)};\n" for text in texts))
    assert "at lines 2, 10; choose one as in two.c:2" in ilium.fails("run two.c i0=2.5")
    assert outputs(ilium, "two.c:10 i0=2.5") == {"o0": ("int32", [2])}
    assert "0 errors" in ilium("check two.c")
    assert "no kernel at line 99" in ilium.fails("info two.c:99")


def test_a_kernel_on_standard_input(ilium):
    text = Path("truncate.il").read_text()
    assert outputs(ilium, "- i0=2.5", input=text) == {"o0": ("int32", [2])}
    assert ilium.fails("check -", input="il_ps_2_0\nmoov\nend").startswith("<stdin>:2:1: error")


@pytest.mark.parametrize("newline", [r"\x0a", r"\xA", r"\012", r"\12"])
def test_a_numeric_escape_ends_a_comment(ilium, newline):
    text = BUFFERS % "; twice@add r1.x, r1.x, r1.x"
    Path("host.c").write_text(f"char *k = {json.dumps(text)};".replace("@", f'{newline}" "'))
    ilium("run host.c uav0=1,2 uav1=:out.npy")
    assert np.load("out.npy").tolist() == [2, 4]


@pytest.mark.parametrize("between", ["EXTRA", "#if 0"])
def test_the_preprocessor_is_named_where_it_cuts_a_kernel(ilium, between):
    Path("host.c").write_text(f'char *k = "il_ps_2_0\\n"\n{between}\n"end\\n";\n')
    message = ilium.fails("check host.c")
    assert "host.c:2:1" in message
    assert "does not run the preprocessor" in message


def test_a_numpy_file_under_another_name_is_not_raw_numbers(ilium):
    np.save("values.npy", np.ones(4, np.float32))
    Path("values.npy").rename("values.bin")
    assert "a name that ends in .npy" in ilium.fails("run twice.il uav0=values.bin")
