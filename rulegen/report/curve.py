"""Where the marks of the size-against-accuracy chart go, in percent of its plotting area."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

_SERIES = {"training_accuracy": "training rows", "held_out_accuracy": "held-out rows"}
_STEPS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2)
_MOST_TICKS = 6
_MOST_LINEAR_SIZE = 30


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    conditions: int
    accuracy: float


@dataclass(frozen=True)
class Chart:
    series: dict[str, list[Point]]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    chosen: float | None


def chart_of(curve: pd.DataFrame) -> Chart | None:
    """None unless there are two sizes to compare. A wide range of sizes gets a log scale."""
    if curve["conditions"].nunique() < 2:
        return None
    curve = curve.sort_values("conditions")
    largest = int(curve["conditions"].max())
    accuracies = curve[list(_SERIES)].astype(float)
    least, most = float(accuracies.min().min()), float(accuracies.max().max())
    step = next((step for step in _STEPS if most - least <= step * (_MOST_TICKS - 1)), _STEPS[-1])
    top = math.ceil(round(most / step, 6))
    bottom = min(math.floor(round(least / step, 6)), top - 1)
    stretch: Callable[[float], float] = math.log1p if largest > _MOST_LINEAR_SIZE else float

    def x(conditions: int) -> float:
        return round(100 * stretch(conditions) / stretch(largest), 2)

    def y(accuracy: float) -> float:
        return round(100 * (top - accuracy / step) / (top - bottom), 2)

    series = {
        title: [
            Point(x(size), y(accuracy), int(size), accuracy)
            for size, accuracy in zip(curve["conditions"], accuracies[column], strict=True)
            if not math.isnan(accuracy)
        ]
        for column, title in _SERIES.items()
    }
    digits = int(step < 0.01)
    return Chart(
        series,
        x_ticks=[(x(size), f"{size:,}") for size in _size_ticks(largest)],
        y_ticks=[(y(at * step), f"{at * step:.{digits}%}") for at in range(bottom, top + 1)],
        chosen=next(map(x, curve["conditions"][curve["chosen"]]), None),
    )


def _size_ticks(largest: int) -> list[int]:
    if largest <= _MOST_LINEAR_SIZE:
        return list(range(0, largest + 1, 1 if largest <= 8 else 2 if largest <= 16 else 5))
    leads = (1, 3) if largest < 1000 else (1,)
    sizes = (lead * 10**power for power in range(len(str(largest))) for lead in leads)
    return [0, *(size for size in sizes if size <= largest)]
