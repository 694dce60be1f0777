"""`ilium run`: bindings, launches and reports."""

import json
import os
import resource
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal


def save_random(name, shape):
    values = np.random.default_rng(len(name) + ord(name[0])).random(shape, np.float32)
    np.save(name, values)
    return values


def values_of(ilium, line, name="o0"):
    return json.loads(ilium(f"{line} --json"))["outputs"][name]["values"]


@pytest.mark.parametrize("shape", [(1, 1, 4), (33, 67, 4), (5, 3, 2), (5, 3, 1), (7, 4), (9,), ()])
@pytest.mark.parametrize("device", ["cpu", "reference"])
def test_multiplies_arrays_of_any_shape(ilium, shape, device):
    a, b = save_random("a.npy", shape), save_random("b.npy", shape)
    assert f"on {device}" in ilium(f"run multiply.il i0=a.npy i1=b.npy o0=c.npy -d {device}")
    assert_array_equal(np.load("c.npy"), a * b, strict=True)


def test_an_output_may_replace_an_input(ilium):
    a = save_random("a.npy", (4, 4, 4))
    ilium("run multiply.il i0=a.npy i1=a.npy o0=a.npy")
    assert_array_equal(np.load("a.npy"), a * a)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
def test_reads_kernels_as_editors_save_them(ilium, encoding):
    text = Path("multiply.il").read_text().replace(" ", "\xa0").replace("\n", "\r\n")
    Path("edited.il").write_bytes(text.encode(encoding))
    assert values_of(ilium, "run edited.il i0=2,3 i1=5,7") == [10, 21]


def test_domain_and_origin_select_elements(ilium):
    ilium("run position.il o0=p.npy --shape 5x4 --domain 2x3 --origin 3,1 --type float32x2")
    expected = np.zeros((4, 5, 2), np.float32)
    expected[1:, 3:] = [[(x, y) for x in (3, 4)] for y in (1, 2, 3)]
    assert_array_equal(np.load("p.npy"), expected, strict=True)


def test_the_domain_sizes_an_output_that_has_no_input(ilium):
    ilium("run position.il --domain 3x2 o0=p.npy")
    assert np.load("p.npy").shape == (2, 3, 4)


def test_an_output_can_start_from_a_file(ilium):
    a = save_random("a.npy", (2, 2, 4))
    ilium("run constant.il cb0=1,2,3,4 o0=a.npy:b.npy --domain 1x1")
    a[0, 0] = [1, 2, 3, 4]
    assert_array_equal(np.load("b.npy"), a)


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ("1.5,2,0,0", [0x3FC00000, 0x40000000, 0, 0]),
        ("-1i,4294967295u,0x1F,-inf", [2**32 - 1, 2**32 - 1, 31, 0xFF800000]),
        ("1d,+1f,1e0", [0, 0x3FF00000, 0x3F800000, 0x3F800000]),
        ("1,-2,0.5f,0 --type cb0=int32", [1, 2**32 - 2, 0x3F000000, 0]),
    ],
)
def test_inline_constants(ilium, values, words):
    assert values_of(ilium, f"run constant.il --domain 1 --type uint32 cb0={values}") == words


def test_a_buffer_that_is_read_and_written(ilium):
    a = save_random("a.npy", (10, 4))
    assert "3 groups of 4" in ilium("run double.il g[]=a.npy:b.npy")
    assert_array_equal(np.load("b.npy"), 2 * a, strict=True)
    assert values_of(ilium, "run double.il g=a.npy", "g[]") == pytest.approx((2 * a).ravel())
    assert_array_equal(np.load("a.npy"), a)


def test_a_buffer_that_starts_as_zeros(ilium):
    data = np.random.default_rng(1).integers(256, size=2 * 65536, dtype=np.uint8)
    data.tofile("data.bin")
    ilium("run histogram.il uav0=data.bin uav1=:counts.npy --shape 256 --type uint32 --grid 2")
    assert_array_equal(np.load("counts.npy"), np.bincount(data))


