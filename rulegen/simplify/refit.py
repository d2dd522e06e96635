"""Refitting one rule where it stands in the list. See `space` for the terms.

Each row that reaches the rule weighs what the rule's label gains over what the rest of the list
would say. Only rows that fail at most one test can change sides in one move, so histograms of
their weights give the best drop, replacement or added test exactly.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulegen.kernels import inner, kernel
from rulegen.simplify.space import (
    CONDITION,
    COST,
    FEATURE,
    ONE,
    PASSES,
    SIZE,
    Bits,
    Integers,
    Space,
    Tests,
    appraise,
    holds_at_least,
    lowest_row,
    mark_passing,
)

Sums = NDArray[np.int64]

MOST_TESTS = 24
NEVER = -(2**62)


class Bench(NamedTuple):
    """Working memory for one rule. `tests` has a spare last row, for a test on trial."""

    tests: Tests
    passing: Bits  # [test, word]
    near: Bits  # [test, word]: rows in reach that fail this test alone
    inside: Bits  # rows in reach that pass every test
    trial: Bits
    cover: Bits
    inside_sums: Sums
    sums: Sums


def bench_for(space: Space) -> Bench:
    words, bins = len(space.real), int(space.starts[-1])
    width = PASSES + int(np.diff(space.starts).max())
    return Bench(
        np.zeros((MOST_TESTS + 2, width), np.int16),
        np.zeros((MOST_TESTS + 2, words), np.uint64),
        np.zeros((MOST_TESTS + 1, words), np.uint64),
        *np.zeros((3, words), np.uint64),
        *np.zeros((2, bins), np.int64),
    )


@kernel
def refit(
    space: Space,
    bench: Bench,
    count: int,
    reach: Bits,
    gain: Integers,
    earned: Integers,
    price: int,
    room: int,
    most_tests: int,
    least_rows: int,
    only_drop: bool,
) -> tuple[int, int, int, int]:
    """Make the best move on the first `count` of `bench.tests`, until none pays.

    Tests are first dropped until the rule fits `room` conditions and `most_tests`. Returns the
    tests left, their size, their cost, and what the rule gains the list before that cost.
    """
    tests, passing = bench.tests, bench.passing
    for slot in range(count):
        mark_passing(space, tests[slot], passing[slot])
    while True:
        count = _merge_sets(space, bench, count)
        size = cost = 0
        for slot in range(count):
            size += tests[slot, SIZE]
            cost += tests[slot, COST]
        _sort_rows(bench, count, reach)
        worth = _total(bench.inside, gain, earned)

        best, best_slot = NEVER, 0
        for slot in range(count):
            change = _total(bench.near[slot], gain, earned) + price * tests[slot, COST]
            if change > best:
                best, best_slot = change, slot
        if size > max(room, 0) or count > most_tests or best > 0:
            count -= 1
            _copy_test(bench, count, best_slot)
            continue
        if only_drop:
            return count, size, cost, worth

        # The slot past the last test is empty, so replacing it adds a test.
        tests[count, SIZE] = tests[count, COST] = 0
        for position in range(len(bench.sums)):
            bench.inside_sums[position] = 0
        _add_rows(space, bench.inside, gain, earned, bench.inside_sums)
        best = 0
        for slot in range(min(count + 1, most_tests)):
            free = room - size + tests[slot, SIZE]
            to_beat = best + worth - price * tests[slot, COST]
            value = _try_slot(space, bench, slot, gain, earned, price, free, to_beat, least_rows)
            if value > to_beat:
                best, best_slot = best + value - to_beat, slot
        if best == 0:
            return count, size, cost, worth
        _copy_test(bench, MOST_TESTS + 1, best_slot)
        count = max(count, best_slot + 1)


@inner
def _sort_rows(bench: Bench, count: int, reach: Bits) -> None:
    cover, twice = bench.cover, bench.trial
    for word in range(len(reach)):
        cover[word], twice[word] = ~np.uint64(0), ~reach[word]
    for slot in range(count):
        passing = bench.passing[slot]
        for word in range(len(reach)):
            twice[word] |= ~(cover[word] | passing[word])
            cover[word] &= passing[word]
    for slot in range(count):
        near, passing = bench.near[slot], bench.passing[slot]
        for word in range(len(reach)):
            near[word] = ~(twice[word] | passing[word])
    for word in range(len(reach)):
        bench.inside[word] = cover[word] & reach[word]
        bench.near[count, word] = 0


@inner
def _total(rows: Bits, gain: Integers, earned: Integers) -> int:
    total = 0
    for word in range(len(rows)):
        bits = rows[word]
        while bits:
            row = lowest_row(word, bits)
            total += gain[row] - earned[row]
            bits &= bits - ONE
    return total


@inner
def _add_rows(space: Space, rows: Bits, gain: Integers, earned: Integers, sums: Sums) -> None:
    codes, starts = space.codes, space.starts
    for word in range(len(rows)):
        bits = rows[word]
        while bits:
            row = lowest_row(word, bits)
            weight = gain[row] - earned[row]
            if weight:
                for feature in range(codes.shape[1]):
                    sums[np.uint32(starts[feature]) + codes[row, feature]] += weight
            bits &= bits - ONE


@inner
def _try_slot(
    space: Space,
    bench: Bench,
    slot: int,
    gain: Integers,
    earned: Integers,
    price: int,
    room: int,
    to_beat: int,
    least_rows: int,
) -> int:
    """The value of the best test for a slot. One above `to_beat` is left in the spare row."""
    if room < 1:
        return NEVER
    sums, starts = bench.sums, space.starts
    for position in range(len(sums)):
        sums[position] = bench.inside_sums[position]
    _add_rows(space, bench.near[slot], gain, earned, sums)
    best, best_feature, best_form = to_beat, -1, 0
    for feature in range(len(starts) - 1):
        value, form = _best_form(space, feature, sums, price, room)
        if value > best:
            best, best_feature, best_form = value, feature, form
    if best_feature < 0:
        return NEVER

    trial = MOST_TESTS
    test, passing = bench.tests[trial], bench.passing[trial]
    _write_test(space, best_feature, best_form, sums, price, room, test)
    mark_passing(space, test, passing)
    for word in range(len(passing)):
        candidates = bench.inside[word] | bench.near[slot, word]
        bench.trial[word] = candidates & passing[word] & space.real[word]
    if not holds_at_least(bench.trial, least_rows):
        return NEVER
    _copy_test(bench, trial, MOST_TESTS + 1)
    return best


# A form says which test on a feature is meant. Ordered: c keeps codes up to c, and -c those above.
# A set: 1 lists the values to keep, and -1 those to leave out. In both, 0 is IS MISSING.
@inner
def _best_form(space: Space, feature: int, sums: Sums, price: int, room: int) -> tuple[int, int]:
    start, stop = np.uint32(space.starts[feature]), np.uint32(space.starts[feature + 1])
    known = 0
    if space.is_ordered[feature]:
        highest, lowest = NEVER, -NEVER
        top = bottom = 0
        for position in range(start + ONE, stop):
            known += sums[position]
            if known > highest:
                highest, top = known, np.int64(position - start)
            if known < lowest:
                lowest, bottom = known, np.int64(position - start)
        best, form = (highest, top) if highest >= known - lowest else (known - lowest, -bottom)
    else:
        kept = spared = 0
        each, named = price * space.value_cost[feature], np.uint32(space.named[feature])
        for position in range(start + ONE, stop):
            known += sums[position]
            if position <= start + named:
                kept += max(sums[position] - each, 0)
                spared += max(-sums[position] - each, 0)
        best, form = (kept, 1) if kept >= known + spared else (known + spared, -1)
        best += each if (kept if form == 1 else spared) else 0  # the first value is free
    if space.has_gaps[feature]:
        if room > 1:
            best += max(sums[start] - price * CONDITION, 0)
        if sums[start] >= best:
            best, form = sums[start], 0
    return best - price * CONDITION, form


@inner
def _write_test(
    space: Space, feature: int, form: int, sums: Sums, price: int, room: int, test: Tests
) -> None:
    start = space.starts[feature]
    for code in range(1, space.starts[feature + 1] - start):
        if form == 0 or space.is_ordered[feature]:
            test[PASSES + code] = code <= form if form >= 0 else code > -form
        else:
            pays = form * sums[start + code] > price * space.value_cost[feature]
            test[PASSES + code] = (pays and code <= space.named[feature]) == (form == 1)
    test[PASSES] = form == 0 or (room > 1 and sums[start] > price * CONDITION)
    test[FEATURE] = feature
    appraise(space, test)


@inner
def _merge_sets(space: Space, bench: Bench, count: int) -> int:
    """Join tests on the same unordered feature, which no single move can do."""
    tests = bench.tests
    for later in range(count - 1, 0, -1):
        feature = tests[later, FEATURE]
        for slot in range(later):
            if tests[slot, FEATURE] == feature and not space.is_ordered[feature]:
                for flag in range(PASSES, tests.shape[1]):
                    tests[slot, flag] &= tests[later, flag]
                appraise(space, tests[slot])
                mark_passing(space, tests[slot], bench.passing[slot])
                count -= 1
                _copy_test(bench, count, later)
                break
    return count


@inner
def _copy_test(bench: Bench, source: int, target: int) -> None:
    for field in range(bench.tests.shape[1]):
        bench.tests[target, field] = bench.tests[source, field]
    for word in range(bench.passing.shape[1]):
        bench.passing[target, word] = bench.passing[source, word]
