"""Builds the zip for Windows, and runs it and the kernel tests under Wine."""

import json
import os
import platform
import re
import shutil
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support.api_tests import compile_api_tests

pytestmark = pytest.mark.skipif(
    platform.machine() != "x86_64" or not shutil.which("apt-get") or not shutil.which("wine"),
    reason="the cross build needs Debian on x86-64, and Wine",
)

both_sizes = pytest.mark.parametrize("bits", [32, 64])

SYSTEM_DLL = re.compile(r"(kernel32|ntdll|msvcrt|advapi32|shell32|ole32|ws2_32|api-ms-win-.*)\.dll")

# It loads guest.c as a DLL, whose exit handlers then run after all other threads have been stopped.
LIBRARY_HOST = """#include <windows.h>
int main(int count, char** words) {
  return ((int (*)(int, char**))GetProcAddress(LoadLibraryA("guest.dll"), "main"))(count, words);
}
"""

# The sampler is a thread, which on a busy machine may get no turn during a brief kernel.
SLOW_KERNEL = """il_ps_2_0
dcl_input_position_interp(linear_noperspective) vWinCoord0.xy__
dcl_output_generic o0
dcl_literal l0, 5000, -1, 0, 0
mov r0, vWinCoord0.xyxy
mov r1.x, l0.x
whileloop
  break_logicalz r1.x
  sin_vec r0, r0
  iadd r1.x, r1.x, l0.y
endloop
mov o0, r0
end
"""

TWO_OUTPUTS = """il_ps_2_0
dcl_input_position_interp(linear_noperspective) v0.xy__
dcl_output_generic o0
dcl_output_generic o1
mov o0, v0.xxxx
mov o1, v0.yyyy
end
"""

# It has a file open while it runs a command.
VIEWER = """#include <process.h>
#include <stdio.h>
int main(int count, const char* const* words) {
  return fopen(words[1], "rb") ? _spawnvp(_P_WAIT, words[2], words + 2) : 9;
}
"""

ECHO = """#include <stdio.h>
int wmain(int count, wchar_t** words) {
  FILE* file = fopen("words", "wb");
  for (int i = 1; i < count; ++i) fwrite(words[i], 2, wcslen(words[i]) + 1, file);
  return 42;
}
"""


class Windows:
    def __init__(self, user, sdk):
        self.user, self.sdk = user, sdk

    def attempt(self, *command, text="", **variables):
        """Gives the exit status, and what was printed."""
        environment = {k: v for k, v in os.environ.items() if not k.startswith(("ILIUM_", "WINE"))}
        prefix = os.environ.get("ILIUM_TEST_WINEPREFIX", self.user.sdk.parent / "wine")
        environment |= {
            "ILIUM_CACHE_DIR": "off",
            "ILIUM_DEVICES": "cpu",
            "LC_ALL": "C.UTF-8",
            "WINEPREFIX": str(prefix),
            "WINEDLLOVERRIDES": "mscoree=;mshtml=",
            "WINEDEBUG": "-all",
        }
        # Wine's own processes would hold a pipe open for some seconds.
        with open("printed", "w+b") as printed:
            status = subprocess.run(
                ["wine", *command],
                env=environment | variables,
                input=text.encode(),
                stdout=printed,
                stderr=subprocess.STDOUT,
                timeout=1800,
            ).returncode
            printed.seek(0)
            return status, printed.read().decode()

    def run(self, *command, **variables):
        status, printed = self.attempt(*command, **variables)
        assert status == 0, printed
        return printed

    def ilium(self, *words, **variables):
        return self.run(self.sdk / "bin/ilium.exe", *words, **variables)

    def build(self, bits, *sources, driver="gcc", vendor="ati", output="program.exe"):
        folder, suffix = ("x86", "") if bits == 32 else ("x86_64", "64")
        libraries = [self.sdk / f"lib/{folder}/{vendor}cal{p}{suffix}.lib" for p in ("rt", "cl")]
        options = ["-static", f"-I{self.sdk}/include", "-o", output]
        self.user.run(compiler(bits, driver), *sources, *libraries, *options)
        return output

    def test_program(self, target, *arguments, **variables):
        build = self.user.root / "build/windows"
        self.user.run("cmake", "--build", build, "-j", str(os.cpu_count()), "--target", target)
        return self.run(build / f"bin/{target}.exe", *arguments, **variables)


