"""Threads, signals and other processes."""

import multiprocessing
import os
import runpy
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

ROOT = Path(__file__).resolve().parents[2]

# Each thread says that it has started, and then spins while the host keeps the second word 0.
SPIN = '''
import os, signal, sys, threading, time
import numpy as np
import ilium

spin = ilium.compile("""il_cs_2_0
dcl_num_thread_per_group 64
dcl_raw_uav_id(0)
dcl_literal l0, 0, 1, 4, 0
uav_or_id(0) l0.x, l0.y
whileloop
  uav_read_or_id(0) r0.x___, l0.z, l0.x
  break_logicalnz r0.x
endloop
end
""", device=sys.argv[1])
words = np.zeros(4, np.uint32)

def once_started(action):
    def watch():
        while not words[0]:
            time.sleep(0.001)
        action()
    threading.Thread(target=watch).start()
'''


def run_script(text, device):
    command = [sys.executable, "-c", SPIN + text, device]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, timeout=60, check=True).stdout


def test_other_threads_run_during_a_launch():
    script = "once_started(lambda: words.put(1, 5))\nprint(spin(uav0=words, grid=8))"
    assert run_script(script, "cpu") == "[1 5 0 0]\n"


@pytest.mark.parametrize("device", ["cpu", "reference"])
def test_ctrl_c_stops_an_endless_kernel_and_the_next_call_works(device):
    script = """
signal.signal(signal.SIGINT, signal.default_int_handler)
once_started(lambda: os.kill(os.getpid(), signal.SIGINT))
try:
    spin(uav0=words, grid=1000)
except KeyboardInterrupt:
    print("stopped", spin(uav0=np.uint32([0, 5, 0, 0]), grid=8))
"""
    assert run_script(script, device) == "stopped [1 5 0 0]\n"


def test_threads_share_a_kernel(multiply):
    def job(number):
        values = np.full((16 * number, 200, 4), number, np.float32)
        return all((multiply(i0=values, i1=values) == number**2).all() for _ in range(20))

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(job, range(1, 13)))


def test_a_forked_worker_goes_on_where_its_parent_was(multiply):
    values = np.full((512, 512, 4), 3, np.float32)
    multiply(i0=values, i1=values)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        square = pool.apply_async(multiply, kwds={"i0": values, "i1": values}).get(60)
    assert_array_equal(square, values * values)


def test_a_dask_cluster_gives_what_one_process_gives(kernel):
    example = runpy.run_path(str(ROOT / "examples/dask/blur.py"))
    image = np.random.default_rng(2).random((300, 200, 4), np.float32)
    stencil = kernel("stencil")
    with example["local_cluster"]() as client:
        assert len(set(client.run(os.getpid).values())) == 2
        blurred = example["blur"](stencil, image, chunk=128)
    assert_array_equal(blurred, stencil(i0=image, cb0=example["WEIGHTS"]))

    padded = np.pad(image.astype(float), ((1, 1), (1, 1), (0, 0)), "edge")
    rows = (padded[:-2] + 2 * padded[1:-1] + padded[2:]) / 4
    expected = (rows[:, :-2] + 2 * rows[:, 1:-1] + rows[:, 2:]) / 4
    np.testing.assert_allclose(blurred, expected, atol=1e-6)


def test_exit_while_a_daemon_thread_is_in_a_launch():
    script = """
threading.Thread(target=lambda: spin(uav0=words, grid=1), daemon=True).start()
while not words[0]:
    time.sleep(0.001)

class Lingering:
    def __del__(self, sleep=time.sleep):
        sleep(0.3)

lingering = Lingering()
print("done")
"""
    assert run_script(script, "cpu") == "done\n"
