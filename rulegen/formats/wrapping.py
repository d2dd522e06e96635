"""Breaking generated lines between pieces, never inside one."""

from unicodedata import east_asian_width


def width_of(text: str) -> int:
    """Columns on a screen, where a Chinese character takes two."""
    if text.isascii():
        return len(text)
    return sum(2 if east_asian_width(char) in ("W", "F") else 1 for char in text)


def padded(text: str, width: int) -> str:
    return text + " " * (width - width_of(text))


def filled(lead: str, pieces: list[str], indent: int, width: int) -> list[str]:
    """The pieces after `lead`, as many to a line as fit. Later lines are indented."""
    lines = [lead + pieces[0]]
    for piece in pieces[1:]:
        if width_of(lines[-1]) + 1 + width_of(piece) <= width:
            lines[-1] += f" {piece}"
        else:
            lines.append(" " * indent + piece)
    return lines
