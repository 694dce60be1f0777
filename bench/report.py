"""Prints rows as Markdown tables, a line at a time."""

from collections.abc import Iterable

from bench.results import Comparison, Row

WIDTHS = (14, 5, 18, 9)


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    unit, scale = ("s", 1.0) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("us", 1e6)
    return f"{seconds * scale:#.3g}".rstrip(".").replace("1.00e+03", "1000") + f" {unit}"


def ratio(comparison: Comparison) -> str:
    text = f"{comparison.ratio:.2f} ({comparison.lowest:.2f}-{comparison.highest:.2f})"
    if comparison.variant:
        text += f" {comparison.variant}"
    return f"{text} **under {comparison.target:.2f}**" if comparison.falls_short else text


def print_line(cells: list[str]) -> None:
    widths = [*WIDTHS, 24] + [20] * len(cells)
    print("|", " | ".join(map(str.ljust, cells, widths)), "|", flush=True)


def print_table(title: str, peers: list[str], rows: Iterable[Row]) -> list[Row]:
    """Prints each row as it arrives, then who was skipped or failed. Returns the rows."""
    printed: list[Row] = []
    for row in rows:
        if not printed:
            print(f"\n### {title}\n")
            print_line(["", "Math", "Size", "Ilium", "", *peers])
            print("|---" * (5 + len(peers)) + "|")
        states = dict.fromkeys(row.skipped, "skipped") | dict.fromkeys(row.failures, "FAILED")
        states |= {peer: ratio(comparison) for peer, comparison in row.comparisons.items()}
        ours = states.get("ilium", duration(row.seconds))
        print_line(
            [row.name, row.math, row.size, ours, row.note, *(states.get(p, "") for p in peers)]
        )
        printed.append(row)

    notes = [f"Skipped {who}: {why}" for row in printed for who, why in row.skipped.items()]
    notes += [
        f"FAILED: {who} on {row.name} {row.math}: {why}"
        for row in printed
        for who, why in row.failures.items()
    ]
    for note in dict.fromkeys(notes):
        print(f"\n{note}")
    return printed
