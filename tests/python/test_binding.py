"""The rules by which arrays and numbers reach a kernel, and its results come back."""

import pickle
from pathlib import Path

import dask.array
import ilium
import kernels
import numpy as np
import pytest
from kernels import compute, mapping, pixel
from numpy.testing import assert_array_equal

DEVICES = list(ilium.devices())


def same(found, expected, dtype):
    assert_array_equal(found, np.asarray(expected, dtype), strict=True)


@pytest.mark.parametrize(
    ("operation", "read", "written"),
    [
        ("add r1.x, r0.x, r0.x", "float", "float"),
        ("mov r1.x, r0.x_neg(x)", "float", "float"),
        ("ftou r1.x, r0.x", "float", "unsigned integer"),
        ("itof r1.x, r0.x", "signed integer", "float"),
        ("utof r1.x, r0.x", "unsigned integer", "float"),
        ("iadd r1.x, r0.x, r0.x", "integer", "integer"),
        ("mov r1.x, r0.x", "unknown", "as uav0"),
        ("unpack1 r1.x, r0.x", "packed bits", "float"),
        ("dcl_literal l0, 8, 255, 0, 0\nushr r1.x, r0.x, l0.x\niand r1.x, r1.x, l0.y",
         "packed bits", "integer"),
        ("itof r1.x, r0.x\nadd r1.x, r1.x, r0.x", "unknown", "float"),
        ("lt r1.x, r0.0, r0.x\niand r1.x, r1.x, r0.x", "float", "float"),
        ("iadd r1._y, r0.x, r0.x\nadd r1.x, r0.x, r0.x", "float", "float"),
        ("mov r1.x, r0.x\nif_logicalz r9.x\nitof r1.x, r9.x\nendif", "float", "float"),
        ("dcl_indexed_temp_array x0[2]\nmov x0[1].x, r0.x\nftoi r1.x, x0[1].x",
         "float", "signed integer"),
        ("whileloop\nutof r1.x, r2.x\nbreak_logicalnz r2.x\nmov r2.x, r0.x\nendloop",
         "unsigned integer", "float"),
    ],
)  # fmt: skip
def test_the_signature_follows_the_instructions(operation, read, written):
    signature = ilium.compile(mapping(operation)).signature
    assert (signature["uav0"].type, signature["uav1"].type) == (read, written)
    assert signature["uav0"].footprint == "its own 4 bytes"


def test_the_signature_has_each_constant_word(kernel):
    words = kernel("mandelbrot").signature["cb0"].words
    assert words == ("float", "float", "float", "signed integer")


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int32", "uint64", "float16", "float64"])
def test_a_float_kernel_takes_any_numbers(dtype):
    values = np.array([2, 4, 7], dtype)
    same(ilium.compile(kernels.HALF)(values), [1, 2, 3.5], "float32")
    same(ilium.compile(kernels.DOUBLE)(values), [4, 8, 14], "float32")


def test_numbers_take_the_kernels_types(kernel):
    add = ilium.compile(kernels.ADD_COUNT)
    for one in (1, [1.0], [np.int64(1)], np.float64(1), np.float32(1), np.ones(1), [True]):
        same(add([2, 4, 6], one), [3, 5, 7], "int32")
    same(add(np.uint32([2**32 - 2]), 1), [2**32 - 1], "uint32")
    same(add([0], [np.float32(1)]), [0x3F800000], "int32")
    same(ilium.compile(kernels.SCALE_DOUBLES)([2, 4, 6], 0.1), np.array([2, 4, 6]) * 0.1, "float64")
    same(ilium.compile(kernels.TRUNCATE)([1.5, 2.5, 300]), [1, 2, 300], "int32")
    for constants in ([0, 0, 0, 9], np.array([0, 0, 0, 9]), np.float32([0, 0, 0, 9])):
        same(kernel("mandelbrot")(constants, domain=1), [[[9] * 4]], "int32")


def test_values_that_would_not_survive_are_refused(kernel):
    add = ilium.compile(kernels.ADD_COUNT)
    with pytest.raises(TypeError, match=r"cb0\[0\].x as an integer .* cannot be 2.5"):
        add([1], 2.5)
    for bad in (np.float32([0.5]), np.array([2**32]), np.array([np.nan]), np.array([-1, 2**31])):
        with pytest.raises(TypeError, match=r"uav0 as int32, which cannot hold .*ilium.bits"):
            add(bad, 1)
    with pytest.raises(TypeError, match="uint32, which cannot hold its value -1"):
        ilium.compile(mapping("utof r1.x, r0.x"))(np.int32([-1]))
    with pytest.raises(TypeError, match="may be a number or a float's bits"):
        kernel("mandelbrot")(np.float32([1, 1, 1, 0]).view("uint32"), domain=1)


