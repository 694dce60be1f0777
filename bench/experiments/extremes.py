"""Whether compiling stays in proportion to the text, where one thing is repeated at length."""

import ctypes
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from bench.experiments.compiling import first_result
from bench.isolation import isolated
from bench.problem import Problem, expect_close
from bench.results import Comparison, Row
from bench.runners.cal import LANGUAGE_IL, TARGET_CYPRESS, open_cal
from bench.settings import Settings

THREADS = 64
HEADER = f"il_cs dcl_num_thread_per_group {THREADS} dcl_literal l0, 1, 0, 4, 0\n"


def numbered(count: int, pattern: str) -> str:
    return "".join(pattern.format(n=n, next=n + 1) + "\n" for n in range(count))


@dataclass(frozen=True)
class Kernel:
    """The body starts with ones in r0 and in g[], and leaves `result` in thread 0's r0.x."""

    count: int
    body: Callable[[int], str]
    result: Callable[[int], int] = lambda _: 1

    def seconds(self, settings: Settings, count: int) -> float:
        expected = np.array([self.result(count)], np.uint32)
        memory = {"g[]": np.ones((THREADS, 4), np.uint32)}
        problem = Problem(
            "extreme",
            str(count),
            inputs=memory,
            outputs=memory,
            threads=(THREADS, 1),
            check=lambda outputs: expect_close(outputs["g[]"][0, :1], expected),
            work={},
            group=THREADS,
            source=f"{HEADER}mov r0, g[vaTid.x]\n{self.body(count)} mov g[vaTid.x], r0\nend",
        )
        return first_result(settings, problem, "ilium")[0]


@dataclass(frozen=True)
class Text:
    """It is only parsed, and may be refused."""

    body: Callable[[int], str]
    count: int = 200_000

    def seconds(self, settings: Settings, count: int) -> float:
        source = f"{HEADER}{self.body(count)}\nend".encode()

        def work() -> float:
            parse = open_cal(str(settings.sdk)).compiler.library.calclCompile
            start = time.perf_counter()
            parse(ctypes.byref(ctypes.c_void_p()), LANGUAGE_IL, source, TARGET_CYPRESS)
            return time.perf_counter() - start

        return isolated(settings.environment(), work)


CASES: dict[str, Kernel | Text] = {
    "a deep chain": Kernel(
        5000,
        lambda n: "mov r1, r0 " + "iadd r0, r0, r1 ixor r1, r1, r0 ixor r1, r1, r0\n" * n,
        lambda n: n + 1,
    ),
    "registers in a loop": Kernel(
        2000,
        lambda n: (
            f"mov r{n + 1}, r0 whileloop {numbered(n, 'mov r{n}.x, r{next}.x')}"
            f"mov r{n}.x, r{n + 1}.x break_logicalnz r0.x endloop"
        ),
    ),
    "accesses at an edge": Kernel(
        1000,
        lambda n: numbered(n, f"iadd r0, r0, g[vaTid.x + {{n}}] mov g[vaTid.x + {THREADS}], r0"),
        lambda n: 1 + min(n, THREADS),
    ),
    "LDS accesses": Kernel(
        2000,
        lambda n: (
            "dcl_lds_id(0) 32768 ishl r1.x, vTid.x, l0.z\n"
            + "lds_store_id(0) r1.x, r0.x lds_load_id(0) r0.x, r1.x\n" * n
        ),
    ),
    "parsing one line": Text(lambda n: "mad r0.x, r1.y_abs, g[r2.x + 1], r3 " * n),
    "parsing short swizzles": Text(lambda n: "mov r0, r1.xy " * n),
    "parsing errors": Text(lambda n: "mov r0, cb0[0] " * n),
    "parsing modifiers": Text(lambda n: "mov" + "_sat" * n + " r0, r1" + "_abs" * n),
    "parsing a long word": Text(lambda n: "a" * 10 * n),
    "parsing a long register": Text(lambda n: "mov r0, " + "r" * 10 * n),
    "parsing a long number": Text(lambda n: f"dcl_literal l1, 0.{'3' * 10 * n}, 0, 0, 0"),
    "parsing comments": Text(lambda n: "zzz " + "/**/ z" * n),
}


def run(settings: Settings) -> Iterator[Row]:
    """The ratio is 1 where the time is linear, and 1/4 where it is quadratic."""
    shrink = {"full": 1, "quick": 4, "tiny": 50}[settings.size]
    for name, case in CASES.items():
        quarter = case.count // shrink // 4
        row = Row(name, settings.math, f"{4 * quarter} times")
        with row.attempt("ilium"):
            row.seconds = case.seconds(settings, 4 * quarter)
            linear = 4 * case.seconds(settings, quarter)
            row.comparisons["a quarter of it"] = Comparison.of([row.seconds], [linear], 0.5)
        yield row
