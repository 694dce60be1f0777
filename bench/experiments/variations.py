"""Ilium against itself, with one thing changed."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from bench.experiments.contest import contest, measured
from bench.problem import Problem
from bench.results import Comparison, Row
from bench.runners import peers_for
from bench.runners.base import Runner
from bench.runners.cal import CalRunner
from bench.runners.host import IspcRunner
from bench.settings import Settings
from bench.timing import in_turn
from bench.workloads import WORKLOADS


def ieee(settings: Settings) -> Iterator[Row]:
    """What the rule that 0 x anything = 0 costs."""

    def with_ieee(settings: Settings, problem: Problem) -> Runner:
        source = re.sub(r"^( *)(mul|mad) ", r"\1\2_ieee ", problem.source, flags=re.MULTILINE)
        return CalRunner(settings, replace(problem, source=source))

    problem = WORKLOADS["nbody"].at(settings.scale)
    yield contest(replace(settings, math="exact"), problem, {"_ieee": with_ieee}, lambda _: 1 / 1.3)


def spinning(settings: Settings) -> Iterator[Row]:
    problem = WORKLOADS["mandelbrot"].at(settings.scale)

    def fill(row: Row) -> None:
        runner = CalRunner(settings, problem)
        block = runner.wait
        runner.wait = runner.spin
        runner.verify()

        def launch_and(wait: Callable[[], None], count: int) -> None:
            for _ in range(count):
                runner.launch()
                wait()

        jobs = {"ilium": partial(launch_and, runner.spin), "blocking": partial(launch_and, block)}
        row.record(in_turn(jobs, settings.rounds), lambda _: 0.95)

    yield measured(settings, problem, fill)


def scaling(settings: Settings) -> Iterator[Row]:
    """The ratio is Ilium's speed-up over ISPC's."""
    if settings.family != "cpu" or settings.threads == 1:
        return
    settings = replace(settings, rounds=min(settings.rounds, 3))
    for name in (name for name in settings.kernels if WORKLOADS[name].compute_bound):
        problem = WORKLOADS[name].at(settings.scale)
        peers = {peer: make for peer, make in peers_for(settings, name).items() if peer == "ispc"}
        row = contest(settings, problem, peers, lambda _: None)
        many = row.comparisons.pop("ispc", None)
        if many:  # Keeps the same target, and spares the slow ones a run on one thread.
            peers = {"ispc": partial(with_variant, many.variant)}
        alone = contest(replace(settings, threads=1), problem, peers, lambda _: None)
        row.failures |= alone.failures
        if row.seconds and alone.seconds:
            row.note = f"{alone.seconds / row.seconds:.1f} x on {settings.threads} threads"
        if many and (one := alone.comparisons.get("ispc")):
            spread = (many.lowest / one.highest, many.highest / one.lowest)
            row.comparisons["ispc"] = Comparison(many.ratio / one.ratio, *spread, many.seconds, 0.9)
        yield row


def with_variant(variant: str, settings: Settings, problem: Problem) -> Runner:
    runner = IspcRunner(settings, problem)
    runner.variants = [variant]
    runner.select(variant)
    return runner
