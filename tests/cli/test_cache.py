"""The disk cache, seen from one process to the next."""

import json
import os
import resource
import signal
import struct
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

MULTIPLY = "run multiply.il i0=2,3 i1=5,0.5 --json"
CACHE = Path("cache")
MIB = 1 << 20


def entries(folder=CACHE):
    return sorted(folder.glob("*.kernel"))


def values(result):
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)["outputs"].popitem()[1]["values"]


@pytest.fixture
def run(ilium):
    """Checks the result, and returns the log."""

    def run(command=MULTIPLY, expected=(10, 1.5), env=None, **options):
        settings = {"ILIUM_CACHE_DIR": str(CACHE), "ILIUM_LOG": "info"} | (env or {})
        result = ilium.run(command, env=settings, **options)
        assert values(result) == list(expected)
        return result.stderr

    return run


def literal_kernel(number):
    Path(f"{number}.il").write_text(
        f"il_ps_2_0\ndcl_output_generic o0\ndcl_literal l0, {number}, 0, 0, 0\nmov o0, l0\nend\n"
    )
    return f"run {number}.il --domain 1x1 --type uint32x1 --json", [number]


def old_entry(number, size):
    """Higher numbers were used later."""
    CACHE.mkdir(mode=0o700, exist_ok=True)
    path = CACHE / f"{number:032x}.kernel"
    path.write_bytes(bytes(size))
    os.utime(path, (1e9 + number, 1e9 + number))
    return path


@pytest.mark.parametrize("device", ["cpu", "cuda", "opencl"])
def test_a_second_process_compiles_nothing(ilium, run, device, skip_or_fail):
    settings = {"ILIUM_DEVICES": device, "POCL_CACHE_DIR": os.path.abspath("pocl")}
    if ilium.run("devices", env=settings).returncode != 0:
        skip_or_fail(device, f"no {device} device")
    assert "cache: saved" in run(env=settings)
    assert "cache: loaded" in run(env=settings)
    assert len(entries()) == 1


def test_a_kernel_with_barriers_survives_the_trip(run):
    Path("reverse.il").write_text(
        "il_cs_2_0\ndcl_num_thread_per_group 4\ndcl_lds_id(0) 16\ndcl_literal l0, 4, 12, 0, 0\n"
        "imul r0.x, vTidInGrpFlat.x, l0.x\nlds_store_id(0) r0.x, vTidInGrpFlat.x\n"
        "fence_threads_lds\nixor r0.x, r0.x, l0.y\nlds_load_id(0) r1.x, r0.x\n"
        "mov g[vTidInGrpFlat.x], r1.x000\nend\n"
    )
    command = "run reverse.il --shape 4 --type uint32x4 --json"
    expected = [word for thread in (3, 2, 1, 0) for word in (thread, 0, 0, 0)]
    assert "cache: saved" in run(command, expected)
    assert "cache: loaded" in run(command, expected)


def test_whatever_decides_the_code_is_in_the_key(run):
    text = Path("multiply.il").read_text()
    Path("add.il").write_text(text.replace("mul o0", "add o0"))
    Path("negate.il").write_text(text.replace("o0, r1,", "o0, r1_neg(x),"))
    Path("halve.il").write_text(text.replace("mul o0", "mul_d2 o0"))
    variants = [
        (MULTIPLY, [10, 1.5]),
        (MULTIPLY.replace("multiply", "add"), [7, 3.5]),
        (MULTIPLY.replace("multiply", "negate"), [-10, -1.5]),
        (MULTIPLY.replace("multiply", "halve"), [5, 0.75]),
        (MULTIPLY + " --type o0=float16x1", [10, 1.5]),
        (MULTIPLY + " --math fast", [10, 1.5]),
        literal_kernel(1),
        literal_kernel(2),
    ]
    for outcome in ("saved", "loaded"):
        for command, expected in variants:
            assert f"cache: {outcome}" in run(command, expected), command


def test_the_instruction_set_is_in_the_key(ilium, run, skip_or_fail):
    if ilium.run("devices", env={"ILIUM_CPU_ISA": "avx2"}).returncode != 0:
        skip_or_fail("avx2", "no AVX2")
    for name in ("avx2", "sse4.2"):
        assert "cache: saved" in run(env={"ILIUM_CPU_ISA": name})


def test_the_build_is_in_the_key(ilium, run):
    run()
    library = bytearray((ilium.program.parent.parent / "lib/libilium.so").read_bytes())
    library[library.index(b"\3\0\0\0GNU\0") + 8] ^= 1
    Path("libilium.so").write_bytes(library)
    assert "cache: saved" in run(env={"LD_LIBRARY_PATH": os.getcwd()})
    Path("libilium.so").unlink()


def test_comments_names_data_and_threads_are_not(run):
    run()
    Path("other.il").write_text("; A note.\n\n" + Path("multiply.il").read_text())
    log = run("run other.il i0=1,2,3 i1=4,5,6 --json", [4, 10, 18], {"ILIUM_THREADS": "3"})
    assert "cache: loaded" in log


