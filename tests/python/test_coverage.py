"""A call with no stated size processes all of its data and nothing else, or is refused."""

import ilium
import kernels
import numpy as np
import pytest
from kernels import RESOURCE, compute, mapping
from numpy.testing import assert_array_equal

DEVICES = list(ilium.devices())
LOAD = "dcl_literal l0, 0, 1, 1.0, 0\nuav_raw_load_id(0) r0.x, r9.x\n"


def reduction(combine: str, prepare: str = "") -> str:
    """Each group leaves one word in uav1, from its words of uav0."""
    return compute(
        f"{LOAD}{prepare}\ndcl_lds_id(0) 256\ndcl_literal l1, 4, 256, 0, 0\n"
        "ishl r1.x, vTidInGrpFlat.x, l9.x\nlds_store_id(0) r1.x, r0.x\nfence_threads_lds\n"
        "if_logicalz vTidInGrpFlat.x\nwhileloop\niadd r1.x, r1.x, l1.x\n"
        "uge r2.x, r1.x, l1.y\nbreak_logicalnz r2.x\n"
        f"lds_load_id(0) r2.x, r1.x\n{combine} r0.x, r0.x, r2.x\nendloop\n"
        "ishl r1.x, vThreadGrpIdFlat.x, l9.x\nuav_raw_store_id(1) mem.x, r1.x, r0.x\nendif"
    )


@pytest.mark.parametrize("device", DEVICES)
def test_spare_threads_have_no_effects(device):
    least = ilium.compile(compute(LOAD + "uav_min_id(1) l0.x, r0.x"), device=device)
    assert least([5, 7, 9], [99]).tolist() == [5]
    assert least([5, 7, 9], [99], grid=1).tolist() == [0]
    count = compute(LOAD + "ifc_relop(lt) r0.x, l0.z\nuav_add_id(1) l0.x, l0.y\nendif")
    assert ilium.compile(count, device=device)(np.arange(1000), [0]).tolist() == [1]
    keep, counters = kernels.KEEP_POSITIVE.replace("(gt)", "(ge)"), np.zeros(2, int)
    ilium.compile(keep, device=device)([5, -1, 7, -2], counters=counters)
    assert counters.tolist() == [0, 2]
    scatter = ilium.compile(compute(LOAD + "uav_raw_store_id(1) mem.x, r0.x, l0.y"), device=device)
    assert scatter([4, 8], uav1=np.zeros(3, np.int32)).tolist() == [0, 1, 1]


@pytest.mark.parametrize("device", DEVICES)
def test_a_histogram_counts_only_its_bytes(kernel, device):
    histogram = kernel("histogram", device=device)
    for length in (5, 65536 + 18):
        data = np.random.default_rng(length).integers(256, size=length, dtype=np.uint8)
        assert_array_equal(histogram(data, np.zeros(256, int)), np.bincount(data, minlength=256))


@pytest.mark.parametrize(
    ("combine", "prepare", "whole"),
    [("min", "", 1), ("max", "", 1), ("mul", "", 1), ("add", "add r0.x, r0.x, l0.z", 128)],
)
def test_a_reduction_that_zeros_would_change_is_refused(combine, prepare, whole):
    reduce = ilium.compile(reduction(combine, prepare))
    assert reduce(np.ones(128)).tolist() == [whole] * 2
    with pytest.raises(ValueError, match=r"uav0 does not fill .* zeros by giving grid="):
        reduce(np.ones(70))
    assert reduce(np.ones(70), grid=2)[0] == whole


def test_a_sum_and_a_kernel_that_checks_its_length_take_any_length():
    assert ilium.compile(reduction("add", "mul r0.x, r0.x, r0.x"))([3] * 70).tolist() == [576, 54]
    guard = "ult r3.x, r9.w, cb0[0].x\ncmov_logical r0.x, r3.x, r0.x, l0.z"
    assert ilium.compile(reduction("mul", guard))([2, 3, 4], 3).tolist() == [24]


def test_data_that_the_grid_would_not_reach_is_refused():
    local = ilium.compile(kernels.DOUBLE.replace("vAbsTidFlat", "vTidInGrpFlat"))
    declared = ilium.compile(mapping("dcl_total_num_thread_group 2\nadd r1.x, r0.x, r0.x"))
    square = kernels.DOUBLE.replace("group 64", "group 8, 8").replace(
        "ishl r9, vAbsTidFlat.x",
        "ishl r9, vTidInGrp.y, l9.y\niadd r9, r9, vTidInGrp.x\nishl r9, r9",
    )
    with pytest.raises(ValueError, match="only part of uav0"):
        ilium.compile(square)(np.arange(65), uav1=np.zeros(65))
    for double, reached in ((local, 64), (declared, 128)):
        assert_array_equal(double(np.arange(reached)), 2 * np.arange(reached))
        with pytest.raises(ValueError, match=r"only part of uav0, .* grid="):
            double(np.arange(reached + 1))
    assert_array_equal(declared(np.arange(1000), grid=16), 2 * np.arange(1000))


@pytest.mark.parametrize(
    ("position", "sampler"),
    [
        ("frc r0, vWinCoord0\nsub r0, vWinCoord0, r0", None),
        ("dcl_indexed_temp_array x0[2]\nmov x0[1], vWinCoord0\nmov r0, x0[1]", None),
        ("mov r0, vWinCoord0_abs", None),
        ("flr r0, vWinCoord0\nround_nearest r0, r0", None),
        ("mov r0, vWinCoord0", "linear"),
    ],
)
def test_an_input_is_clamped_only_on_request(position, sampler):
    add = ilium.compile(
        f"il_ps_2_0\ndcl_output_generic o0\n{RESOURCE.format(0)}{RESOURCE.format(1)}{position}\n"
        "sample_resource(0)_sampler(0) r1, r0.xy\nsample_resource(1)_sampler(1) r2, r0.xy\n"
        "add o0, r1, r2\nend\n"
    )
    with pytest.raises(ValueError, match="i1 has 2 x 1 elements"):
        add([1, 2, 3, 4], [10, 20], o0=np.zeros(4), domain=4, sampler=sampler)
    assert add([1, 2, 3, 4], [10, 20], sampler={1: "clamp"}).tolist() == [11, 22, 23, 24]


def test_a_square_table_beside_colours_is_grey(multiply):
    colour = np.random.default_rng(1).random((3, 3, 3), np.float32)
    grey = colour[..., 0] + 1
    assert_array_equal(multiply(grey, colour), colour * grey[..., None])


@pytest.mark.parametrize(
    ("dtype", "cause"),
    [("g", "holds float128.*astype"), ("O", "holds object.*astype"), ("f,f", "structured.*field")],
)
def test_an_array_of_an_unusable_type_gets_its_cause(dtype, cause):
    with pytest.raises(TypeError, match=cause):
        ilium.compile(kernels.DOUBLE)(np.zeros(3, dtype))


def test_a_list_may_be_read_and_written():
    text = "il_cs_2_0\ndcl_num_thread_per_group 64\nmov r0, g[vaTid.x]\n%s g[vaTid.x], r0, r0\nend"
    assert_array_equal(ilium.compile(text % "add")([1, 2, 3]), np.float32([2, 4, 6]), strict=True)
    assert_array_equal(ilium.compile(text % "iadd")(g=[1, 2]), np.int32([2, 4]), strict=True)
    with pytest.raises(TypeError, match="g as int32, which cannot hold"):
        ilium.compile(text % "iadd")([1.5])
