"""Builds the release files for x86-64, and runs each elsewhere, also on old libraries."""

import os
import platform
import re
import shutil
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(
    platform.machine() != "x86_64" or not any(map(shutil.which, ["micromamba", "mamba", "conda"])),
    reason="scripts/release needs an x86-64 machine with a conda",
)

PYTEST = ["-B", "-m", "pytest", "-q", "-p", "no:cacheprovider"]


def conda_environment(user, name, *packages):
    folder, script = f"build/toolchains/{name}", user.root / "scripts/lib/common.sh"
    user.run("bash", "-c", 'source "$0" && conda_environment "$@"', script, folder, *packages)
    return user.root / folder


class OldSystem:
    """GCC 7's libstdc++ and libgcc, and CentOS 7's glibc 2.17."""

    def __init__(self, user):
        self.user = user
        self.toolchain = user.root / "build/toolchains/portable"
        self.glibc = self.toolchain / "x86_64-conda-linux-gnu/sysroot/lib64"
        gcc = conda_environment(user, "gcc7", "libstdcxx-ng=7", "libgcc-ng=7", "zlib=1.2") / "lib"
        assert b"GLIBCXX_3.4.25" not in (gcc / "libstdc++.so.6").read_bytes()
        # It is also loaded first, as when NumPy or the CAL program itself has asked for it.
        self.with_libstdcxx = {"LD_LIBRARY_PATH": str(gcc), "LD_PRELOAD": "libstdc++.so.6"}
        self.with_glibc = {"LD_LIBRARY_PATH": f"{self.glibc}:{gcc}"}

    def adopt(self, program):
        """Gives the program the old loader. Starting that by hand would leave `stderr` null."""
        loader = self.glibc / "ld-linux-x86-64.so.2"
        self.user.run(self.toolchain / "bin/patchelf", "--set-interpreter", loader, program)
        loaded = self.user.run(program, LD_TRACE_LOADED_OBJECTS="1", **self.with_glibc)
        assert Path(re.search(r"libc\.so\.6 => (\S+)", loaded)[1]).resolve().name == "libc-2.17.so"

    def checks_sdk(self, prefix):
        user, command = self.user, prefix / "bin/ilium"
        user.runs_kernel(command, **self.with_libstdcxx)
        user.multiplies(command, "exec", "--", "./old", **self.with_libstdcxx)

        compiler = self.toolchain / "bin/x86_64-conda-linux-gnu-gcc"
        flags = [f"-L{prefix}/lib", f"-Wl,-rpath-link,{prefix}/lib", "-laticalrt", "-laticalcl"]
        user.run(command, "exec", "--", compiler, "multiply.c", *flags, "-o", "older")
        self.adopt(command)
        self.adopt("./older")
        user.runs_kernel(command, **self.with_glibc)
        user.multiplies(command, "exec", "--", "./older", **self.with_glibc)

    def checks_server(self, prefix):
        """The 32-bit program passes over the old libraries, and its server inherits them."""
        flags = [f"-I{prefix}/include", f"-L{prefix}/lib/x86", "-laticalrt", "-laticalcl"]
        self.user.run("i686-linux-gnu-gcc", "multiply.c", *flags, "-o", "i386")
        self.adopt(prefix / "bin/ilium-server")
        self.user.multiplies(prefix / "bin/ilium", "exec", "--", "./i386", **self.with_glibc)


def check_binaries(user, prefix):
    """None needs a newer glibc, takes or offers a libstdc++, or looks in the checkout."""
    files = [path for path in prefix.rglob("*") if path.is_file() and not path.is_symlink()]
    binaries = [path for path in files if path.read_bytes().startswith(b"\x7fELF")]
    assert prefix / "lib/libilium.so" in binaries
    for binary in binaries:
        listing = user.run("readelf", "--wide", "--dynamic", "--version-info", binary)
        assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", listing)), default=0) <= 17, binary
        assert "libstdc++" not in listing, binary
        for folders in re.findall(r"path: \[(.*)\]", listing):
            assert all(folder.startswith("$ORIGIN") for folder in folders.split(":")), binary
        exports = user.run("nm", "--dynamic", "--defined-only", binary)
        assert not re.search(r" (__cxa_|_ZN?K?St|_ZN4llvm)", exports), binary
    assert (prefix / "share/doc/ilium/third-party/libunistring/COPYING.LIB").exists()


