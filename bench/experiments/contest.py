"""The steps that most experiments share."""

from collections.abc import Callable, Mapping

from bench.isolation import isolated
from bench.problem import Problem
from bench.results import Row
from bench.runners import MakeRunner
from bench.runners.base import Runner
from bench.runners.cal import CalRunner
from bench.settings import Settings
from bench.timing import Repeat, in_turn, tune


def measured(settings: Settings, problem: Problem, fill: Callable[[Row], None]) -> Row:
    """A row for the problem, which `fill` completes in a new process."""
    row = Row(problem.kernel, settings.math, problem.size)

    def work() -> Row:
        fill(row)
        return row

    with row.attempt("ilium"):
        return isolated(settings.environment(), work)
    return row


def contest(
    settings: Settings,
    problem: Problem,
    peers: Mapping[str, MakeRunner],
    target: Callable[[str], float | None],
    job: Callable[[Runner], Repeat] = lambda runner: runner.run,
    ours: MakeRunner = CalRunner,
) -> Row:
    """Tunes and checks Ilium and each peer, then times their jobs in turn."""

    def fill(row: Row) -> None:
        jobs, variants = {}, {}
        for name, make in {"ilium": ours, **peers}.items():
            with row.attempt(name):
                runner = make(settings, problem)
                variants[name] = tune(runner)
                runner.verify()
                jobs[name] = job(runner)
        row.record(in_turn(jobs, settings.rounds), target, **variants)

    return measured(settings, problem, fill)