def test_bits_pass_on_purpose():
    double, ones = ilium.compile(kernels.DOUBLE), np.float32([1, 1]).view("int32")
    same(double(ilium.bits(ones)), [2, 2], "float32")
    out = np.zeros(2, np.uint32)
    assert double([1, 1], uav1=ilium.bits(out)) is out
    same(out, [0x40000000] * 2, "uint32")


def test_moved_values_keep_their_type(kernel):
    gather = kernel("gather")
    same(gather([2, 0, 1], [10, 20, 30]), [30, 10, 20], "float32")
    same(gather([2, 0, 1], np.int32([10, 20, 30])), [30, 10, 20], "int32")
    same(gather([2, 0, 1], [10, 20, 30], uav2=np.zeros(3, int)), [30, 10, 20], int)
    same(gather([1], [0, 2**24 + 1]), [2**24 + 1], "int32")
    same(ilium.compile(mapping("mov r1.x, r0.x"))(np.array([0.1, 0.2])), [0.1, 0.2], "float64")
    choose = ilium.compile(pixel("cmov_logical o0, r0, r1, r2", inputs=3))
    same(choose(np.array([True, False]), np.int32([1, 2]), [7]), [1, 7], "int32")
    with pytest.raises(TypeError, match=r"moves both i1 .* and i2"):
        choose([1], np.int32([1]), np.float32([1]))


def test_results_reach_a_wider_array_and_leave_the_rest_alone():
    out = np.full(4, 0.1)
    ilium.compile(kernels.HALF)([3, 0.2, 5, 5], o0=out, domain=2)
    same(out, [1.5, np.float32(0.1), 0.1, 0.1], "float64")
    out = np.full(3, 2**40)
    ilium.compile(kernels.TRUNCATE)([0.5, -3, 9], o0=out, domain=2)
    same(out, [0, -3, 2**40], int)


def test_an_outputs_sign_must_suit_the_inputs():
    add = ilium.compile(kernels.ADD_COUNT)
    for dtype in ("int32", "uint32", "int64", "uint64", "float64"):
        same(add([1, 2], 1, uav1=np.zeros(2, dtype)), [2, 3], dtype)
    same(add(np.uint32([2**32 - 2]), 1, uav1=np.zeros(1, int)), [2**32 - 1], int)
    for values, dtype in ((np.int32([1]), "uint64"), ([-3], "uint32"), (np.uint32([1]), "int32")):
        with pytest.raises(TypeError, match=f"which {dtype} cannot hold"):
            add(values, 1, uav1=np.zeros(1, dtype))


def test_words_of_several_types_do_not_go_into_64_bits():
    mixed = ilium.compile(pixel("add o0.x, r0, r0\nftoi o0._y, r0.x"))
    with pytest.raises(TypeError, match=r"words of several types in o0.*ilium.bits"):
        mixed(np.ones((1, 1, 2)))
    out = mixed(np.ones((1, 1, 2)), o0=ilium.bits(np.zeros((1, 1, 2), np.uint32)))
    same(out, [[[0x40000000, 1]]], "uint32")
    with pytest.raises(TypeError, match="which float64 cannot hold"):
        mixed(np.ones((1, 1, 2)), o0=np.zeros((1, 1, 2)))


def test_packed_bytes_pass_to_the_last_one(kernel):
    histogram = kernel("histogram")
    data = np.random.default_rng(1).integers(256, size=3 * 65536, dtype=np.uint8)
    same(histogram(data, np.zeros(256, int)), np.bincount(data), int)
    counts = histogram(np.uint8([1, 2, 3, 4, 5]), np.zeros(256, np.uint32))
    assert counts[1:7].tolist() == [1, 1, 1, 1, 1, 0]
    same(histogram(data, np.zeros(256, np.uint64)), np.bincount(data), "uint64")
    with pytest.raises(ValueError, match="uav1 has 10 values, but the kernel updates 256"):
        histogram(data, np.zeros(10, np.uint32))


def test_the_default_grid_covers_the_data(kernel):
    values = np.arange(400, dtype=np.float32).reshape(100, 4)
    same(ilium.compile(kernels.DOUBLE)(values), 2 * values, "float32")
    same(kernel("reduction")(np.ones(8192 + 5)), [8192, 5], "float32")
    with pytest.raises(ValueError, match="uav1 has 399 values, which are too few"):
        ilium.compile(kernels.DOUBLE)(values, uav1=np.zeros(399))
    same(ilium.compile(kernels.ADD_COUNT)([1, 2], 1, uav1=np.full(3, 9)), [2, 3, 9], int)


