"""Calling kernels on the host's arrays."""

import pickle
from pathlib import Path

import ilium
import numpy as np
import pytest
from numpy.testing import assert_array_equal

CONSTANT = "il_ps_2_0\ndcl_cb cb0[1]\ndcl_output_generic o0\nmov o0, cb0[0]\nend\n"
COPY = """il_ps_2_0
dcl_input_interp(linear) v0.xy__
dcl_resource_id(0)_type(2d,unnorm)_fmtx(float)_fmty(float)_fmtz(float)_fmtw(float)
dcl_output_generic o0
sample_resource(0)_sampler(0) o0, v0.xyxx
end
"""
IDS = "il_cs_2_0\ndcl_max_thread_per_group 64\nmov g[vAbsTidFlat.x], vAbsTid.xyz0\nend\n"
SCALE_DOUBLES = """il_cs_2_0
dcl_num_thread_per_group 4
dcl_cb cb0[1]
mov r0, g[vAbsTidFlat.x]
dmul r1.xy__, r0.xyxy, cb0[0].xyxy
dmul r2.xy__, r0.zwzw, cb0[0].xyxy
mov r1.__zw, r2.xyxy
mov g[vAbsTidFlat.x], r1
end
"""


class Foreign:
    """An array of some other library, which offers DLPack alone."""

    def __init__(self, array, device=(1, 0)):
        self.array, self.device, self.shape = array, device, array.shape

    def __dlpack__(self, *, stream=None):
        return self.array.__dlpack__(stream=stream)

    def __dlpack_device__(self):
        return self.device


@pytest.mark.parametrize("device", list(ilium.devices()))
def test_every_device_multiplies(multiply, factors, device):
    a, b = factors
    product = multiply(i0=a, i1=b, device=device)
    assert (product.dtype, product.shape) == (a.dtype, a.shape)
    assert_array_equal(product, a * b)


def test_a_preallocated_output_is_written_in_place_and_only_in_the_domain(multiply, factors):
    a, b = factors
    out, expected = np.full_like(a, -1), np.full_like(a, -1)
    assert multiply(i0=a, i1=b, o0=out, domain=(5, 3)) is out
    expected[:3, :5] = (a * b)[:3, :5]
    assert_array_equal(out, expected)
    assert_array_equal(multiply(i0=a, i1=b, domain=(5, 3)), expected[:3, :5])


def test_an_input_may_be_the_output(multiply, factors):
    a, b = factors
    expected = a * b
    multiply(i0=a, i1=b, o0=a)
    assert_array_equal(a, expected)


@pytest.mark.parametrize("shape", [(), (7,), (5, 4), (5, 7, 1), (5, 7, 2), (0, 3, 2)])
@pytest.mark.parametrize("dtype", ["float32", "float16", "int32", "uint8", "int16", "complex64"])
def test_shapes_and_types_survive_a_copy(shape, dtype):
    values = np.arange(np.prod(shape)).reshape(shape).astype(dtype)
    copy = ilium.compile(COPY)(i0=values)
    assert (copy.dtype, copy.shape) == (values.dtype, shape)
    assert_array_equal(copy, values)


def misaligned(array):
    moved = np.empty(array.size + 1, array.dtype)[1:].reshape(array.shape)
    moved[...] = array
    return moved


def read_only(array):
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    "change",
    [
        np.asfortranarray,
        lambda a: a[::-1, ::2],
        lambda a: a.astype(">f4"),
        lambda a: np.broadcast_to(a[:1], a.shape),
        misaligned,
        read_only,
    ],
)
def test_inputs_may_have_any_layout(multiply, factors, change):
    a, b = map(change, factors)
    assert_array_equal(multiply(i0=a, i1=b), a * b)


def test_a_misaligned_output_is_written(multiply, factors):
    a, b = factors
    assert_array_equal(multiply(i0=a, i1=b, o0=misaligned(a)), a * b)


@pytest.mark.parametrize("channels", [1, 4])
def test_rows_that_start_anywhere_in_a_cache_line_are_updated_once(multiply, channels):
    """Large enough to pass the cache by. The odd width moves each row's start."""
    a = np.arange(8192 * 4099, dtype=np.float32).reshape(-1, 4099, channels)
    out = np.full_like(a, 2)
    multiply(i0=a, i1=out, o0=out, device="cpu")
    assert np.array_equal(out, a * 2)
    assert np.array_equal(multiply(i0=a, i1=out, device="cpu"), a * out)


