"""The commands other than `run`, and the SDK that `exec` points at."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT, SDK

FAULTY = "il_ps_2_0\ndcl_output_generic o0\nmull o0, r1, r2\nadd o0, r1, l9\nend\n"
DOUBTFUL = "il_ps_2_0\ndcl_output_generic o0\ndcl_cb cb0[1]\nmov o0, cb0[5]\nend\n"


@pytest.mark.parametrize(
    "line",
    ["frobnicate", "run", "run copy.il --nope", "info", "exec", "exec --", "exec -x -- true"],
)
def test_misuse_points_to_the_help(ilium, line):
    assert "--help" in ilium.fails(line, status=2)


def test_help_and_version(ilium):
    assert "subcommands:" in ilium.fails("", status=2).lower()
    assert ilium("--version").startswith("ilium 0.")
    for command in ("run", "check", "info", "exec"):
        assert f"  ilium {command} " in ilium(f"{command} --help")  # An example, still indented.


def test_devices_marks_the_selected_ones(ilium):
    lines = ilium("devices", env={"ILIUM_DEVICES": "reference"}).splitlines()
    assert [line.split()[1] for line in lines[:-1] if line.startswith("*")] == ["reference"]
    report = json.loads(ilium("devices --json"))
    assert report["selected"] == ["cpu"]
    for device in report["devices"]:
        assert device["description" if device["available"] else "reason"]


def test_devices_still_lists_when_the_setting_is_wrong(ilium):
    result = ilium.run("devices", env={"ILIUM_DEVICES": "abacus"})
    assert result.returncode == 1
    assert "cpu" in result.stdout
    assert "abacus" in result.stderr


def test_check_reports_everything_in_one_pass(ilium):
    Path("faulty.il").write_text(FAULTY)
    Path("doubtful.il").write_text(DOUBTFUL)
    result = ilium.run("check faulty.il missing.il doubtful.il copy.il --json")
    assert result.returncode == 1
    found = json.loads(result.stdout)["diagnostics"]
    assert [(item["file"], item.get("line"), item["severity"]) for item in found] == [
        ("faulty.il", 3, "error"),
        ("faulty.il", 4, "error"),
        ("missing.il", None, "error"),
        ("doubtful.il", 4, "warning"),
    ]
    assert ilium("check doubtful.il") == "doubtful.il: 0 errors, 1 warning\n"
    assert "doubtful.il:4:9: warning: " in ilium.fails("check --strict doubtful.il")


def test_the_example_kernels_have_no_warnings(ilium):
    assert "0 errors" in ilium("check", "--strict", *(ROOT / "bench/kernels").glob("*.il"))


@pytest.mark.parametrize(("env", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_is_for_terminals(ilium, env, coloured):
    Path("faulty.il").write_text(FAULTY)
    assert "\x1b" not in ilium.fails("check faulty.il")
    screen, terminal = os.openpty()
    ilium.run("check faulty.il", stderr=terminal, env={"TERM": "xterm", "NO_COLOR": ""} | env)
    assert (b"\x1b[1;31merror:" in os.read(screen, 4096)) == coloured


def test_info_lists_the_names_to_bind(ilium):
    lines = ilium("info histogram.il").splitlines()
    assert lines[0] == "histogram.il: a compute kernel with groups of 256"
    assert lines[1].endswith("1024 bytes of LDS")
    assert lines[3:] == [
        "Name  Use               Type         A thread touches         Kind",
        "uav0  read              packed bits  its group's 65536 bytes  raw UAV",
        "uav1  read and written  integer      fixed places             raw UAV",
    ]
    assert "cb0[0]  x float, y float, z float, w signed integer" in ilium("info mandelbrot.il")
    names = json.loads(ilium("info nbody.il --json"))["names"]
    assert (names["o0"]["type"], names["o0"]["footprint"]) == ("float", "its own element")
    assert names["cb0"]["words"] == ["float", "signed integer", "signed integer"]
    report = json.loads(ilium("info multiply.il --json"))
    assert (report["kind"], report["instructions"], report["temporaries"]) == ("pixel", 4, 3)
    assert {name: slot["written"] for name, slot in report["names"].items()} == {
        "i0": False,
        "i1": False,
        "o0": True,
    }


@pytest.mark.parametrize("start", [["--"], ["-d", "cpu", "--"], []])
def test_exec_passes_arguments_untouched(ilium, start):
    arguments = ["--help", "", "a b", "[1,2]", "run", "--", "-d"]
    assert ilium("exec", *start, "printf", "%s\n", *arguments).splitlines() == arguments


def test_exec_passes_on_the_status(ilium):
    ilium.fails("exec", "--", "sh", "-c", "exit 42", status=42)
    ilium.fails("exec", "--", "sh", "-c", "kill -TERM $$", status=-signal.SIGTERM)
    assert "cannot run ./absent" in ilium.fails("exec -- ./absent", status=127)
    assert "cannot run ./copy.il" in ilium.fails("exec -- ./copy.il", status=126)
    assert "abacus" in ilium.fails("exec --device abacus -- touch ran")


def test_exec_sets_the_sdk_variables(ilium):
    printed = ilium("exec --device reference,cpu -- env", env={"LD_LIBRARY_PATH": "/mine"})
    for root in ("CALROOT", "ATISTREAMSDKROOT", "AMDAPPSDKROOT"):
        assert f"{root}={SDK.resolve()}\n" in printed
    lib = SDK.resolve() / "lib"
    for_i386 = f"{lib}/x86:" if (lib / "x86/libaticalrt.so").exists() else ""
    assert f"LD_LIBRARY_PATH={lib}:{for_i386}/mine\n" in printed
    assert "ILIUM_DEVICES=reference,cpu\n" in printed


@pytest.fixture(scope="module")
def moved_sdk(tmp_path_factory):
    return shutil.copytree(SDK, tmp_path_factory.mktemp("moved") / "an sdk", symlinks=True)


@pytest.mark.parametrize(
    ("folder", "libraries"),
    [
        ("", "-laticalrt -laticalcl"),
        ("CAL/", '-L"$AMDAPPSDKROOT/lib/x86_64" -laticalrt -laticalcl'),
        ("cal/", '-L"$CALROOT/lib64" -lamdcalrt -lamdcalcl'),
    ],
)
def test_old_builds_work_with_a_moved_sdk(ilium, moved_sdk, folder, libraries):
    Path("old.c").write_text(f"""
        #include <{folder}cal.h>
        #include <{folder}calcl.h>
        int main(void) {{
          CALuint count = 0, major, minor, patch;
          calInit();
          calDeviceGetCount(&count);
          return count != 2 || calclGetVersion(&major, &minor, &patch) != CAL_RESULT_OK;
        }}""")
    ilium.program = moved_sdk / "bin/ilium"
    ilium("exec", "-d", "cpu,cpu", "--", "sh", "-c", f"cc old.c {libraries} -o old && ./old")


@pytest.mark.parametrize("separator", ":;")
def test_exec_refuses_an_sdk_whose_path_would_split_a_search_path(ilium, moved_sdk, separator):
    sdk = moved_sdk.rename(moved_sdk.with_name(f"12{separator}30"))
    try:
        ilium.program = sdk / "bin/ilium"
        assert f"because of the '{separator}'" in ilium.fails("exec -- true")
    finally:
        sdk.rename(moved_sdk)


def test_cmake_finds_a_moved_sdk_under_exec(ilium, moved_sdk):
    Path("CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.18)
        project(old C)
        find_path(HEADERS cal.h REQUIRED)
        find_library(RUNTIME aticalrt REQUIRED)
        find_package(Ilium REQUIRED)
        add_executable(old old.c)
        target_include_directories(old PRIVATE ${HEADERS})
        target_link_libraries(old ${RUNTIME})""")
    Path("old.c").write_text("#include <cal.h>\nint main(void) { return calInit(); }\n")
    ilium.program = moved_sdk / "bin/ilium"
    ilium("exec", "-d", "cpu", "--", "sh", "-c", "cmake -B out && cmake --build out && out/old")


def test_a_moved_sdk_needs_only_the_system_runtimes(moved_sdk):
    glibc = ("libc.", "libm.", "libdl.", "librt.", "libpthread.")
    system = (*glibc, "libgcc_s.", "libstdc++.", "libz.")
    for file in ("bin/ilium", "lib/libaticalrt.so", "lib/x86_64/libamdcalcl.so"):
        listing = subprocess.check_output(
            ["ldd", moved_sdk / file], text=True, env={"PATH": os.defpath}
        )
        for name, _, place in (line.strip().partition(" => ") for line in listing.splitlines()):
            assert not place or name.startswith(system) or place.startswith(str(moved_sdk)), listing