def compiler(bits, driver):
    return f"{'i686' if bits == 32 else 'x86_64'}-w64-mingw32-{driver}-posix"


@pytest.fixture
def windows(user):
    archive = user.release("windows", "-windows-x86_64.zip")
    with zipfile.ZipFile(archive) as contents:
        contents.extractall("Programme ü 程序")
    yield Windows(user, Path("Programme ü 程序", archive.stem).resolve())
    shutil.rmtree("Programme ü 程序")


def test_the_files_need_only_windows_and_have_the_exports_of_amd(user, windows):
    recorded = (user.root / "tests/cal/abi.def").read_text()
    files = {file.name: file for file in (windows.sdk / "bin").iterdir()}
    fronts = [name for name in files if re.fullmatch(r"(ati|amd)cal(rt|cl)(64)?\.dll", name)]
    assert len(fronts) == 8
    for name, file in files.items():
        listing = user.run("x86_64-w64-mingw32-objdump", "-p", file)
        for needed in re.findall(r"DLL Name: (\S+)", listing):
            assert needed in files or SYSTEM_DLL.fullmatch(needed.lower())
        if name in fronts:
            expected = sorted(re.findall(rf"(?m)^EXPORT\(atical{name[6:8]}, (\w+)\)", recorded))
            base = int(re.search(r"Ordinal Base\s+(\d+)\n", listing)[1])
            found = re.findall(r"(?m)^\t\[ *(\d+)\] (\w\S*)$", listing)
            assert [(base + int(n), each) for n, each in found] == list(enumerate(expected, 1))


@pytest.mark.parametrize("device", ["cpu", "reference", "opencl"])
def test_the_command_with_files_of_any_name(windows, device):
    folder = Path("данные 😀")
    folder.mkdir()
    (folder / "核.il").write_text(Path("multiply.il").read_text(), "utf-16", newline="\r\n")
    a, b = np.random.default_rng(1).uniform(1, 2, (2, 64, 48, 4)).astype(np.float32)
    np.save(folder / "á.npy", a)
    np.save(folder / "b.npy", b)
    whole = "Z:" + str(folder.resolve()).replace("/", "\\")
    arrays = [f"i0={whole}\\á.npy", f"i1={folder}/b.npy", f"o0={whole}/é.npy"]
    windows.ilium("run", f"{whole}\\核.il", "--device", device, *arrays)
    assert np.array_equal(np.load(folder / "é.npy"), a * b)


def test_the_command_with_pictures_and_pipes(windows):
    pixels = np.random.default_rng(1).integers(0, 256, (8, 8, 4), np.uint8)
    Image.fromarray(pixels).save("in.png")
    kernel = Path("multiply.il").read_text()
    windows.ilium("run", "-", "i0=in.png", "i1=in.png", "o0=out.png", text=kernel)
    assert np.abs(np.asarray(Image.open("out.png")) - pixels.astype(float) ** 2 / 255).max() <= 0.51
    status, printed = windows.attempt(windows.sdk / "bin/ilium.exe", "check", "没有.il")
    assert status != 0
    assert "cannot read 没有.il" in printed


@pytest.mark.parametrize("language", ["il", "opencl", "cuda", "ptx"])
def test_a_translation_is_that_of_linux(user, windows, language):
    words = ["translate", "multiply.il", "--to", language]
    ours, theirs = windows.ilium(*words), user.run(user.sdk / "bin/ilium", *words)
    assert ours == theirs


