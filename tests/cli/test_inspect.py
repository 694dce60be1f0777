"""`ilium run --check` and `--trace`."""

import json
from pathlib import Path

import numpy as np
import pytest

HEAD = "il_cs_2_0\ndcl_num_thread_per_group 128\ndcl_lds_id(0) 4\ndcl_literal l0, 0, 0, 0, 0\n"
FAULTS = {
    "out-of-range": "mov g[vAbsTidFlat.x + 1], l0",
    "unwritten": "mov g[vAbsTidFlat.x], r5",
    "race": "lds_store_id(0) l0.x, vAbsTidFlat.x\nmov g[vAbsTidFlat.x], l0",
    "partial-barrier": "if_logicalz vAbsTidFlat.x fence_threads endif\nmov g[vAbsTidFlat.x], l0",
}


@pytest.mark.parametrize("kind", FAULTS)
def test_a_finding_fails_the_run(ilium, kind):
    Path("faulty.il").write_text(f"{HEAD}{FAULTS[kind]}\nend\n")
    line = "run faulty.il --grid 1 g=out.npy --shape 128 --check"
    assert "faulty.il:5:" in ilium.fails(line)
    findings = json.loads(ilium.run(f"{line} --json").stdout)["findings"]
    assert [(finding["kind"], finding["line"]) for finding in findings] == [(kind, 5)]


def test_a_sound_kernel_passes_and_writes_its_results(ilium):
    np.save("ones.npy", np.ones(8192, np.float32))
    assert "No findings" in ilium("run reduction.il uav0=ones.npy uav1=sum.npy --shape 1 --check")
    assert np.load("sum.npy") == [8192]


def test_trace_shows_one_thread(ilium):
    lines = ilium("run multiply.il i0=2,3 i1=5,0.5 --type float32x4 --trace 1,0").splitlines()
    assert [" ".join(line.split()) for line in lines[:4]] == [
        "11 flr r0, v0 x=1.0 y=0.0 z=0.0 w=1.0",
        "12 sample_resource(0)_sampler(0) r1, r0.xyxx x=3.0 y=3.0 z=3.0 w=3.0",
        "13 sample_resource(1)_sampler(1) r2, r0.xyxx x=0.5 y=0.5 z=0.5 w=0.5",
        "14 mul o0, r1, r2 x=1.5 y=1.5 z=1.5 w=1.5",
    ]


def test_trace_shows_integers_and_doubles(ilium):
    body = "inegate r0._y__, vAbsTid.x\ndadd r1.__zw, cb0[0], cb0[0]\nmov g[vAbsTid.x], l0"
    Path("typed.il").write_text(f"{HEAD}dcl_cb cb0[1]\n{body}\nend\n")
    line = "run typed.il cb0=0.1d --grid 2 --trace 200"
    assert [step.split()[-1] for step in ilium(line).splitlines()[:2]] == ["y=-200", "zw=0.2"]
    assert json.loads(ilium(f"{line} --json"))["trace"][0] == {
        "line": 6,
        "instruction": "inegate r0._y__, vAbsTid.x",
        "bits": [None, 2**32 - 200, None, None],
    }


def test_bad_requests(ilium):
    assert "no such thread in 2 x 1" in ilium.fails("run copy.il i0=1,2 --trace 2,0")
    assert "--trace takes" in ilium.fails("run copy.il i0=1,2 --trace first")
    assert "--check excludes --device" in ilium.fails("run copy.il i0=1 --check -d cpu", status=2)
