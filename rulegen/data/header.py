"""Finding the header among the first rows of a text file or a sheet."""

from collections import Counter
from collections.abc import Collection, Sequence

from rulegen.data.cells import folded
from rulegen.errors import DataError
from rulegen.limits import MAX_COLUMNS

HEAD_ROWS = 100

Rows = Sequence[Sequence[str]]


def find_header(rows: Rows, wanted: Collection[str]) -> tuple[int, int]:
    """The header's position, and how many of the wanted names it holds.

    It is the row with the most wanted names; failing that, the first that is no title.
    """
    width = usual_width(rows)
    names = {folded(name) for name in wanted}
    cells = [[folded(cell) for cell in row] for row in rows]
    # A name is written once in its column, whereas a value that happens to match one recurs.
    matches = Counter(match for row in cells for match in enumerate(row) if match[1] in names)

    def merit(position: int) -> tuple[int, bool, bool]:
        row = cells[position]
        filled = sum(map(bool, row))
        is_title = 2 * filled <= width and not (len(row) == 2 and row[-1])
        found = {cell for column, cell in enumerate(row) if matches[column, cell] == 1}
        return (len(found) if filled > 1 or not is_title else 0), not is_title, filled > 0

    merits = [merit(position) for position in range(len(rows))]
    best = max(merits)
    first = next(at for at, other in enumerate(merits) if other[1:] == best[1:])
    # A header repeated further down is still the header.
    if len(names.intersection(cells[first])) >= best[0]:
        return first, len(names.intersection(cells[first]))
    return merits.index(best), best[0]


def usual_width(rows: Rows) -> int:
    """The commonest number of cells in a row, not counting columns that are empty throughout."""
    filled = [row for row in rows if is_filled(row)]
    if not filled:
        return 0
    widths = Counter(map(len, filled))
    usual = max(widths, key=lambda width: (widths[width], width))
    columns = zip(*(row for row in filled if len(row) == usual), strict=True)
    return sum(map(is_filled, columns))


def is_filled(cells: Sequence[str]) -> bool:
    return any(map(str.strip, cells))


def first_cells(rows: Rows) -> list[str]:
    return [next(filter(str.strip, row)) for row in rows if is_filled(row)]


def check_width(columns: int, table: str) -> None:
    if columns > MAX_COLUMNS:
        raise DataError(f"{table} has {columns:,} columns, and the limit is {MAX_COLUMNS:,}.")