def test_lists_are_float32(multiply):
    assert multiply(i0=[1, 2, 3], i1=[4, 5, 6.5]).tolist() == [4, 10, 19.5]


def test_dlpack_shares_memory_both_ways(multiply, factors):
    a, b = factors
    out = np.zeros_like(a)
    multiply(i0=Foreign(a), i1=Foreign(np.asfortranarray(b)), o0=Foreign(out))
    assert_array_equal(out, a * b)
    product = multiply(i0=Foreign(a), i1=b)
    assert np.shares_memory(np.from_dlpack(product), product)
    assert_array_equal(product, out)


def test_constants_of_unknown_use_are_float32_unless_numpy_gives_their_type():
    out = ilium.compile(CONSTANT)(cb0=[1, [-2.5, np.int32(-3)], 0], domain=(2, 1))
    assert out.shape == (1, 2, 4)
    assert out.view(np.uint32)[0, 1].tolist() == [0x3F800000, 0xC0200000, 0xFFFFFFFD, 0]


def test_doubles():
    values = np.arange(16) / 3
    result = ilium.compile(SCALE_DOUBLES)(g=values.copy(), cb0=[np.float64(0.1)], grid=2)
    assert_array_equal(result, values * 0.1)


def test_grid_and_group():
    ids = ilium.compile(IDS)(g=np.zeros((4, 6, 4), np.int32), grid=(3, 1), group=(2, 4))
    assert sorted(map(tuple, ids.reshape(-1, 4))) == [
        (x, y, 0, 0) for x in range(6) for y in range(4)
    ]


def test_several_outputs_come_as_a_tuple(factors):
    two = COPY.replace("o0\n", "o0\ndcl_output_generic o1\n").replace(
        "o0, v0.xyxx", "r0, v0.xyxx\nmov o0, r0\nmov o1, r0.wzyx"
    )
    same, flipped = ilium.compile(two)(i0=factors[0])
    assert_array_equal(same, factors[0])
    assert_array_equal(flipped, factors[0][..., ::-1])


def test_only_written_buffers_are_returned(kernel):
    values = np.arange(3 * 8192, dtype=np.float32) % 5
    sums = kernel("reduction")(uav0=values, uav1=np.zeros(3, np.float32), grid=3)
    assert_array_equal(sums, values.reshape(3, -1).sum(axis=1))


def test_errors_and_warnings_show_the_line():
    with pytest.raises(ilium.KernelError) as caught:
        ilium.compile(CONSTANT.replace("mov", "moov"), name="typo.il")
    assert str(caught.value).startswith("typo.il:4:1: error: unknown instruction 'moov'")
    assert "moov o0, cb0[0]\n^~~~" in str(caught.value)
    assert type(pickle.loads(pickle.dumps(caught.value))) is ilium.KernelError
    with pytest.raises(ilium.KernelError):
        ilium.compile(b"\xff\x00\xe9 not IL")
    with pytest.warns(ilium.KernelWarning, match=r"kernel\.il:4:\d+: warning"):
        ilium.compile(CONSTANT.replace("o0, cb0[0]", "o0, cb0[5]"))


SQUARE = np.ones((4, 4, 4), np.float32)


