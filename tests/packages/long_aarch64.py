"""Builds for AArch64, and runs the tarball, the kernel tests and random kernels under qemu."""

import os
import platform
import re
import shutil
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(
    platform.machine() != "x86_64" or not shutil.which("apt-get"),
    reason="the cross build needs Debian on x86-64",
)

SETTINGS = {
    "default": {},
    "tuned": {"ILIUM_TUNE": "random"},
    "unoptimized": {"ILIUM_DISABLE_PASSES": "all"},
}


@pytest.fixture
def tarball(user):
    return user.unpacks(user.release("aarch64", "-linux-aarch64.tar.gz"))


@pytest.fixture
def emulate(user, tarball):
    """Gives a function that builds and runs a test program. Nothing may skip."""
    build, root = user.root / "build/aarch64", user.root / "build/toolchains/aarch64"

    def run(target, *arguments, **variables):
        user.run("cmake", "--build", build, "--parallel", str(os.cpu_count()), "--target", target)
        command = ["qemu-aarch64", "-L", root, "-cpu", "neoverse-n1", build / "bin" / target]
        printed = user.run(*command, *arguments, ILIUM_TEST_ABSENT=",", **variables)
        assert "SKIPPED" not in printed
        return printed

    return run


def test_tarball(user, tarball):
    # This system has only glibc, libgcc and zlib, and its processor only ARMv8.0.
    libraries = Path("system/lib").resolve()
    libraries.mkdir(parents=True)
    for name in ("ld-linux-aarch64.so.1", "libc.so.6", "libm.so.6", "libgcc_s.so.1", "libz.so.1"):
        shutil.copy(user.root / "build/toolchains/aarch64/lib/aarch64-linux-gnu" / name, libraries)
    qemu = ["qemu-aarch64", "-L", libraries.parent, "-cpu", "cortex-a53"]

    assert "neon" in user.run(*qemu, tarball / "bin/ilium", "devices").lower()
    user.runs_kernel(*qemu, tarball / "bin/ilium")
    job = ["run", "multiply.il", "i0=2", "i1=3", "o0=out.npy", "--domain", "512x512", "--profile"]
    assert "mul" in user.run(*qemu, tarball / "bin/ilium", *job)
    found = {"PKG_CONFIG_PATH": tarball / "lib/pkgconfig"}
    flags = user.run("pkg-config", "--cflags", "--libs", "ilium", **found).split()
    user.run("aarch64-linux-gnu-gcc", "multiply.c", *flags, f"-Wl,-rpath-link,{libraries}")
    user.multiplies(*qemu, "./a.out")


@pytest.mark.parametrize(
    ("suite", "settings"), [("reference", "default"), *(("cpu/neon", name) for name in SETTINGS)]
)
def test_kernels(user, emulate, suite, settings):
    printed = emulate("kernels_tests", f"--gtest_filter={suite}.*", **SETTINGS[settings])
    files = list(user.root.glob("tests/kernels/*.test"))
    assert f"[  PASSED  ] {len(files)} tests" in printed


# The seeds from a thousand million on are all filters, which most of the tuned passes are for.
@pytest.mark.parametrize(
    ("seed", "settings"), [(6000000, "default"), (7000000, "tuned"), (1000000000, "tuned")]
)
def test_random_kernels(emulate, seed, settings):
    options = ["--seed", str(seed), "--count", "100", "--jobs", "2"]
    printed = emulate("differential", *options, **SETTINGS[settings])
    assert re.search(r"(?i)neon.*: 100 agreed;", printed)
