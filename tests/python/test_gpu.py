"""PyTorch's and CuPy's arrays on an NVIDIA GPU."""

import ilium
import numpy as np
import pytest
from numpy.testing import assert_array_equal

LARGE = (2048, 2048, 4)
SLEEP_CYCLES = 200_000_000  # About a tenth of a second.


@pytest.fixture(autouse=True, scope="module")
def gpu(skip_or_fail):
    if "cuda:0" not in ilium.devices():
        skip_or_fail("cuda", "needs an NVIDIA GPU")


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def cupy():
    return pytest.importorskip("cupy")


class Foreign:
    """An array of a library whose streams Ilium knows nothing of."""

    def __init__(self, array):
        self.shape = array.shape
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def test_large_numpy_arrays_cross_the_bus(multiply):
    a, b = np.random.default_rng(3).uniform(1, 2, (2, 700, 900, 4)).astype(np.float32)
    b.flags.writeable = False
    assert_array_equal(multiply(i0=a, i1=b, device="cuda"), a * b)
    assert_array_equal(multiply(i0=a, i1=a, device="cuda"), a * a)
    expected = a * b
    assert_array_equal(multiply(i0=a, i1=b, o0=a, device="cuda"), expected)


def test_torch_tensors(multiply, factors, torch):
    a, b = torch.from_numpy(factors).cuda()
    product = multiply(i0=a, i1=b)
    assert product.device == a.device
    assert torch.equal(product, a * b)
    assert torch.equal(multiply(i0=a[:, ::2], i1=b[:, ::2]), (a * b)[:, ::2])
    assert torch.equal(multiply(i0=a.ravel()[1:], i1=b.ravel()[1:]), (a * b).ravel()[1:])
    assert torch.equal(multiply(i0=a, i1=factors[1]), product)
    assert torch.equal(multiply(i0=a.cpu(), i1=b.cpu().pin_memory()), product.cpu())


def test_cupy_arrays(multiply, factors, cupy):
    a, b = cupy.asarray(factors)
    product = multiply(i0=a, i1=b)
    assert isinstance(product, cupy.ndarray)
    assert_array_equal(product.get(), factors[0] * factors[1])
    assert_array_equal(multiply(i0=a[:, ::2], i1=b[:, ::2]).get(), product.get()[:, ::2])


def test_a_tensor_is_neither_copied_nor_moved(multiply, torch):
    a = torch.full(LARGE, 3.0, device="cuda")
    out = torch.zeros((2, *LARGE), device="cuda")
    torch.cuda.reset_peak_memory_stats()
    multiply(i0=a, i1=a, o0=out[1])
    assert torch.cuda.max_memory_allocated() == torch.cuda.memory_allocated()
    assert (out[0] == 0).all()
    assert (out[1] == 9).all()


def test_constants_and_grids(kernel, torch):
    values = torch.arange(3 * 8192, device="cuda").float() % 5
    sums = kernel("reduction")(uav0=values, uav1=values.new_zeros(3), grid=3)
    assert torch.equal(sums, values.reshape(3, -1).sum(1))
    stencil, image = kernel("stencil"), torch.ones((64, 64, 4), device="cuda")
    results = [stencil(i0=image, cb0=[0, 0, weight]) for weight in range(100)]
    assert all((result == weight).all() for weight, result in enumerate(results))
    assert (stencil(i0=image, cb0=image.new_tensor([1, 2, 3, 0])) == 15).all()


@pytest.mark.parametrize("own_stream", [False, True])
def test_a_call_takes_its_turn_in_torchs_stream(multiply, torch, own_stream):
    stream = torch.cuda.Stream() if own_stream else torch.cuda.default_stream()
    with torch.cuda.stream(stream):
        a = torch.zeros(LARGE, device="cuda")
        for value in (2, 3):  # The first round compiles and allocates, which may synchronise.
            torch.cuda._sleep(SLEEP_CYCLES)
            a.fill_(value)
            square = multiply(i0=a, i1=a)
            returned_early = not stream.query()
            a.zero_()
            assert (square == value**2).all()
    assert returned_early