@pytest.mark.parametrize(
    ("arguments", "kind", "message"),
    [
        ({"i2": SQUARE}, TypeError, "has no 'i2'; it takes i0, i1, o0"),
        ({"i1": None}, TypeError, "reads i1, which is not bound"),
        ({"i1": "text"}, TypeError, "i1 must be an array"),
        ({"i1": np.full(4, 2**24 + 1)}, TypeError, "i1 as float32, which cannot hold .* 16777217"),
        ({"i1": np.full(4, 1e300)}, TypeError, "i1 as float32, which cannot hold"),
        ({"i1": np.ma.masked_less(SQUARE, 0)}, TypeError, "i1 is a masked array"),
        ({"i1": np.array(["a"])}, TypeError, "i1 holds <U1, which no kernel can take"),
        ({"i1": np.ones((4, 4, 5), np.float32)}, ValueError, r"i1: its shape is \(4, 4, 5\)"),
        ({"i1": np.ones(0, np.float32)}, ValueError, r"i1 has \(0,\)"),
        ({"o0": SQUARE.astype(np.int32)}, TypeError, "o0 as float32, which int32 cannot hold"),
        ({"o0": SQUARE.copy()[:2], "domain": (4, 4)}, ValueError, "o0 has 4 x 2 elements"),
        ({"domain": (5, 4)}, ValueError, "i0 has 4 x 4 elements, but .* 5 x 4"),
        ({"sampler": "cubic"}, ValueError, "cannot use 'cubic'"),
        ({"sampler": {5: "linear"}}, ValueError, "does not use sampler 5"),
        ({"sampler": 1}, TypeError, "sampler takes words"),
        ({"i1": Foreign(SQUARE, (10, 0))}, ValueError, "i1 is on a device of DLPack type 10"),
        ({"o0": read_only(SQUARE.copy())}, ValueError, "read-only"),
        ({"o0": SQUARE.copy()[:, ::2]}, ValueError, "o0 must be contiguous"),
        ({"o0": [0.0]}, TypeError, "writes o0, so it must be an array"),
        ({"grid": 4}, TypeError, "is a pixel kernel"),
        ({"domain": (4, -1)}, ValueError, "domain takes 1 to 2 whole numbers"),
        ({"domain": 2.5}, TypeError, "domain takes 1 to 2 whole numbers"),
        ({"device": "abacus"}, ValueError, "no device called 'abacus'"),
        ({"device": "cuda:99"}, ilium.Error, "'cuda:99' is not available"),
    ],
)
def test_a_bad_call_names_its_fault(multiply, arguments, kind, message):
    with pytest.raises(kind, match=message):
        multiply(**({"i0": SQUARE, "i1": SQUARE} | arguments))
    assert_array_equal(multiply(i0=SQUARE, i1=SQUARE), SQUARE)


def test_other_bad_calls():
    ids, constant = ilium.compile(IDS), ilium.compile(CONSTANT)
    with pytest.raises(TypeError, match="needs grid="):
        ids(g=SQUARE.astype(np.int32), group=4)
    with pytest.raises(ValueError, match="declares no group size"):
        ids(g=SQUARE.astype(np.int32), grid=1)
    with pytest.raises(TypeError, match="give domain="):
        constant(cb0=[1, 2, 3, 4])
    with pytest.raises(TypeError, match="cb0 takes numbers or an array, not str"):
        constant(cb0=["1"], domain=1)
    with pytest.raises(TypeError, match="kernel's text"):
        ilium.compile(5)
    with pytest.raises(TypeError, match="pass Path"):
        ilium.compile(__file__)
    with pytest.raises(ValueError, match="'exact' or 'fast'"):
        ilium.compile(IDS, math="quick")


def test_a_pickle_keeps_the_device_and_the_maths(kernel, monkeypatch):
    exact = pickle.dumps(kernel("multiply"))
    fast = pickle.dumps(kernel("multiply", math="fast"))
    monkeypatch.setenv("ILIUM_MATH", "fast")
    assert pickle.loads(exact)(i0=[0], i1=[np.inf]).tolist() == [0]
    assert np.isnan(pickle.loads(fast)(i0=[0], i1=[np.inf])).all()
    with pytest.raises(ilium.Error, match="cuda:99"):
        pickle.loads(pickle.dumps(kernel("multiply", device="cuda:99")))(i0=[1], i1=[1])


def test_the_first_pickle_format_still_loads():
    kernel = pickle.loads((Path(__file__).parent / "fixtures/kernel-v1.pickle").read_bytes())
    assert kernel(i0=[2, 3], i1=[5, 7]).tolist() == [10, 21]
    with pytest.raises(ilium.Error, match="newer Ilium"):
        kernel.__setstate__((2,))


def test_the_output_for_a_1d_input_is_one_row():
    row = np.arange(20, dtype=np.float32).reshape(5, 4)
    assert_array_equal(ilium.compile(COPY.replace("2d", "1d"))(i0=row), row[None])


def test_a_private_uav_needs_no_array() -> None:
    kernel = ilium.compile(
        "il_ps dcl_typeless_uav_id(0)_length(16)_access(private) dcl_raw_srv_id(0)\n"
        "dcl_resource_id(0)_type(2d,unnorm) dcl_output_generic o0\n"
        "sample_resource(0)_sampler(0) r0, v0 uav_raw_store_id(0) mem, r0.0, r0\n"
        "uav_raw_load_id(0) r1, r0.0 srv_raw_load_id(0) r2, r0.0 add o0, r1.w, r2.x end"
    )
    assert kernel(i0=[2.0, 3.0], srv0=[10.0]).tolist() == [12, 13]
