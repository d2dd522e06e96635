"""Timing, watching memory and printing tables, for all the benchmarks."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import psutil


def timed(work: Callable[[], Any], repeats: int = 3) -> tuple[float, Any]:
    """The least of some times, and the result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    return timed(work, repeats)[0]


def added_memory(work: Callable[[], object]) -> int:
    """How many bytes the peak resident memory lies above what it was before the work."""
    process, done = psutil.Process(), threading.Event()
    resident = [process.memory_info().rss]

    def watch() -> None:
        while not done.wait(0.002):
            resident.append(process.memory_info().rss)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        work()
    finally:
        done.set()
        watcher.join()
    return max(*resident, process.memory_info().rss) - resident[0]


def python(*arguments: object, **environment: str) -> None:
    """Run a fresh interpreter, and show what it wrote only if it fails."""
    command = [sys.executable, *map(str, arguments)]
    ended = subprocess.run(command, capture_output=True, env=os.environ | environment)
    if ended.returncode:
        raise SystemExit(ended.stderr.decode())


def show(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print a Markdown table, each row as soon as it is measured."""
    print(f"### {title}\n\n| {' | '.join(header)} |\n{'| --- ' * len(header)}|")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
    print()
