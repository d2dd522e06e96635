"""Writing a file so that a failure leaves the old one whole."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from rulegen.errors import OptionError, RulegenError

PathLike = str | os.PathLike[str]


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """A stream whose bytes replace `path` only if the block ends without an error."""
    given = Path(path)
    try:
        if given.exists() and not given.is_file():  # a pipe or device cannot be swapped
            with given.open("wb") as stream:
                yield stream
            return
        target = given.resolve()
        draft = target.with_name(f".rulegen-{secrets.token_hex(6)}.part")
        try:
            with draft.open("xb") as stream:
                if target.exists():
                    shutil.copymode(target, draft)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise RulegenError(f"Cannot write {given}: {error.strerror or error}.") from error


def write_text(path: PathLike, text: str) -> None:
    with replacing(path) as stream:
        stream.write(text.encode())


def check_outputs(outputs: Iterable[PathLike | None], *inputs: PathLike | None) -> None:
    """`check_output` for files that are saved beside a printed result. No two may be one file."""
    seen = set()
    for output in (given for given in outputs if given is not None):
        if str(output) == "-":
            raise OptionError("Standard output has the command's own result, so name a file.")
        check_output(output, *inputs)
        if Path(output).resolve() in seen:
            raise OptionError(f"{output} is named for two outputs. Give each its own file.")
        seen.add(Path(output).resolve())


def check_output(output: PathLike | None, *inputs: PathLike | None) -> None:
    """Refuse, before any work is done, an output that has no folder or would replace an input."""
    if output is None:
        return
    target = Path(output).resolve()
    if target.is_dir():
        raise OptionError(f"Cannot write {output}: it is a folder.")
    if not target.parent.is_dir():
        raise OptionError(f"Cannot write {output}: there is no folder {Path(output).parent}.")
    for source in (Path(given).resolve() for given in inputs if given is not None):
        is_source = source.exists() and target.exists() and target.samefile(source)
        if is_source or source in target.parents:
            raise OptionError(f"{output} is part of this command's input. Choose another output.")