def test_the_default_folder_follows_xdg(run):
    home = {"ILIUM_CACHE_DIR": "", "HOME": os.path.abspath("home"), "XDG_CACHE_HOME": "relative"}
    run(env=home, umask=0)
    run(env=home | {"XDG_CACHE_HOME": os.path.abspath("xdg")})
    (entry,) = entries(Path("home/.cache/ilium"))
    assert (entry.stat().st_mode & 0o777, entry.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    assert len(entries(Path("xdg/ilium"))) == 1


@pytest.mark.parametrize("folder", ["off", "", "copy.il", "copy.il/below"])
def test_with_no_folder_it_runs_uncached_and_silently(run, folder):
    before = set(Path().iterdir())
    nowhere = {"HOME": "", "XDG_CACHE_HOME": "", "ILIUM_LOG": ""}
    assert run(env=nowhere | {"ILIUM_CACHE_DIR": folder}) == ""
    assert set(Path().iterdir()) == before


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: b"", "cut short"),
        (lambda data: data[:-1], "cut short"),
        (lambda data: bytes(len(data)), "does not start with"),
        (lambda data: data[:300] + bytes([data[300] ^ 1]) + data[301:], "checksum is wrong"),
        (lambda data: data[:8] + struct.pack("<I", 2) + data[12:], "format version 2"),
        (
            lambda data: (Path(__file__).parent / "fixtures/cache-v1.kernel").read_bytes(),
            "holds another kernel",
        ),
    ],
)
def test_a_damaged_entry_is_rebuilt(run, damage, cause):
    run()
    (entry,) = entries()
    entry.write_bytes(damage(entry.read_bytes()))
    assert cause in run()
    assert "cache: loaded" in run()


def test_a_read_only_cache_still_serves(run, faulty_disk):
    run()
    assert "cache: loaded" in run(env=faulty_disk("read-only"))
    assert "Read-only file system" in run(*literal_kernel(1), env=faulty_disk("read-only"))
    assert len(list(CACHE.iterdir())) == 1


@pytest.mark.parametrize("named", [False, True])
def test_a_full_disk_leaves_nothing_behind(run, faulty_disk, named):
    assert "No space left on device" in run(env=faulty_disk("full", named))
    assert list(CACHE.iterdir()) == []


def test_a_limit_on_file_sizes_does_not_end_the_process(run):
    log = run(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
    assert "File too large" in log


@pytest.mark.parametrize("named", [False, True])
def test_a_writer_that_is_killed_leaves_no_entry(ilium, run, faulty_disk, named):
    settings = faulty_disk("killed", named) | {"ILIUM_CACHE_DIR": str(CACHE)}
    assert ilium.run(MULTIPLY, env=settings).returncode == -signal.SIGKILL
    assert entries() == []
    leftovers = list(CACHE.iterdir())
    assert leftovers or not named
    for path in leftovers:
        os.utime(path, (time.time() - 7200,) * 2)
    assert "cache: saved" in run()
    assert list(CACHE.iterdir()) == entries()


def test_sixteen_processes_fill_one_cache(run):
    kernels = [literal_kernel(number) for number in range(4)]

    def work(first):
        return "".join(run(*kernels[(first + step) % 4]) for step in range(4))

    with ThreadPoolExecutor(16) as pool:
        assert "warning" not in "".join(pool.map(work, range(16)))
    assert len(list(CACHE.iterdir())) == 4
    assert work(0).count("cache: loaded") == 4


def give_away(path):
    if os.geteuid() != 0:
        pytest.skip("only root can give a file away")
    os.chown(path, 12345, -1)


@pytest.mark.parametrize("target", [lambda: CACHE, lambda: entries()[0]], ids=["folder", "entry"])
@pytest.mark.parametrize(
    "expose", [lambda path: path.chmod(0o770), lambda path: path.chmod(0o1707), give_away]
)
def test_code_that_others_could_have_written_is_not_loaded(run, target, expose):
    run()
    expose(target())
    log = run()
    assert "open to writing by other users" in log
    assert "cache: loaded" not in log


def test_the_least_recently_used_make_room(run):
    run()
    (used,) = entries()
    os.utime(used, (1, 1))
    run()
    oldest, *newer = (old_entry(number, MIB * 4 // 10) for number in range(3))
    run(*literal_kernel(1), env={"ILIUM_CACHE_MB": "1"})
    assert not oldest.exists()
    assert {used, *newer} < set(entries())
    assert sum(path.stat().st_size for path in entries()) <= MIB


def test_the_number_of_entries_is_capped(run):
    oldest, *_ = (old_entry(number, 0) for number in range(4096))
    run()
    assert len(entries()) == 4096
    assert not oldest.exists()


def test_a_size_that_is_no_number_is_an_error(ilium):
    message = ilium.fails(MULTIPLY, env={"ILIUM_CACHE_MB": "1G"})
    assert "ILIUM_CACHE_MB is '1G'; it must be a number from 1 to" in message


def test_the_command_shows_it_and_clears_only_entries(ilium):
    settings = {"ILIUM_CACHE_DIR": str(CACHE)}
    assert "0 kernels" in ilium("cache --clear", env=settings)
    assert not CACHE.exists()
    old_entry(1, MIB)
    old_entry(2, MIB // 2)
    (CACHE / "my.kernel").write_text("mine")
    assert "2 kernels, 1.5 MiB of 256 MiB" in ilium("cache", env=settings)
    assert json.loads(ilium("cache --json", env=settings)) == {
        "version": 1,
        "folder": "cache",
        "kernels": 2,
        "bytes": MIB * 3 // 2,
        "capacity": 256 * MIB,
        "unused": None,
    }
    assert "removed  2 kernels" in ilium("cache --clear", env=settings)
    assert [path.name for path in CACHE.iterdir()] == ["my.kernel"]
    assert "ILIUM_CACHE_DIR is off" in ilium("cache")