def test_the_cache(windows):
    job = ["run", "multiply.il", "i0=2,3", "i1=5,7"]
    settings = {"ILIUM_CACHE_DIR": "кэш", "ILIUM_LOG": "debug"}
    assert "cache: loaded" not in windows.ilium(*job, **settings)
    assert "cache: loaded" in windows.ilium(*job, **settings)
    windows.ilium("cache", "--clear", **settings)
    assert not list(Path("кэш").iterdir())
    Path("кэш").chmod(0o777)
    assert "open to writing by other users" in windows.ilium("cache", **settings)
    assert "AppData\\Local\\ilium\\cache" in windows.ilium("cache", ILIUM_CACHE_DIR="")


def test_the_profile_has_samples(windows):
    Path("slow.il").write_text(SLOW_KERNEL)
    job = ["run", "slow.il", "--domain", "256x256", "o0=out.npy", "--profile", "--json"]
    assert json.loads(windows.ilium(*job))["profile_summary"]["time_samples"] > 0


def test_exec_passes_on_words_and_the_status(user, windows):
    Path("echo.c").write_text(ECHO)
    user.run(compiler(64, "gcc"), "-municode", "echo.c", "-o", "echo.exe")
    words = ["a b", "", 'say "ü"', "C:\\a folder\\", '\\\\"', "*", "😀"]
    command = [windows.sdk / "bin/ilium.exe", "exec", "--"]
    assert windows.attempt(*command, "./echo", *words)[0] == 42
    assert Path("words").read_text("utf-16-le").split("\0")[:-1] == words
    assert windows.attempt(*command, "absent")[0] == 127


def test_exec_finds_a_batch_file_and_keeps_cmd_from_its_words(windows):
    Path("R&D").mkdir()
    Path("R&D/show 1.2.bat").write_text("@echo [%1] [%2] [%3] [%4] [%5]\n@exit /b 7\n")
    Path("kept").write_text("before")
    command = [windows.sdk / "bin/ilium.exe", "exec", "--", "R&D\\show 1.2"]
    status, printed = windows.attempt(*command, "a>kept", "R&D", "-DX=1,2", "", "plain")
    assert (status, printed.strip()) == (7, '["a>kept"] ["R&D"] ["-DX=1,2"] [""] [plain]')
    for word in ('a">kept', "%PATH%"):
        assert "a batch file cannot be given" in windows.attempt(*command, word)[1]
    assert Path("kept").read_text() == "before"


def test_a_run_that_cannot_write_every_output_writes_none(user, windows):
    Path("two.il").write_text(TWO_OUTPUTS)
    job = [windows.sdk / "bin/ilium.exe", "run", "two.il", "--domain", "2x1"]
    assert "o0 goes to the same file" in windows.attempt(*job, "o0=é.npy", "o1=É.npy")[1]

    for name in ("a.npy", "b.npy"):
        Path(name).write_text("before")
    Path("viewer.c").write_text(VIEWER)
    user.run(compiler(64, "gcc"), "viewer.c", "-o", "viewer.exe")
    viewing = [job[0], "exec", "--", "viewer", "b.npy", "ilium", *job[1:]]
    printed = windows.attempt(*viewing, "o0=a.npy", "o1=b.npy")[1]
    assert "b.npy: it is open in another program" in printed
    assert Path("a.npy").read_text() == Path("b.npy").read_text() == "before"


def test_wildcards_and_settings_as_cmd_passes_them(windows):
    Path("some").mkdir()
    for name in ("b.il", "a.il", "c.txt"):
        shutil.copy("multiply.il", f"some/{name}")
    assert "2 files: 0 errors" in windows.ilium("check", "some\\*.il")
    assert "*.no" in windows.attempt(windows.sdk / "bin/ilium.exe", "check", "*.no")[1]

    job = ["run", "multiply.il", "i0=2,3", "i1=5,7"]
    windows.ilium(*job, ILIUM_THREADS="1 ", ILIUM_CACHE_DIR="off ")
    assert not list(Path().glob("off*"))
    windows.ilium(*job, ILIUM_CACHE_DIR='"my cache" ')
    assert list(Path("my cache").iterdir())


