"""Runs clang-tidy on every core, skipping files that passed before with the same inputs.

Usage, from the root of the checkout: tidy.py BUILD_FOLDER FILE...

A file that the build compiles in a batch with others is checked in that batch. A pass is recorded
in the user's cache folder as the digest of every file that was read. Paths in the checkout are
recorded relative to it, so that clones share the records.
"""

import functools
import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TIDY = "clang-tidy-19"
ROOT = f"{Path.cwd()}/"
PLAIN_C = ["--", f"-I{ROOT}include", f"-I{ROOT}include/CAL"]
RECORDS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ilium-lint"


@functools.cache
def digest(path: str) -> str:
    try:
        return hashlib.sha256(Path(path).read_bytes()).hexdigest()
    except OSError:
        return "missing"


@functools.cache
def tidy_version() -> str:
    return subprocess.check_output([TIDY, "--version"], text=True).splitlines()[0]


def record_path(source: str, command: str) -> Path:
    settings = [digest(str(folder / ".clang-tidy")) for folder in Path(source).parents]
    key = json.dumps([tidy_version(), settings, command.replace(ROOT, ""), source])
    return RECORDS / hashlib.sha256(key.encode()).hexdigest()


def passed_before(record: Path) -> bool:
    try:
        inputs: dict[str, str] = json.loads(record.read_text())
    except (OSError, ValueError):
        return False
    return all(digest(path) == expected for path, expected in inputs.items())


def record_pass(record: Path, make_rule: str) -> None:
    words = make_rule.replace("\\\n", " ").replace("\\ ", "\0").split()
    paths = [word.replace("\0", " ").removeprefix(ROOT) for word in words[1:]]
    try:
        RECORDS.mkdir(parents=True, exist_ok=True)
        record.write_text(json.dumps({path: digest(path) for path in paths}))
    except OSError:
        pass  # The file is merely checked again next time.


def check(build_folder: str, source: str, command: str) -> bool:
    record = record_path(source, command)
    if passed_before(record):
        return True
    with tempfile.NamedTemporaryFile("r") as make_rule:
        # clang-tidy strips -MD from a command line, but not this spelling of it.
        list_inputs = f"--extra-arg=-Wp,-MD,{make_rule.name}"
        # A C++ file that the build does not compile gets the flags of its nearest neighbour.
        flags = ["-p", build_folder] if command or not source.endswith(".c") else PLAIN_C
        result = subprocess.run(
            [TIDY, "--quiet", list_inputs, source, *flags],
            capture_output=True,
            text=True,
            check=False,
        )
        if result.returncode != 0:
            print(result.stdout or result.stderr, flush=True)
            return False
        record_pass(record, Path(make_rule.name).read_text())
    return True


def batch_of_each_member(compiled: list[str]) -> dict[str, str]:
    return {
        member.removeprefix(ROOT): batch
        for batch in compiled
        if batch.endswith("_cxx.cxx")
        for member in re.findall(r'#include "(.*)"', Path(batch).read_text())
    }


def main(build_folder: str, *sources: str) -> int:
    database = json.loads(Path(build_folder, "compile_commands.json").read_text())
    commands = {entry["file"].removeprefix(ROOT): entry["command"] for entry in database}
    batches = batch_of_each_member(list(commands))
    units = dict.fromkeys(batches.get(source, source) for source in sources)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passes = pool.map(lambda name: check(build_folder, name, commands.get(name, "")), units)
        return 0 if all(list(passes)) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
