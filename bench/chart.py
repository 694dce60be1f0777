"""Draws the kernels' ratios as SVG: python3 -m bench.chart RESULTS.json... > chart.svg"""

import json
import math
import sys
from html import escape
from pathlib import Path
from typing import Any

from bench.runners import TWINS
from bench.workloads import WORKLOADS

LABEL_WIDTH, PANEL_WIDTH, GAP, TOP, ROW_HEIGHT = 110, 210, 40, 64, 24
COLOURS = {"exact": "#1f5fa8", "fast": "#e08a1e"}

Ratios = dict[tuple[str, str], float]
"""By kernel and mode."""


def read_panels(paths: list[str]) -> dict[tuple[str, str], Ratios]:
    """Keyed by a title and the hardware."""
    panels: dict[tuple[str, str], Ratios] = {}
    for path in paths:
        devices: dict[str, Any] = json.loads(Path(path).read_text())["devices"]
        for device, results in devices.items():
            for row in results["experiments"].get("kernels", []):
                for peer in TWINS.get(device.partition(":")[0], {}):
                    if row["name"] in WORKLOADS and peer in row["comparisons"]:
                        key = (f"{device} against {peer}", results["hardware"])
                        ratio = row["comparisons"][peer]["ratio"]
                        panels.setdefault(key, {})[row["name"], row["math"]] = ratio
    return panels


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def draw_panel(left: int, title: str, hardware: str, ratios: Ratios) -> list[str]:
    """Bars grow from a ratio of 1, on a logarithmic axis."""
    low = min(-1, math.floor(math.log2(min(ratios.values()))))
    high = max(1, math.ceil(math.log2(max(ratios.values()))))
    bottom = TOP + ROW_HEIGHT * len(WORKLOADS)

    def place(ratio: float) -> float:
        return left + PANEL_WIDTH * (math.log2(ratio) - low) / (high - low)

    parts = [
        text(left, 40, title, 'font-weight="bold"'),
        text(left, 54, hardware[:40], 'font-size="10"'),
    ]
    for tick in (2.0**power for power in range(low, high + 1)):
        colour = "#333" if tick == 1 else "#ddd"
        parts.append(f'<path d="M{place(tick):.1f} {TOP}V{bottom}" stroke="{colour}"/>')
        parts.append(text(place(tick), bottom + 14, f"{tick:g}", 'text-anchor="middle"'))
    for (kernel, mode), ratio in ratios.items():
        y = TOP + ROW_HEIGHT * list(WORKLOADS).index(kernel) + (7 if mode == "exact" else 16)
        bar = f"M{place(1):.1f} {y}H{place(ratio):.1f}"
        parts.append(f'<path d="{bar}" stroke="{COLOURS[mode]}" stroke-width="8"/>')
        parts.append(text(max(place(1), place(ratio)) + 3, y + 3, f"{ratio:.2f}", 'font-size="9"'))
    return parts


def draw(panels: dict[tuple[str, str], Ratios]) -> str:
    width = max(LABEL_WIDTH + len(panels) * (PANEL_WIDTH + GAP), 600)
    height = TOP + ROW_HEIGHT * len(WORKLOADS) + 24
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
        ' font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(8, 18, "The peer's time over Ilium's: right of 1, Ilium is faster"),
    ]
    for index, (mode, colour) in enumerate(COLOURS.items()):
        parts.append(text(400 + 90 * index, 18, f"{mode} mode", f'fill="{colour}"'))
    for index, kernel in enumerate(WORKLOADS):
        parts.append(text(8, TOP + ROW_HEIGHT * index + 15, kernel))
    for index, ((title, hardware), ratios) in enumerate(panels.items()):
        parts += draw_panel(LABEL_WIDTH + index * (PANEL_WIDTH + GAP), title, hardware, ratios)
    return "\n".join([*parts, "</svg>"])


if __name__ == "__main__":
    print(draw(read_panels(sys.argv[1:])))
