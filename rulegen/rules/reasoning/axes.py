"""A column's possible values cut into cells, so that tests become masks and masks become values.

No cell is empty, which is what makes reasoning over cells exact.
"""

import math
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from itertools import count
from typing import cast

from rulegen.errors import DataError
from rulegen.rules.model import Input, Kind, Op, Test, Value
from rulegen.rules.reasoning.bits import lowest, members, runs, span
from rulegen.rules.row import holds
from rulegen.rules.values import read_value

MISSING = 1  # the mask of cell 0

_EQUALITIES = (Op.EQ, Op.IN)
_INEQUALITIES = (Op.NE, Op.NOT_IN)
_Comparison = tuple[Op, tuple[Value, ...]]


class Axis(ABC):
    """`everything` is the mask of all cells; `natural` leaves out the missing and the unseen."""

    everything: int
    natural: int

    def mask(self, test: Test, column: Input) -> int:
        """The cells in which a test holds."""
        present = self.everything & ~MISSING
        if test.op in (Op.MISSING, Op.NOT_MISSING):
            passing = present if test.op is Op.NOT_MISSING else 0
        elif test.op in _EQUALITIES or test.op in _INEQUALITIES:
            named = sum({self._named(value) for value in test.values})
            passing = named if test.op in _EQUALITIES else present & ~named
        else:
            passing = self._compared(test, column)
        return (passing | holds(test, None, column)) & self.everything

    def tests(self, mask: int, column: Input) -> tuple[Test, ...] | None:
        """The fewest tests that hold in just these cells; None if AND cannot say it."""
        if mask == self.everything:
            return ()
        if mask == MISSING:
            return (Test(column.name, Op.MISSING),)
        if mask == self.everything & ~MISSING:
            return (Test(column.name, Op.NOT_MISSING),)
        ways = self._wordings(mask & ~MISSING, column) if mask else []
        if not ways:
            return None
        shortest = min(ways, key=lambda way: (len(way), sum(len(values) for _, values in way)))
        return tuple(Test(column.name, *part, bool(mask & MISSING)) for part in shortest)

    @abstractmethod
    def mask_of(self, value: Value | None) -> int:
        """The one cell that holds a value."""

    @abstractmethod
    def example(self, mask: int, near: Value | None = None) -> Value | None:
        """A readable value in these cells: natural if there is one, and close to `near`."""

    @abstractmethod
    def distance(self, mask: int, value: Value | None) -> float:
        """How far a value outside these cells is from them, between 0 and 1."""

    def _named(self, constant: Value) -> int:
        return self.mask_of(constant)

    @abstractmethod
    def _compared(self, test: Test, column: Input) -> int: ...

    @abstractmethod
    def _wordings(self, mask: int, column: Input) -> list[list[_Comparison]]: ...


