"""Runs the installed `ilium` as a user would, in an empty folder."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SDK = Path(os.environ.get("ILIUM_TEST_SDK", ROOT / "build/sdk"))

COPY = """il_ps_2_0
dcl_input_interp(linear) v0.xy__
dcl_resource_id(0)_type(2d,unnorm)_fmtx(float)_fmty(float)_fmtz(float)_fmtw(float)
dcl_output_generic o0
sample_resource(0)_sampler(0) o0, v0.xyxx
end
"""

KERNELS = {
    "copy.il": COPY,
    "invert.il": COPY.replace("o0, v0.xyxx", "r0, v0.xyxx\nmov o0.xyz1, r0_invert"),
    "position.il": "il_ps_2_0\ndcl_input_interp(linear) v0.xy__\ndcl_output_generic o0\n"
    "flr o0, v0.xy00\nend\n",
    "constant.il": "il_ps_2_0\ndcl_cb cb0[1]\ndcl_output_generic o0\nmov o0, cb0[0]\nend\n",
    "double.il": "il_cs_2_0\ndcl_num_thread_per_group 4\n"
    "add g[vAbsTidFlat.x], g[vAbsTidFlat.x], g[vAbsTidFlat.x]\nend\n",
    "ids.il": "il_cs_2_0\ndcl_max_thread_per_group 64\nmov g[vAbsTidFlat.x], vAbsTid.xyz0\nend\n",
}


class Ilium:
    program = SDK / "bin/ilium"

    def run(self, *words, env=None, **options):
        """One string is split at blanks."""
        words = words[0].split() if len(words) == 1 else words
        clean = {name: value for name, value in os.environ.items() if not name.startswith("ILIUM")}
        environment = clean | {"ILIUM_DEVICES": "cpu", "ILIUM_CACHE_DIR": "off"} | (env or {})
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
        return subprocess.run([self.program, *words], env=environment, timeout=120, **options)

    def __call__(self, *words, **options):
        """Must succeed. Returns what it printed."""
        result = self.run(*words, **options)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def fails(self, *words, status=1, **options):
        """Must fail and change no file. Returns its message."""

        def files():
            return {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}

        before = files()
        result = self.run(*words, **options)
        assert result.returncode == status, result.stdout + result.stderr
        assert files() == before
        return result.stderr


@pytest.fixture
def ilium(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in KERNELS.items():
        Path(name).write_text(text)
    for example in (ROOT / "bench/kernels").glob("*.il"):
        Path(example.name).write_bytes(example.read_bytes())
    return Ilium()


@pytest.fixture(scope="session")
def faulty_disk(tmp_path_factory):
    """Gives the environment in which the disk has one of the faults in faulty_disk.c."""
    library = tmp_path_factory.mktemp("faults") / "faulty_disk.so"
    source = Path(__file__).with_name("faulty_disk.c")
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", library], check=True)

    def environment(fault, named=False):
        options = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
        preload = {"LD_PRELOAD": str(library), "ASAN_OPTIONS": options}
        return preload | {"FAULT": fault} | ({"NAMED": "1"} if named else {})

    return environment