@both_sizes
@pytest.mark.parametrize("device", ["cpu", "reference", "opencl"])
def test_the_example_runs_with_logs_and_a_capture(user, windows, bits, device):
    options = ["--device", device, "--capture", "a cåpture"]
    program = windows.build(bits, "multiply.c")
    printed = windows.ilium("exec", *options, "--", program, "37", "5", ILIUM_LOG="trace")
    assert "Result:  correct, all 740 products" in printed
    assert "{37 x 5 at 0, 0}) = CAL_RESULT_OK" in printed
    replay = ["replay", "a cåpture", "--device", "cpu", "--json"]
    for report in (windows.ilium(*replay), user.run(user.sdk / "bin/ilium", *replay)):
        assert [launch["verdict"] for launch in json.loads(report)["launches"]] == ["agrees"] * 4


@both_sizes
def test_the_older_names_work_beside_the_program(windows, bits):
    shutil.copytree(windows.sdk / "bin", ".", dirs_exist_ok=True)
    program = windows.build(bits, "multiply.c", vendor="amd")
    assert "Result:  correct" in windows.run(program, "8")
    Path("ilium-server.exe").unlink()
    printed = windows.attempt(program, "8")[1]
    assert ("copy ilium-server.exe" if bits == 32 else "Result:  correct") in printed


@both_sizes
def test_cmake_finds_the_sdk(user, windows, bits):
    Path("CMakeLists.txt").write_text(user.project.replace("Ilium::ilium --version", "true"))
    options = ["-DCMAKE_SYSTEM_NAME=Windows", f"-DCMAKE_C_COMPILER={compiler(bits, 'gcc')}"]
    user.run("cmake", "-B", "client", *options, f"-DCMAKE_PREFIX_PATH={windows.sdk}")
    user.run("cmake", "--build", "client")
    assert "Result:  correct" in windows.ilium("exec", "--", "client/multiply.exe", "8")


@both_sizes
@pytest.mark.parametrize("is_library", [False, True])
def test_a_host_that_opens_the_libraries_itself(user, windows, bits, is_library):
    source = user.root / "tests/cal/programs/guest.c"
    if is_library:
        windows.build(bits, source, "-shared", output="guest.dll")
        source = Path("host.c")
        source.write_text(LIBRARY_HOST)
    program = windows.build(bits, source)
    for scenario in ("detect", "reload", "exit", "exit-endless", "exit-late", "exit-in-thread"):
        windows.ilium("exec", "--", program, scenario)


@both_sizes
def test_the_tests_of_the_c_interface(user, windows, bits):
    objects = compile_api_tests(compiler(bits, "g++"), user.sdk)
    command = [windows.build(bits, *objects, driver="g++"), "--gtest_filter=-Long.*"]
    printed = windows.ilium("exec", "--", *command, ILIUM_TEST_ABSENT="cuda")
    assert int(re.search(r"\[  PASSED  \] (\d+) tests", printed)[1]) > 150


def test_what_is_written_anew_for_windows(windows):
    assert "PASSED" in windows.test_program("windows_tests")


# Every x86 has SSE 4.2, for which kernels call the library's fma. `ptx` only compiles.
@pytest.mark.parametrize("suite", ["reference", "cpu/sse4.2", "cpu/avx2", "cpu/avx512", "ptx"])
def test_kernels(user, windows, suite):
    needs = {"cpu/avx2": "avx2", "cpu/avx512": "avx512vl"}.get(suite, "")
    if needs not in Path("/proc/cpuinfo").read_text():
        pytest.skip(f"this processor has no {needs}")
    chosen = f"--gtest_filter={suite}.*-ptx.AssemblerIsPresent"
    printed = windows.test_program("kernels_tests", chosen, ILIUM_TEST_ABSENT=",")
    files = list(user.root.glob("tests/kernels/*.test"))
    assert f"[  PASSED  ] {len(files)} tests" in printed