def test_grid_and_group(ilium):
    ilium("run ids.il g=ids.npy --grid 2x1x3 --group 1x2 --type uint32")
    expected = [(x, y, z, 0) for z in range(3) for x in range(2) for y in range(2)]
    assert_array_equal(np.load("ids.npy").reshape(-1, 4), expected)


def test_a_colon_may_be_part_of_a_name(ilium):
    ilium("run copy.il i0=1,2 o0=12:30.npy")
    assert_array_equal(np.load("12:30.npy"), [1, 2])


def test_prints_small_results_whole(ilium):
    lines = ilium("run position.il --domain 2x2 --type float32x2").splitlines()
    assert lines[1] == "o0: 2 x 2 of float32x2"
    assert [line.split() for line in lines[2:]] == [
        ["x,y", ".x", ".y"],
        ["0,0", "0", "0"],
        ["1,0", "1", "0"],
        ["0,1", "0", "1"],
        ["1,1", "1", "1"],
    ]


def test_prints_the_corners_of_large_results(ilium):
    lines = ilium("run position.il --domain 100x100 --type float32x1").splitlines()
    assert len(lines) == 12
    assert lines[-1].split() == ["99", "0", "1", "2", "3", "...", "96", "97", "98", "99"]


def test_json_spells_out_what_is_not_a_number(ilium):
    assert values_of(ilium, "run copy.il i0=0.1,-inf,nan") == [0.1, "-inf", "nan"]


def test_timing_keeps_the_first_results(ilium):
    report = json.loads(ilium("run double.il g=1,2,3,4 --runs 3 --json"))
    assert report["outputs"]["g[]"]["values"] == [2, 4, 6, 8]
    timing = report["timing"]
    assert (timing["runs"], timing["bytes"]) == (3, 32)
    assert timing["gigabytes_per_second"] == pytest.approx(32e-9 / timing["median_seconds"])
    assert "GB/s" in ilium("run double.il g=1,2,3,4:out.npy --time")
    assert_array_equal(np.load("out.npy"), [2, 4, 6, 8])


def test_exact_math_keeps_the_zero_product(ilium):
    line = "run multiply.il i0=0 i1=inf --math"
    assert values_of(ilium, f"{line} exact") == [0]
    assert values_of(ilium, f"{line} fast") == ["nan"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("missing.il", "cannot read missing.il: No such file"),
        (". i0=1", "Is a directory"),
        ("multiply.il i0=1", "reads i1, which is not bound"),
        ("copy.il i0=1 i7=2", "nothing named 'i7'; its names are: i0 o0"),
        ("copy.il a.npy", "expected NAME=VALUE"),
        ("copy.il i0=", "expected NAME=VALUE"),
        ("copy.il i0=1 i0=2", "i0 is given twice"),
        ("copy.il i0=missing.npy", "cannot read missing.npy"),
        ("copy.il i0=copy.il", "does not read or write this kind of file"),
        ("copy.il i0=1,x", "'x' is not a number"),
        ("copy.il i0=1,,2", "'' is not a number"),
        ("copy.il i0=1,+-2", "'+-2' is not a number"),
        ("copy.il i0=4294967296u", "within its range"),
        ("copy.il i0=1e99", "float32, which cannot be 1e+99"),
        ("copy.il i0=1 --type float31", "unknown type 'float31'"),
        ("copy.il i0=1 --type float64x4", "at most 16 bytes"),
        ("copy.il i0=1 --domain 0x4", "--domain takes"),
        ("copy.il i0=1 --domain 4x4x4", "--domain takes"),
        ("copy.il i0=1 --origin 1,0", "lies outside"),
        ("position.il --shape 20000x20000", "16384"),
        ("copy.il i0=1,2,3 --shape i0=2x2", "do not make 2 x 2"),
        ("copy.il i0=1 --grid 2", "is a pixel kernel"),
        ("copy.il i0=1 --device abacus", "abacus"),
        ("copy.il i0=1 --math sloppy", "sloppy"),
        ("position.il", "no input that shows the size of o0"),
    ],
)
def test_a_failed_run_says_why_and_keeps_the_output(ilium, line, message):
    Path("out.npy").write_text("precious")
    assert message in ilium.fails(f"run {line} o0=out.npy")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("double.il g=new.npy", "give g[]=IN:OUT"),
        ("double.il g=1,2,3,4 --domain 4", "is a compute kernel"),
        ("double.il g=1,2,3,4 --group 8", "8"),
        ("ids.il --grid 2", "declares no group size"),
        ("copy.il i0=1 o0=nowhere/out.npy", "cannot write nowhere/out.npy"),
        ("copy.il i0=1 o0=out.values", "should end in .npy"),
        ("copy.il i0=1 o0=/dev/full --type float32", "No space left"),
        ("black_scholes.il i0=1 i1=1 i2=1 cb0=0,1 o0=a.npy o1=./a.npy", "o0 goes to the same file"),
    ],
)
def test_other_refusals(ilium, line, message):
    assert message in ilium.fails(f"run {line}")


