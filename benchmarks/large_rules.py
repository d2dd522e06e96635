"""Short rules against C5.0's on the loan table, in one run. It needs Rscript on PATH.

python -m benchmarks.large_rules [ROWS ...]
"""

import argparse
import multiprocessing
import resource
import time
from concurrent.futures import ProcessPoolExecutor

from benchmarks.c50 import run_c50
from benchmarks.loans import loans

TEST_ROWS = 200_000


def learned(rows: int) -> tuple[float, float, int, float]:
    """Seconds, accuracy, conditions, and this process's peak gigabytes with the table in it."""
    import rulegen
    from rulegen.notes import quiet

    table = loans(rows)
    with quiet():
        rulegen.learn(table[:1000], "repaid")  # loads the compiled code
        start = time.perf_counter()
        rules = rulegen.learn(table, "repaid")
        seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    return seconds, rules.evaluate(loans(TEST_ROWS, seed=1)).accuracy, rules.size, peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", type=int, default=[100_000, 1_000_000])
    print(
        "| rows | fit, s | C5.0 | times as fast | accuracy | C5.0 | conditions | C5.0 | peak, GB |"
    )
    print("|" + "--:|" * 9)
    # Forked from a small server process, so that each peak is rulegen's own.
    context = multiprocessing.get_context("forkserver")
    for rows in parser.parse_args().rows:
        with ProcessPoolExecutor(1, context) as fresh:
            seconds, accuracy, size, peak = fresh.submit(learned, rows).result()
        peer = run_c50(loans(rows), loans(TEST_ROWS, seed=1), "repaid")
        print(
            f"| {rows:,} | {seconds:.2f} | {peer.fit_seconds:.1f} "
            f"| {peer.fit_seconds / seconds:.1f} "
            f"| {100 * accuracy:.2f} | {100 * peer.accuracy:.2f} "
            f"| {size:,} | {peer.conditions:,} | {peak:.2f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
