"""Follows the manual as a reader would, block by block, in an empty folder.

An `il` block is saved under the name on its first line. `sh` and `python` blocks must succeed. In a
`console` block each command must print what follows it, where `...` stands for anything.
"""

import doctest
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
SDK = Path(os.environ.get("ILIUM_TEST_SDK", ROOT / "build/sdk"))


@pytest.fixture(autouse=True)
def _empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(SDK / "bin"), prepend=os.pathsep)


def shell(script):
    merged = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.run(["bash", "-e", "-c", script], timeout=300, **merged)


def follow(page):
    """Returns what the page's `sh` blocks printed."""
    names, printed = {}, ""
    blocks = re.findall(r"^```(\w*)\n(.*?)^```$", (ROOT / page).read_text(), re.M | re.S)
    assert blocks
    for language, text in blocks:
        if language == "il":
            Path(text.split()[1]).write_text(text)
        elif language == "python":
            exec(compile(text, page, "exec"), names)
        elif language == "console":
            for exchange in re.split(r"^\$ ", text, flags=re.M)[1:]:
                command, _, expected = exchange.partition("\n")
                result = shell(command)
                matches = doctest.OutputChecker().check_output
                actual = result.stdout.rstrip()
                assert matches(expected.rstrip(), actual, doctest.ELLIPSIS), actual
                assert (result.returncode != 0) == ("error:" in expected), command
        else:
            assert language == "sh", f"{page} has a block that cannot be run:\n{text}"
            result = shell(text)
            assert result.returncode == 0, text + result.stdout
            printed += result.stdout
    return printed


def pixels(path):
    return np.asarray(Image.open(path), float)


def test_the_tutorial():
    follow("docs/tutorial.md")

    y, x = np.mgrid[:240, :320] + 0.5
    c = -2.25 - 1.125j + (x + 1j * y) * 3 / 320
    z, steps = np.zeros_like(c), np.zeros_like(x)
    for _ in range(64):
        inside = abs(z) <= 2
        z[inside] = z[inside] ** 2 + c[inside]
        steps += inside
    drawn = pixels("mandelbrot.png")
    # Single precision decides a few points on the boundary otherwise.
    assert (abs(drawn - 255 * np.sqrt(steps / 64)) > 0.51).mean() < 0.002
    assert np.array_equal(drawn, pixels(ROOT / "docs/mandelbrot.png"))

    edged = np.pad(drawn, 1, "edge")
    mean = (edged[:-2, 1:-1] + edged[2:, 1:-1] + edged[1:-1, :-2] + edged[1:-1, 2:]) / 4
    assert abs(pixels("sharp.png") - np.clip(drawn + 2 * (drawn - mean), 0, 255)).max() < 0.51


@pytest.mark.parametrize("page", ["python", "arrays"])
def test_the_reference_pages(page):
    Path("bench").symlink_to(ROOT / "bench")
    follow(f"docs/{page}.md")


def test_the_ir_page():
    follow("docs/ir.md")


def test_the_readme():
    """The scripts cannot run inside the tests that they start. CI runs them, so here they echo."""
    Path("scripts").mkdir()
    for line in (ROOT / ".ci/run").read_text().splitlines():
        if line.startswith("scripts/"):
            Path(line).symlink_to(shutil.which("echo"))
    Path("build").mkdir()
    Path("build/sdk").symlink_to(SDK)
    Path("bench").symlink_to(ROOT / "bench")
    Path("examples").symlink_to(ROOT / "examples")

    assert "Result:  correct" in follow("README.md")
    shown = Path("multiply.il").read_text().splitlines()[1:]
    original = Path("bench/kernels/multiply.il").read_text().splitlines()
    kept = [line.split(";")[0].strip() for line in original]
    assert shown == [line for line in kept if line]
