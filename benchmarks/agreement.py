"""On each benchmark table: learn, then count the rows on which an output leaves the interpreter.

    python -m benchmarks.agreement DATA_FOLDER

Every row of the table is checked, and so are the rows that `verify` makes. Exits 1 if any differs.
"""

import argparse
import sys

import rulegen
from benchmarks.tables import tables
from rulegen.notes import quiet
from rulegen.verify.outputs import available_outputs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder")
    folder, outputs = parser.parse_args().folder, list(available_outputs())
    print(f"| table | rules | rows | made rows | {' | '.join(outputs)} |")
    print("|---" + "|--:" * (3 + len(outputs)) + "|")
    failed = []
    for table in tables(folder):
        with quiet():
            rules = rulegen.learn(table.frame, table.target)
        result = rules.verify(table.frame)
        sizes = (f"{n:,}" for n in (rules.rule_count, result.rows["data"], result.rows["made"]))
        differing = (str(result.differing.get(output, "failed")) for output in outputs)
        print(f"| {' | '.join([table.name, *sizes, *differing])} |", flush=True)
        if not result:
            failed.append(f"{table.name}: {result}")
    if failed:
        sys.exit("\n".join(failed))


if __name__ == "__main__":
    main()