def test_a_faulty_kernel_gets_its_place_and_cause(ilium):
    Path("bad.il").write_text("il_ps_2_0\ndcl_output_generic o0\nmull o0, r1, r2\nend\n")
    assert ilium.fails("run bad.il --domain 1") == (
        "bad.il:3:1: error: unknown instruction 'mull'; did you mean 'mul'?\n"
        "mull o0, r1, r2\n^~~~\n"
    )


def test_no_output_is_replaced_unless_all_can_be(ilium):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    for name in ("small.npy", "large.npy"):
        Path(name).write_text("precious")
    line = "run black_scholes.il i0=1 i1=1 i2=1 cb0=0,1 o0=small.npy o1=large.npy --shape o1=99x99"
    line += " --domain 1x1"
    assert "cannot write large.npy" in ilium.fails(line, preexec_fn=limit_file_size)


def test_replacing_keeps_links_and_permissions(ilium):
    Path("real.npy").touch(0o640)
    os.symlink("real.npy", "link.npy")
    ilium("run copy.il i0=7 o0=link.npy")
    assert Path("link.npy").is_symlink()
    assert Path("real.npy").stat().st_mode & 0o777 == 0o640
    assert_array_equal(np.load("real.npy"), [7])


def test_a_killed_run_leaves_no_trace(ilium):
    Path("out.npy").write_text("precious")
    before = sorted(os.listdir())
    # The timed runs come after the results are written and before they replace anything.
    line = "run mandelbrot.il cb0=0,0,0,99999i --domain 8x8 o0=out.npy --runs 10000000 -d cpu"
    with pytest.raises(subprocess.TimeoutExpired):
        subprocess.run([ilium.program, *line.split()], timeout=1)
    assert sorted(os.listdir()) == before
    assert Path("out.npy").read_text() == "precious"


@pytest.mark.parametrize(("fault", "status"), [("killed", -signal.SIGKILL), ("full", 1)])
def test_a_fault_while_writing_keeps_the_old_output(ilium, faulty_disk, fault, status):
    Path("out.npy").write_text("precious")
    ilium.fails("run copy.il i0=7 o0=out.npy", status=status, env=faulty_disk(fault))


def test_a_list_has_the_type_of_its_first_value(ilium):
    assert values_of(ilium, "run copy.il i0=-3i,0x10") == [-3, 16]
    assert values_of(ilium, "run copy.il i0=0.1d") == [0.1]


def test_an_unused_binding_gets_a_warning(ilium):
    Path("idle.il").write_text(Path("copy.il").read_text().replace("end", "dcl_cb cb0[1]\nend"))
    assert "warning: the kernel does not use cb0" in ilium.run("run idle.il i0=1 cb0=1").stderr