def test_a_grid_stride_loop_needs_a_grid():
    loop = "whileloop\nuge r1.x, r9.x, cb0[0].x\nbreak_logicalnz r1.x\nuav_add_id(0) r9.x, l9.x\n"
    add_two = ilium.compile(compute(loop + "iadd r9.x, r9.x, cb0[0].y\nendloop", buffers=1))
    with pytest.raises(TypeError, match="needs grid="):
        add_two(np.zeros(200, np.int32), [800, 256])
    same(add_two(np.zeros(200, np.int32), [800, 256], grid=1), [2] * 200, "int32")


def test_an_outputs_shape_is_worked_out_or_asked_for(kernel):
    matrix = np.arange(6).reshape(2, 3)
    same(kernel("transpose")(matrix), matrix.T, int)
    with pytest.raises(ValueError, match=r"i0 has 3 x 2 elements, but .* each of 2 x 3"):
        kernel("transpose")(matrix, o0=np.zeros_like(matrix))
    with pytest.raises(TypeError, match="size of o0; give domain="):
        kernel("sgemm")(np.ones((8, 2, 4)), np.ones((8, 2, 4)), 8)
    scatter = compute("uav_raw_load_id(0) r0.x, r9.x\nuav_raw_store_id(1) mem.x, r0.x, r9.x")
    with pytest.raises(TypeError, match="size of uav1; pass an array as uav1"):
        ilium.compile(scatter)([0, 4])


def test_a_constant_is_needed_if_it_reaches_a_result():
    scale = ilium.compile(pixel("mul o0, r0, cb0[0]"))
    same(scale([1, 2], 3), [3, 6], "float32")
    with pytest.raises(ValueError, match=r"reads cb0\[0\].y, but cb0 has only 1 word"):
        scale(np.ones((2, 2, 4)), 3)


@pytest.mark.parametrize("device", DEVICES)
def test_inputs_are_read_as_they_were(kernel, device):
    image = np.random.default_rng(2).random((40, 70, 4), np.float32)
    stencil = kernel("stencil", device=device)
    expected = stencil(image, [1, 2, 3])
    assert_array_equal(stencil(image, [1, 2, 3], o0=image), expected)
    values = np.arange(1004, dtype=np.float32)
    ilium.compile(kernels.DOUBLE, device=device)(values[:-4], uav1=values[4:])
    same(values[4:], 2 * np.arange(1000), "float32")
    table = np.arange(999, dtype=np.int32)
    kernel("gather", device=device)(table[::-1], table, uav2=table)
    same(table, np.arange(999)[::-1], "int32")


def test_two_outputs_cannot_share_memory():
    out = np.zeros(3, np.float32)
    with pytest.raises(ValueError, match="both o0 and o1, which share memory"):
        ilium.compile(pixel("mov o0, r0\nmov o1, r0", outputs=2))([1, 2, 3], o0=out, o1=out)


def peak_megabytes():
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("VmHWM")) / 1024


def test_well_typed_arrays_are_not_copied(multiply):
    double = ilium.compile(kernels.DOUBLE)
    a, b = np.full((2, 2**24), 3, np.float32)

    def work(count):
        multiply(a[:count], b[:count], o0=a[:count])
        double(b[:count], uav1=b[:count])

    work(2**17)  # Compiles.
    Path("/proc/self/clear_refs").write_text("5")
    before = peak_megabytes()
    work(2**24)
    assert peak_megabytes() - before < 32
    assert (a[-1], b[-1]) == (9, 6)


@pytest.mark.parametrize("device", DEVICES)
def test_counters_and_gds_start_at_zero_and_can_be_read(device):
    keep, counters = ilium.compile(kernels.KEEP_POSITIVE, device=device), np.full(2, 99)
    count = compute("dcl_gds_id(0) 8\ngds_add_id(0) l9.z, l9.x", buffers=0)
    count, gds = ilium.compile(count, device=device), np.full(2, 99, np.uint32)
    for _ in range(3):
        kept = keep([5, -1, 7, -2], counters=counters)
        assert (sorted(kept[:2]), kept[2:].tolist(), counters.tolist()) == ([5, 7], [0, 0], [0, 2])
        count(grid=2, gds=gds)
        same(gds, [0, 256], "uint32")


def test_a_new_output_holds_nothing_stale():
    both = ilium.compile(pixel("mov o0, r0\nmov o1, r0", outputs=2))
    values = np.arange(1, 65, dtype=np.float32).reshape(8, 8)
    assert_array_equal(both(values, o0=np.zeros((2, 3), np.float32))[1], values[:2, :3])
    for _ in range(9):
        np.full((8, 8), 7, np.float32)
        expected = np.zeros_like(values)
        expected[2:, 3:] = values[2:, 3:]
        assert_array_equal(both(values, origin=(3, 2))[1], expected)


class Exported:
    def __init__(self, array):
        self.array = array

    def __dlpack__(self, *, stream=None):
        return self.array.__dlpack__()

    def __dlpack_device__(self):
        return 1, 0