class Numbers(Axis):
    """Each constant is a cell, and so is each stretch between them that holds a value."""

    _least, _most = -math.inf, math.inf

    def __init__(self, constants: Iterable[Value]) -> None:
        self._constants = {self._place(constant) for constant in constants}
        after = {self._step(place, 1) for place in self._constants if place < self._most}
        self._starts = sorted({self._least} | self._constants | after)  # of cells 1, 2, ...
        self.everything = span(0, len(self._starts) + 1)
        self.natural = self.everything ^ MISSING
        cuts = sorted(self._constants) or [1.0]
        self._middle = cuts[len(cuts) // 2]
        self._scale = cuts[-1] - cuts[0] or self._lone_scale(cuts[0])

    def mask_of(self, value: Value | None) -> int:
        return MISSING if value is None else 1 << bisect_right(self._starts, self._place(value))

    def example(self, mask: int, near: Value | None = None) -> Value | None:
        if not mask & self.natural:
            return None
        origin = self._middle if near is None else self._place(near)
        edge, far_edge = self._nearest_stretch(mask, origin)
        if edge == origin:
            return self._value(origin)
        return self._value(self._rounded(origin, edge, far_edge))

    def distance(self, mask: int, value: Value | None) -> float:
        if value is None or not mask & self.natural:
            return 1.0
        origin = self._place(value)
        steps = abs(self._nearest_stretch(mask, origin)[0] - origin) / self._scale
        return steps / (1 + steps) if math.isfinite(steps) else 1.0

    def _nearest_stretch(self, mask: int, origin: float) -> tuple[float, float]:
        """The value in these cells that is nearest to `origin`, and where they end beyond it."""
        stretches = []
        for start, stop in runs(mask & self.natural):
            low, high = self._starts[start - 1], self._most
            if stop <= len(self._starts):
                high = self._step(self._starts[stop - 1], -1)
            if low <= origin <= high:
                return origin, origin
            stretches.append((low, high) if origin < low else (high, low))
        return min(stretches, key=lambda stretch: abs(stretch[0] - origin))

    def _rounded(self, origin: float, edge: float, far_edge: float) -> float:
        """The first value past the edge with about as many decimals as the numbers around it."""
        if math.isinf(edge):
            return edge
        direction = 1 if edge > origin else -1
        cut = edge if edge in self._constants else self._step(edge, -direction)
        if cut not in self._constants:
            return edge
        stays_whole = _decimals(origin) == 0 and (_decimals(2 * cut) == 0 or abs(cut) >= 10)
        digits = 0 if stays_whole else max(_decimals(cut), min(_decimals(origin), 2))
        exact = Context(prec=800, rounding=ROUND_CEILING if direction > 0 else ROUND_FLOOR)
        for decimals in range(digits, digits + 18):
            place = float(exact.quantize(Decimal(repr(edge)), Decimal(1).scaleb(-decimals)))
            if min(edge, far_edge) <= place <= max(edge, far_edge):
                return place + 0.0  # without the sign of a negative zero
        return edge

    def _compared(self, test: Test, column: Input) -> int:
        cell = self.mask_of(test.values[0])
        below = (cell << (test.op in (Op.LE, Op.GT))) - 2
        return below if test.op in (Op.LT, Op.LE) else self.natural ^ below

    def _wordings(self, mask: int, column: Input) -> list[list[_Comparison]]:
        start, stop = lowest(mask), mask.bit_length()
        bounds = []
        if start > 1:
            bounds.append(self._bound(start, Op.GE, Op.GT))
        if stop <= len(self._starts):
            bounds.append(self._bound(stop, Op.LT, Op.LE))
        ways = []
        if points := self._points(mask):
            ways.append([_one_of(points)])
        if points := self._points(self.natural ^ mask):
            ways.append([_none_of(points)])
        holes = span(start, stop) ^ mask
        if not holes:
            ways.append(bounds)
        elif points := self._points(holes):
            ways.append([*bounds, _none_of(points)])
        return ways

    def _bound(self, cell: int, at_constant: Op, after_constant: Op) -> _Comparison:
        place = self._starts[cell - 1]
        if place in self._constants:
            return at_constant, (self._value(place),)
        return after_constant, (self._value(self._step(place, -1)),)

    def _points(self, mask: int) -> list[Value]:
        """The constants that these cells are; empty unless all of them are constants."""
        points = []
        for cell in members(mask):
            if self._starts[cell - 1] not in self._constants:
                return []
            points.append(self._value(self._starts[cell - 1]))
        return points

    def _place(self, value: Value) -> float:
        return cast(float, value)

    def _value(self, place: float) -> Value:
        return place

    def _step(self, place: float, direction: int) -> float:
        return math.nextafter(place, direction * math.inf)

    def _lone_scale(self, cut: float) -> float:
        """What counts as far, when the rules have one constant and so give no spread."""
        return abs(cut) or 1.0


class Days(Numbers):
    _least, _most = date.min.toordinal(), date.max.toordinal()

    def _place(self, value: Value) -> float:
        return cast(date, value).toordinal()

    def _value(self, place: float) -> Value:
        return date.fromordinal(int(place))

    def _step(self, place: float, direction: int) -> float:
        return place + direction

    def _rounded(self, origin: float, edge: float, far_edge: float) -> float:
        return edge

    def _lone_scale(self, cut: float) -> float:
        return 365


class Choices(Axis):
    """Each listed value is a cell. With `is_open`, all other text is one more."""

    def __init__(
        self,
        values: Iterable[Value],
        *,
        is_open: bool = False,
        is_ordered: bool = False,
        may_be_missing: bool = True,
    ) -> None:
        self._values = list(dict.fromkeys(values))
        self._cells = {value: cell for cell, value in enumerate(self._values, 1)}
        self._is_ordered = is_ordered
        self._comparisons: dict[tuple[Test, Input], int] = {}
        self.natural = span(1, len(self._values) + 1)
        self._unseen = is_open << len(self._values) + 1
        self.everything = self.natural | self._unseen | may_be_missing

    def mask_of(self, value: Value | None) -> int:
        return MISSING if value is None else self._named(value) or self._unseen

    def example(self, mask: int, near: Value | None = None) -> Value | None:
        if mask & self.natural:
            cell = min(members(mask & self.natural), key=lambda cell: self._steps(cell, near))
            return self._values[cell - 1]
        if not mask & self._unseen:
            return None
        names = (f"other {number}" if number > 1 else "other" for number in count(1))
        return next(name for name in names if name not in self._cells)

    def distance(self, mask: int, value: Value | None) -> float:
        if not (self._is_ordered and value in self._cells and mask & self.natural):
            return 1.0
        steps = min(self._steps(cell, value) for cell in members(mask & self.natural))
        return steps / len(self._values)

    def _steps(self, cell: int, value: Value | None) -> int:
        if self._is_ordered and value is not None and value in self._cells:
            return abs(cell - self._cells[value])
        return 0

    def _named(self, constant: Value) -> int:
        return 1 << self._cells[constant] if constant in self._cells else 0

    def _compared(self, test: Test, column: Input) -> int:
        if (test, column) not in self._comparisons:
            passing = (cell for value, cell in self._cells.items() if holds(test, value, column))
            self._comparisons[test, column] = sum(1 << cell for cell in passing)
        return self._comparisons[test, column]

    def _wordings(self, mask: int, column: Input) -> list[list[_Comparison]]:
        inside = [self._values[cell - 1] for cell in members(mask & self.natural)]
        outside = [self._values[cell - 1] for cell in members(self.natural & ~mask)]
        if mask & self._unseen:
            return [[_none_of(outside)]]
        ways = [[_one_of(inside)]]
        if not self._unseen:
            ways.append([_none_of(outside)])
        if self._is_ordered and inside == self._values[: len(inside)]:
            ways.append([(Op.LE, (inside[-1],))])
        if self._is_ordered and inside == self._values[-len(inside) :]:
            ways.append([(Op.GE, (inside[0],))])
        return ways


class Spellings(Choices):
    """An input that models read as different kinds: a sample of the texts that all can read."""

    def __init__(self, readings: Sequence[tuple[Input, list[Value]]]) -> None:
        texts = []
        for column, constants in readings:
            axis = axis_for([(column, constants)])
            for cell in members(axis.everything ^ MISSING):
                value = axis.example(1 << cell)
                text = str(int(value) if isinstance(value, bool) else value).removesuffix(".0")
                with suppress(DataError):
                    for reader, _ in readings:
                        read_value(reader, text)
                    texts.append(text)
        super().__init__(texts)

    def mask(self, test: Test, column: Input) -> int:
        values = (read_value(column, text) for text in (None, *self._values))
        return sum(holds(test, value, column) << cell for cell, value in enumerate(values))


def read_alike(one: Input, other: Input) -> bool:
    """Whether the two read every cell as the same value."""
    return one.kind is other.kind or {one.kind, other.kind} == {Kind.TEXT, Kind.ORDERED}


def axis_for(readings: Sequence[tuple[Input, list[Value]]]) -> Axis:
    """The axis of one input, from each model's declaration of it and the constants it tests."""
    first = readings[0][0]
    if not all(read_alike(first, column) for column, _ in readings):
        return Spellings(readings)
    values = [value for column, constants in readings for value in (*column.values, *constants)]
    if first.kind is Kind.NUMBER:
        return Numbers(values)
    if first.kind is Kind.DATE:
        return Days(values)
    if first.kind is Kind.BOOLEAN:
        return Choices((False, True))
    readable = [text for text in dict.fromkeys(values) if read_value(first, text) == text]
    return Choices(readable, is_open=True, is_ordered=first.kind is Kind.ORDERED)


def _one_of(values: list[Value]) -> _Comparison:
    return _EQUALITIES[len(values) > 1], tuple(values)


def _none_of(values: list[Value]) -> _Comparison:
    return _INEQUALITIES[len(values) > 1], tuple(values)


def _decimals(number: float) -> int:
    exponent = Decimal(repr(number)).normalize(Context()).as_tuple().exponent
    return max(0, -exponent) if isinstance(exponent, int) else 0
