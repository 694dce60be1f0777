"""Builds examples/multiply against an installed SDK, in each of the ways that a user may."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]

PROJECT = """cmake_minimum_required(VERSION 3.16)
project(Client C)
find_package(Ilium 0.1 REQUIRED)
add_executable(multiply multiply.c)
target_link_libraries(multiply PRIVATE Ilium::CAL)
add_custom_command(TARGET multiply POST_BUILD COMMAND Ilium::ilium --version)
"""


class User:
    root = ROOT
    sdk = Path(os.environ.get("ILIUM_TEST_SDK", ROOT / "build/sdk"))

    def run(self, *command, **variables):
        """Must succeed, with no setting of Ilium's or a launcher's. Returns what it printed."""
        ours = ("ILIUM_", "SLURM_", "OMPI_", "MPI_", "LD_LIBRARY_PATH", "PYTHONPATH")
        environment = {k: v for k, v in os.environ.items() if not k.startswith(ours)}
        environment |= {"ILIUM_CACHE_DIR": "off", "ILIUM_DEVICES": "cpu"} | variables
        result = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def multiplies(self, *command):
        assert "Result:  correct, all 12288 products" in self.run(*command, "64", "48")

    def builds_with_pkg_config(self, folder):
        flags = self.run("pkg-config", "--cflags", "--libs", "ilium", PKG_CONFIG_PATH=folder)
        self.run("cc", "multiply.c", *flags.split(), "-o", "multiply")
        self.multiplies("./multiply")

    def builds_with_cmake(self, prefix):
        Path("CMakeLists.txt").write_text(PROJECT)
        self.run("cmake", "-B", "client", f"-DCMAKE_PREFIX_PATH={prefix}")
        self.run("cmake", "--build", "client")
        self.multiplies("client/multiply")


@pytest.fixture
def user(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "examples/multiply/multiply.c", ".")
    shutil.copy(ROOT / "bench/kernels/multiply.il", ".")
    return User()