class Copying(Exported):
    def __dlpack__(self, *, stream=None):
        return self.array.copy().__dlpack__()


class AdmittedCopy(Exported):
    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options | {"copy": True})


class Immutable(Exported):
    def __setitem__(self, index, value):
        raise TypeError("immutable")


@pytest.mark.parametrize(
    ("kind", "cause"), [(Copying, "a copy"), (AdmittedCopy, "a copy"), (Immutable, "immutable")]
)
def test_an_output_that_its_owner_would_not_see_is_refused(multiply, kind, cause):
    values = np.ones(4, np.float32)
    same(multiply(kind(values), [2]), [2] * 4, "float32")
    with pytest.raises(ValueError, match=f"writes o0, but .*{cause}"):
        multiply(values, values, o0=kind(values))


@pytest.mark.parametrize("shape", [(3_000_001,), (70_000, 2), (2, 20_000, 4), (20_000, 1, 3)])
def test_an_elementwise_kernel_takes_long_arrays(multiply, shape):
    a, b = np.random.default_rng(3).random((2, *shape), np.float32)
    assert np.array_equal(multiply(a, b), a * b)
    assert np.array_equal(multiply(a, 3), a * 3)
    assert np.array_equal(ilium.compile(kernels.COPY)(a), a)


def test_a_long_row_is_split_for_a_1d_resource_too():
    values = np.arange(100_001, dtype=np.float32)
    same(ilium.compile(kernels.HALF.replace("2d", "1d"))(values), values / 2, "float32")


def test_a_kernel_that_knows_its_position_cannot_be_split():
    with pytest.raises(ilium.Error, match="too many: the limit is"):
        ilium.compile(pixel("add o0, r0, vWinCoord0.x"))(np.ones(70_000))


def test_three_channels_and_grey_get_an_alpha_of_one(multiply):
    colour = np.random.default_rng(4).random((5, 6, 4), np.float32)
    grey = colour[..., 0] + 1
    assert_array_equal(multiply(grey, colour), colour * np.dstack([grey] * 3 + [grey * 0 + 1]))
    assert_array_equal(multiply(colour[..., :3], grey), colour[..., :3] * grey[..., None])
    choose, mask = ilium.compile(pixel("cmov_logical o0, r0, r1, r2", inputs=3)), grey > 1.5
    assert_array_equal(choose(mask, colour, 0), colour * mask[..., None])
    same(ilium.compile(pixel("mov o0, r0.w"))(colour[..., :3]), np.ones((5, 6, 3)), "float32")


def test_two_channels_do_not_pass_for_four(multiply):
    wide, narrow = np.ones((3, 3, 4)), np.full((3, 3, 2), 2)
    with pytest.raises(ValueError, match="i1 has 2 channels and i0 has 4"):
        multiply(wide, narrow)
    same(ilium.compile(pixel("mul o0, r0, r1.xyxy", inputs=2))(wide, narrow), 2 * wide, "float32")


def test_positional_inputs_suit_dask(multiply):
    a, b = np.random.default_rng(5).random((2, 20, 30, 4), np.float32)
    chunks = (dask.array.from_array(each, chunks=(8, 8, 4)) for each in (a, b))
    assert_array_equal(dask.array.map_blocks(multiply, *chunks).compute(), a * b, strict=True)
    same(multiply([3], i0=[2]), [6], "float32")
    with pytest.raises(TypeError, match="got 3 inputs by position"):
        multiply(a, b, a)


def test_samplers():
    copy = ilium.compile(kernels.COPY)
    same(copy([1, 2], sampler="repeat", domain=5), [[1, 2, 1, 2, 1]], "float32")
    between = kernels.COPY.replace("_sampler(0)", "_sampler(0)_aoffimmi(0.5,0,0)")
    same(ilium.compile(between)(np.uint8([2, 5]), sampler={0: "linear"}), [3.5, 5], "float32")


def test_a_path_need_not_be_utf8(tmp_path):
    path = tmp_path / "caf\udce9.il"
    path.write_text("il_ps_2_0\nmuv r0, r1\nend\n")
    with pytest.raises(ilium.KernelError, match=r"caf\?\.il:2"):
        ilium.compile(path)


def test_a_kernel_may_be_a_path_or_inside_a_page(tmp_path):
    page = tmp_path / "notes.md"
    page.write_text(f"Two:\n\n```\n{kernels.HALF}```\n\n```il\n{kernels.TRUNCATE}```\n")
    with pytest.raises(ValueError, match="has 2 kernels, at lines 4, 15; choose one as in line=4"):
        ilium.compile(page)
    truncate = pickle.loads(pickle.dumps(ilium.compile(page, line=15)))
    same(truncate([2.5]), [2], "int32")
    assert "notes.md" in repr(truncate)
