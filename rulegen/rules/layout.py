"""Tables as plain text."""

from collections.abc import Iterable, Sequence

from rulegen.notes import printable


def aligned(header: Sequence[object], rows: Iterable[Sequence[object]], left: int = 1) -> str:
    """Columns padded to fit: the first `left` to the left, the rest to the right."""
    from rich.cells import cell_len

    cells = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]

    def padded(position: int, cell: str) -> str:
        padding = " " * (widths[position] - cell_len(cell))
        return cell + padding if position < left else padding + cell

    return "\n".join("  ".join(padded(*cell) for cell in enumerate(row)).rstrip() for row in cells)
