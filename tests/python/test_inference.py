"""Types that pass through memory, records, selects and constants: right, or refused."""

import ilium
import kernels
import numpy as np
import pytest
from kernels import compute, mapping, pixel
from numpy.testing import assert_array_equal

# r8 has the id within the group times 4, that plus 256, the id times 8, and that plus 4.
SCRATCH = """dcl_indexed_temp_array x0[4]
dcl_lds_id(0) 512
dcl_gds_id(0) 256
dcl_literal l0, 0.5, 1, 63, 0
dcl_literal l1, 4, 4, 8, 8
dcl_literal l2, 0, 256, 0, 4
imad r8, vTidInGrpFlat.x, l1, l2
"""
HALF_PLUS_ID = "itof r2.x, r2.x\nmad r1.x, r1.x, l0.x, r2.x"


def same(found, expected, dtype):
    assert_array_equal(found, np.asarray(expected, dtype), strict=True)


def through_lds(first, second):
    return (
        f"lds_store_id(0) {first}, r0.x\nlds_store_id(0) {second}, vAbsTidFlat.x\n"
        f"fence_threads_lds\nlds_load_id(0) r1.x, {first}\nlds_load_id(0) r2.x, {second}\n"
        + HALF_PLUS_ID
    )


@pytest.mark.parametrize("given", ["int32", "int64", "float32"])
@pytest.mark.parametrize(
    ("body", "expected", "dtype"),
    [
        ("mov x0[0].x, r0.x\nmov x0[1].x, vAbsTidFlat.x\nmov r1.x, x0[0].x\nmov r2.x, x0[1].x\n"
         + HALF_PLUS_ID, [1, 3, 5], "float32"),
        ("add x0[0].x, r0.x, r0.x\nftoi x0[1].x, r0.x\nmov r1.x, x0[1].x", [2, 4, 6], "int32"),
        ("mov x0[0].x, r0.x\nmul r1.x, x0[0].x, l0.x\nftoi x0[0].x, r1.x\nmov r1.x, x0[0].x",
         [1, 2, 3], "int32"),
        ("mov x0[0].x, r0.x\nmov r3.x, l0.y\nwhileloop\nmul r1.x, x0[0].x, l0.x\n"
         "break_logicalz r3.x\nitof x0[0].x, r3.x\nmov r3.x, l0.w\nendloop", [0.5] * 3, "float32"),
        ("mov x0[0].x, r0.x\nif_logicalz vAbsTidFlat.x\nmov x0[0].x, l0.w\nendif\n"
         "mul r1.x, x0[0].x, l0.x", [0, 2, 3], "float32"),
        (through_lds("r8.x", "r8.y"), [1, 3, 5], "float32"),
        (through_lds("r8.z", "r8.w"), [1, 3, 5], "float32"),
        ("ixor r3.x, r8.x, l1.x\nlds_store_id(0) r8.x, r0.x\nfence_threads_lds\n"
         "lds_load_id(0) r1.x, r3.x\nmul r1.x, r1.x, l0.x\nftoi r1.x, r1.x\nfence_threads_lds\n"
         "lds_store_id(0) r8.x, r1.x\nfence_threads_lds\nlds_load_id(0) r1.x, r3.x",
         [1, 2, 3], "int32"),
        ("gds_store_id(0) r8.x, r0.x\ngds_load_id(0) r1.x, r8.x\nmul r1.x, r1.x, l0.x",
         [1, 2, 3], "float32"),
    ],
)  # fmt: skip
def test_types_pass_through_scratch_memory(body, expected, dtype, given):
    same(ilium.compile(mapping(SCRATCH + body))(np.array([2, 4, 6], given)), expected, dtype)


def test_constants_keep_their_types_in_one_array():
    body = "mov x0[0].x, cb0[0].x\nmov x0[1].x, cb0[0].y\niadd r1.x, r0.x, x0[0].x\n"
    kernel = ilium.compile(mapping(f"{SCRATCH}{body}itof r1.x, r1.x\nmul r1.x, r1.x, x0[1].x"))
    same(kernel([2, 4, 6], [1, 0.5]), [1.5, 2.5, 3.5], "float32")


def test_a_type_that_cannot_be_told_must_be_stated():
    body = through_lds("r8.x", "r8.y").replace("r2.x, r8.y", "r2.x, r3.x")
    kernel = ilium.compile(mapping(f"{SCRATCH}iadd r3.x, r8.x, cb0[0].x\n{body}"))
    for values in ([2, 4, 6], np.int32([2, 4, 6])):
        with pytest.raises(TypeError, match=r"uav0 in an x# array, LDS or GDS .*ilium.bits"):
            kernel(values, 256)
    values = np.arange(64, dtype=np.float32)
    same(kernel(ilium.bits(values), 256), 1.5 * values, "float32")


