"""C programs that find the installed SDK, alone and as the ranks of a parallel job."""

import os
import re
import shutil

import pytest


def test_find_package(user):
    user.builds_with_cmake(user.sdk)


@pytest.fixture
def threads(user):
    """Runs the example under a launcher, and returns the number of threads that each rank has."""
    user.builds_with_pkg_config(user.sdk / "lib/pkgconfig")

    def count(*launcher, **variables):
        printed = user.run(*launcher, "./multiply", "64", **variables)
        counts = sorted(map(int, re.findall(r"Device: .* (\d+) threads?", printed)))
        assert printed.count("Result:  correct") == len(counts)
        return counts

    return count


def whole_machine(threads):
    if os.sched_getaffinity(0) != os.sched_getaffinity(1):
        pytest.skip("the tests are confined to some of the cores")
    return threads()[0]


@pytest.mark.skipif(not shutil.which("mpirun.mpich"), reason="needs MPICH")
def test_two_ranks_share_the_cores(threads):
    cores = whole_machine(threads)
    mpirun = ["mpirun.mpich", "-launcher", "fork", "-hosts", "127.0.0.1", "-localhost", "127.0.0.1"]
    assert threads(*mpirun, "-n", "2") == [max(cores // 2, 1), (cores + 1) // 2]
    assert threads(*mpirun, "-n", "2", ILIUM_THREADS="3") == [3, 3]


def test_the_variables_of_other_launchers(threads):
    cores = whole_machine(threads)
    half = [max(cores // 2, 1)]
    assert threads(OMPI_COMM_WORLD_LOCAL_RANK="1", OMPI_COMM_WORLD_LOCAL_SIZE="2") == half
    assert threads(OMPI_COMM_WORLD_LOCAL_RANK="0", OMPI_COMM_WORLD_LOCAL_SIZE="0") == [cores]

    step = {"SLURM_LOCALID": "0", "SLURM_STEP_TASKS_PER_NODE": "9999(x2),1,9999"}
    by_node = [threads(**step, SLURM_NODEID=str(node))[0] for node in range(5)]
    assert by_node == [1, 1, cores, 1, cores]
    assert threads(**step, SLURM_NODEID="2", SLURM_CPUS_ON_NODE="1") == [1]
    batch_script = {"SLURM_LOCALID": "0", "SLURM_TASKS_PER_NODE": "2"}
    assert threads(**batch_script) == [cores]


def test_a_rank_that_is_bound_to_its_share_keeps_it(threads):
    cores = whole_machine(threads)
    share = sorted(os.sched_getaffinity(0))[: max(cores // 2, 1)]
    bound = ["taskset", "-c", ",".join(map(str, share))]
    assert threads(*bound, MPI_LOCALRANKID="1", MPI_LOCALNRANKS="2") == [len(share)]
