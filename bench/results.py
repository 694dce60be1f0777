"""What the experiments find."""

import statistics
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from bench.problem import WrongResultError
from bench.runners.base import AbsentError, RunnerError


@dataclass
class Comparison:
    """A ratio is the peer's time over ours, so that above 1 is good for Ilium."""

    ratio: float
    lowest: float
    highest: float
    seconds: float
    target: float | None = None
    variant: str = ""

    @staticmethod
    def of(
        ours: list[float], theirs: list[float], target: float | None = None, variant: str = ""
    ) -> "Comparison":
        ratios = [their / our for our, their in zip(ours, theirs, strict=True)]
        median = statistics.median
        return Comparison(median(ratios), min(ratios), max(ratios), median(theirs), target, variant)

    @property
    def falls_short(self) -> bool:
        return self.target is not None and self.ratio < self.target


@dataclass
class Row:
    name: str
    math: str = ""
    size: str = ""
    seconds: float | None = None
    """Ilium's median."""
    note: str = ""
    comparisons: dict[str, Comparison] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)

    @contextmanager
    def attempt(self, contender: str) -> Iterator[None]:
        """Records a contender's absence or failure, in place of raising it."""
        try:
            yield
        except AbsentError as error:
            self.skipped[contender] = str(error)
        except (RunnerError, WrongResultError) as error:
            self.failures[contender] = str(error)

    def record(
        self, times: dict[str, list[float]], target: Callable[[str], float | None], **variants: str
    ) -> None:
        """Compares the times of "ilium" with those of the rest."""
        ours = times.get("ilium")
        self.seconds = statistics.median(ours) if ours else None
        for peer, theirs in times.items():
            if peer == "ilium":
                continue
            if ours:
                variant = variants.get(peer, "")
                self.comparisons[peer] = Comparison.of(ours, theirs, target(peer), variant)
            else:
                self.note += f"{peer} {statistics.median(theirs) * 1e3:,.3f} ms "