def test_a_list_does_not_fill_a_record():
    kernel = ilium.compile(pixel("itof r1.x, r0.y\nmul o0, r1.x, r0.x"))
    with pytest.raises(TypeError, match="words of several types in i0"):
        kernel([[[1.5, 2]]])
    record = np.int32([[[np.float32(1.5).view("int32"), 2]]])
    same(kernel(record), [[[3, 3]]], "float32")


def test_a_select_keeps_64_bit_numbers_whole():
    choose = ilium.compile(pixel("cmov_logical o0, r0, r1, r2", inputs=3))
    a, b = np.array([[[1.1, 2.2]]]), np.array([[[4.4, 5.5]]])
    same(choose(np.int32([[[1, 0]]]), a, b), [[[1.1, 5.5]]], "float32")
    same(choose([1, 0], a.ravel(), b.ravel()), [1.1, 5.5], "float64")
    loads = "".join(f"uav_raw_load_id({n}) r{n}.x, r9.x\n" for n in range(3))
    body = f"{loads}cmov_logical r0.x, r0, r1, r2\nuav_raw_store_id(3) mem.x, r9.x, r0.x"
    where = ilium.compile(compute(body, buffers=4))
    same(where([1, 0], a.ravel(), b.ravel()), [1.1, 5.5], "float32")


def test_moved_words_do_not_scramble_other_widths(kernel):
    gather = kernel("gather")
    same(gather([2, 0, 1], np.array([10, 20, 30])), [30, 10, 20], "int32")
    same(gather([2, 0, 1], np.array([0.5, 1.5, 2.5])), [2.5, 0.5, 1.5], "float32")
    with pytest.raises(TypeError, match="cannot hold its value 1099511627776"):
        gather([0], np.array([2**40]))
    reverse = ilium.compile(compute("mov g[r9.w], g[r9.w].wzyx", buffers=0))
    for dtype in ("uint8", "int16", "float16"):
        with pytest.raises(TypeError, match=f"holds {dtype}, but the kernel moves words"):
            gather([2, 0, 1], np.arange(4, dtype=dtype))
        with pytest.raises(TypeError, match="moves words"):
            reverse(np.arange(4, dtype=dtype))
    pixels = np.arange(8, dtype=np.uint8).reshape(2, 4)
    for table in (pixels, ilium.bits(pixels.ravel())):
        same(gather([1, 0], table).ravel(), [4, 5, 6, 7, 0, 1, 2, 3], "uint8")


def test_a_sign_change_in_high_words_is_ambiguous():
    body = "uav_raw_load_id(0) r0.xy, r9.y\nuav_raw_store_id(1) mem.xy, r9.y, r0.xyxy_neg(y)"
    negate = ilium.compile(compute(body))
    with pytest.raises(TypeError, match="doubles as well as pairs of floats"):
        negate(np.array([1.1, 2.2]))
    out = negate(ilium.bits(np.array([1.1, 2.2])), uav1=ilium.bits(np.zeros(2)))
    same(out, [-1.1, -2.2], "float64")


def test_constants_count_towards_the_sign():
    add = ilium.compile(kernels.ADD_COUNT)
    same(add([1, 2], 3 * 10**9), [3000000001, 3000000002], "uint32")
    same(add([1], 3 * 10**9, uav1=np.zeros(1, int)), [3000000001], int)
    same(add(np.uint32([1, 2]), -5), [-4, -3], "int32")
    same(add(np.uint32([2**32 - 1]), -5), [2**32 - 6], "uint32")
    for constant, dtype in ((3 * 10**9, "int32"), (-5, "uint32")):
        with pytest.raises(TypeError, match=f"which {dtype} cannot hold"):
            add([1], constant, uav1=np.zeros(1, dtype))


def test_copied_integers_become_floats_beside_an_alpha():
    kernel = ilium.compile(pixel("mov o0, r0.zyx1"))
    same(kernel(np.int32([[[1, 2, 3, 4]]])), [[[3, 2, 1, 1]]], "float32")
    same(kernel(np.int32([2**30 + 1])), [2**30 + 1], "int32")


def test_a_given_output_is_refused_for_the_true_reason():
    with pytest.raises(TypeError, match="float32, which float16 cannot hold"):
        ilium.compile(kernels.HALF)([2e6], o0=np.zeros(1, np.float16))
    same(ilium.compile(kernels.HALF)(np.float16([3]), o0=np.zeros(1, np.float16)), [1.5], "float16")
    with pytest.raises(TypeError, match="copies the bytes of uint8 values into uav1"):
        ilium.compile(mapping("mov r1.x, r0.x"))(np.uint8([1, 2]), uav1=np.zeros(2, np.int32))
