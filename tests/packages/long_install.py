"""Builds each package, installs it outside the checkout, and runs the main job with it."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

SYSTEM_LIBRARY = re.compile(r"lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|z)\.so")

# pip's build would name the compiler as Python's did, and ccache would not know it for CMake's.
COMPILER = {"CXX": os.environ.get("CXX", "c++")}

PYTHON_JOB = """
import ilium, numpy as np
a, b = np.random.default_rng().uniform(1, 2, (2, 64, 48, 4)).astype(np.float32)
assert np.array_equal(ilium.compile(open("multiply.il").read())(i0=a, i1=b), a * b)
print(ilium.__file__)
"""


@pytest.fixture
def build(user):
    return user.sdk.parent


def check_sdk(user, prefix, command):
    for binary in [prefix / "bin/ilium", *prefix.glob("*.so"), *prefix.glob("lib/*.so")]:
        for name, path in re.findall(r"(\S+) => (\S+)", user.run("ldd", binary)):
            assert SYSTEM_LIBRARY.match(name) or Path(path).resolve().is_relative_to(prefix), path
    printed = user.run(command, "run", "multiply.il", "i0=2,3", "i1=5,7")
    assert printed.split()[-4:] == ["0", "10", "1", "21"]
    user.run(command, "exec", "--", "cc", "multiply.c", "-laticalrt", "-laticalcl", "-o", "old")
    user.multiplies(command, "exec", "--", "./old")
    user.builds_with_pkg_config(prefix / "lib/pkgconfig")
    user.builds_with_cmake(prefix)


def pack(user, build, generator, pattern):
    user.run("cpack", "--config", build / "CPackConfig.cmake", "-G", generator, "-B", Path.cwd())
    (package,) = Path.cwd().glob(pattern)
    return package


def check_python(user, source):
    environment = Path("environment").resolve()
    user.run(sys.executable, "-m", "venv", environment)
    user.run(environment / "bin/pip", "install", source, **COMPILER)
    package = Path(user.run(environment / "bin/python", "-c", PYTHON_JOB).strip()).parent
    assert package.is_relative_to(environment)
    assert (package / "py.typed").exists()
    assert (package / "_core.pyi").exists()
    check_sdk(user, package, environment / "bin/ilium")


def test_cmake_install_and_then_a_move(user, build):
    user.run("cmake", "--install", build, "--prefix", Path("first").resolve(), "--strip")
    prefix = Path("first").rename("second").resolve()
    check_sdk(user, prefix, prefix / "bin/ilium")


@pytest.mark.parametrize("prefix", ["/usr", "/usr/local/"])
def test_the_systems_prefixes_are_refused(user, build, prefix, monkeypatch):
    monkeypatch.setenv("DESTDIR", str(Path("root").resolve()))
    result = subprocess.run(["cmake", "--install", build, "--prefix", prefix], capture_output=True)
    assert result.returncode != 0
    assert b"needs a prefix of its own" in result.stderr
    assert not Path("root").exists()


def test_tarball(user, build):
    tarball = pack(user, build, "TGZ", "*.tar.gz")
    user.run("tar", "-xf", tarball)
    prefix = Path(str(tarball).removesuffix(".tar.gz"))
    check_sdk(user, prefix, prefix / "bin/ilium")


def test_deb(user, build):
    deb, root = pack(user, build, "DEB", "*.deb"), Path("root").resolve()
    assert "libstdc++6" in user.run("dpkg-deb", "--field", deb, "Depends")
    user.run("dpkg-deb", "--extract", deb, root)
    outside = {str(path.relative_to(root)) for path in root.glob("usr/**/*") if not path.is_dir()}
    assert outside == {"usr/bin/ilium", "usr/share/pkgconfig/ilium.pc"}
    assert {path.name for path in root.iterdir()} == {"opt", "usr"}
    check_sdk(user, root / "opt/ilium", root / "usr/bin/ilium")
    user.builds_with_pkg_config(root / "usr/share/pkgconfig")


def test_wheel(user):
    user.run(sys.executable, "-m", "pip", "wheel", "--no-deps", user.root, **COMPILER)
    (wheel,) = Path.cwd().glob("*.whl")
    check_python(user, wheel)


def test_pip_from_a_git_url(user):
    """This is the last commit, without any changes made since."""
    check_python(user, f"git+{user.root.as_uri()}")
