"""Breaking generated lines between pieces, never inside one."""


def filled(lead: str, pieces: list[str], indent: int, width: int) -> list[str]:
    """The pieces after `lead`, as many to a line as fit. Later lines are indented."""
    lines = [lead + pieces[0]]
    for piece in pieces[1:]:
        if len(lines[-1]) + 1 + len(piece) <= width:
            lines[-1] += f" {piece}"
        else:
            lines.append(" " * indent + piece)
    return lines