def test_a_call_takes_its_turn_in_cupys_stream(multiply, cupy):
    with cupy.cuda.Stream(non_blocking=True):
        a = cupy.ones(LARGE, cupy.float32)
        minus = -a
        for _ in range(101):
            a = multiply(i0=a, i1=minus) * 2
        assert (a == -(2.0**101)).all()


@pytest.mark.parametrize("leader", ["cupy", "unknown"])
def test_arrays_of_several_libraries_are_ordered_too(multiply, torch, cupy, leader):
    with cupy.cuda.Stream(non_blocking=True), torch.cuda.stream(torch.cuda.Stream()):
        two = cupy.full(LARGE, 2, cupy.float32)
        late, out = torch.zeros((2, *LARGE), device="cuda")
        for value in (5, 7):
            torch.cuda._sleep(SLEEP_CYCLES)
            late.fill_(value)
            multiply(i0=two if leader == "cupy" else Foreign(two), i1=late, o0=out)
            assert (out == 2 * value).all()


def test_thousands_of_calls_may_be_queued(multiply, torch):
    a = torch.ones((16, 16, 4), device="cuda")
    minus = -a
    for _ in range(5001):
        a = multiply(i0=a, i1=minus)
    assert (a == -1).all()


def test_tensors_are_converted_by_value(multiply, kernel, torch):
    a = torch.arange(1, 61, device="cuda").reshape(4, 5, 3)
    product = multiply(a, a.double())
    assert (product.device, product.dtype) == (a.device, torch.float32)
    assert torch.equal(product, (a * a).float())
    out = torch.zeros((4, 5, 3), dtype=torch.float64, device="cuda")
    assert torch.equal(multiply(a, [2], o0=out), 2 * a.double())
    table = torch.tensor([10, 20, 30], dtype=torch.int32, device="cuda")
    gathered = kernel("gather")(torch.tensor([2, 0, 1], device="cuda"), table)
    assert (gathered.dtype, gathered.tolist()) == (torch.int32, [30, 10, 20])
    data = torch.tensor([1, 2, 3, 4, 5], dtype=torch.uint8, device="cuda")
    counts = kernel("histogram")(data, torch.zeros(256, dtype=torch.int64, device="cuda"))
    assert counts[1:7].tolist() == [1, 1, 1, 1, 1, 0]


def test_cupy_arrays_are_converted_by_value(multiply, cupy):
    a = cupy.arange(7)
    assert_array_equal(multiply(a, a).get(), np.arange(7, dtype=np.float32) ** 2, strict=True)


def test_a_stencil_may_work_in_place_on_a_tensor(kernel, torch):
    stencil, image = kernel("stencil"), torch.rand((700, 900, 4), device="cuda")
    expected = stencil(image, [1, 2, 3])
    assert torch.equal(stencil(image, [1, 2, 3], o0=image), expected)


def test_a_long_tensor_is_split_in_its_stream(multiply, torch):
    a = torch.rand(3_000_001, device="cuda")
    assert torch.equal(multiply(a, a), a * a)


def test_bad_calls(multiply, torch):
    a = torch.ones(64, device="cuda")
    with pytest.raises(ValueError, match="are on cuda:0, but the kernel runs on cpu"):
        multiply(i0=a, i1=a, device="cpu")
    with pytest.raises(ValueError, match=r"o0: .* not a multiple of 16"):
        multiply(i0=a[:63], i1=a[:63], o0=a[1:])
    with pytest.raises(TypeError, match="i0 has a type that no resource can hold"):
        multiply(i0=a.bfloat16(), i1=a)
    with pytest.raises(TypeError, match="cannot make an output"):
        multiply(i0=Foreign(a), i1=a)
    with pytest.raises(BufferError, match="gradient"):
        multiply(i0=a.clone().requires_grad_(), i1=a)