def check_clients(user, prefix):
    """Builds the example for i386, Win32 and Win64, and runs each through the server."""
    wine = os.environ.get("ILIUM_TEST_WINEPREFIX", user.sdk.parent / "wine")
    test = f"{user.root}/tests/remote/long_clients.py::test_the_older_names_work_in_a_moved_sdk"
    printed = user.run(
        sys.executable, *PYTEST, test, ILIUM_TEST_SDK=prefix, ILIUM_TEST_WINEPREFIX=wine
    )
    assert "3 passed" in printed


@pytest.fixture
def tarball(user):
    return user.unpacks(user.release("x86_64", "-linux-x86_64.tar.gz"))


def test_tarball(user, tarball):
    check_binaries(user, tarball)
    user.checks_sdk(tarball, tarball / "bin/ilium")
    check_clients(user, tarball)
    old = OldSystem(user)
    old.checks_sdk(tarball)
    old.checks_server(tarball)


def test_the_tarball_passes_the_tests_of_the_command_line(user, tarball):
    tests = user.root / "tests/cli"
    user.run(sys.executable, *PYTEST, tests, ILIUM_TEST_SDK=tarball, PYTHONPATH=user.root)


def test_the_tarball_passes_the_tests_of_the_api(user, tarball):
    program, path = user.sdk.parent / "bin/cal_tests", {"LD_LIBRARY_PATH": tarball / "lib"}
    assert f"libilium.so => {tarball}/lib/" in user.run("ldd", program, **path)
    selection = ["-LE", "long", "--no-tests=error", "-j", str(os.cpu_count())]
    # CTest works out what is absent only when it starts from the top of the build.
    absent = {"ILIUM_TEST_ABSENT": os.environ.get("ILIUM_TEST_ABSENT", "cuda")}
    user.run("ctest", "--test-dir", user.sdk.parent / "tests/cal", *selection, **path, **absent)


def test_deb(user):
    deb, root = user.release("x86_64", "_amd64.deb"), Path("root").resolve()
    needs = user.run("dpkg-deb", "--field", deb, "Depends")
    assert "libc6 (>= 2.17)" in needs
    assert "libstdc++" not in needs
    user.run("dpkg-deb", "--extract", deb, root)
    user.checks_sdk(root / "opt/ilium", root / "usr/bin/ilium")
    check_clients(user, root / "opt/ilium")


@pytest.mark.parametrize(
    ("version", "tags"), [("3.11", "cp311-cp311"), ("3.12", "cp312-abi3"), ("3.13", "cp312-abi3")]
)
def test_wheel(user, version, tags):
    wheel = user.release("wheels", f"-{tags}-*manylinux_2_17_x86_64*.whl")
    python = conda_environment(user, f"python{version}", f"python={version}", "pip")
    # Later versions of NumPy need glibc 2.28.
    environment = user.checks_wheel(python / "bin/python", wheel, "numpy==2.2.6", "pytest")
    package = user.imports(environment / "bin/python")
    check_binaries(user, package)
    tests = [user.root / f"tests/python/test_{name}.py" for name in ("calls", "stored")]
    user.run(environment / "bin/python", *PYTEST, *tests)

    old = OldSystem(user)
    user.imports(environment / "bin/python", **old.with_libstdcxx)
    user.runs_kernel(environment / "bin/ilium", **old.with_libstdcxx)
    old.checks_sdk(package)
    old.adopt(interpreter := Path(shutil.copy(python / "bin/python", ".")).resolve())
    user.imports(interpreter, PYTHONHOME=python, PYTHONPATH=package.parent, **old.with_glibc)
