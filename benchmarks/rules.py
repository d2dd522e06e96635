"""Short rules against C5.0's on a folder of tables, and their fit time against LightGBM's.

python -m benchmarks.rules DATA_FOLDER [--seed N] [--no-lightgbm] [--only NAME ...]
"""

import argparse
import time

import numpy as np
import pandas as pd

import rulegen
from benchmarks.tables import Table, peers, tables
from rulegen.notes import quiet


def fold_scores(table: Table, fold: int, seed: int) -> dict[str, float]:
    train, test = table.frame[table.folds != fold], table.frame[table.folds == fold]
    start = time.perf_counter()
    rules = rulegen.learn(train, table.target, seed=seed)
    seconds = time.perf_counter() - start
    right = rules.predict(test) == test[table.target]
    return {
        "accuracy": right.mean(),
        "balanced_accuracy": right.groupby(test[table.target]).mean().mean(),
        "conditions": rules.size,
        "seconds": seconds,
    }


def lightgbm_seconds(table: Table, fold: int) -> float:
    from lightgbm import LGBMClassifier

    train = table.frame[table.folds != fold]
    inputs = train.drop(columns=table.target)
    inputs = inputs.astype({name: "category" for name in inputs if inputs[name].dtype.kind == "O"})
    inputs.columns = [f"c{position}" for position in range(inputs.shape[1])]
    start = time.perf_counter()
    LGBMClassifier(verbose=-1).fit(inputs, train[table.target])
    return time.perf_counter() - start


def measure(folder: str, seed: int = 0, only: tuple = (), lightgbm: bool = False) -> pd.DataFrame:
    """Means over the folds, by table. C5.0's columns end in `_c50`."""
    results = {}
    with quiet():
        for table in tables(folder):
            if only and table.name not in only:
                continue
            if not results:
                fold_scores(table, 0, seed)  # loads the compiled code
            folds = pd.DataFrame(fold_scores(table, fold, seed) for fold in range(5))
            if lightgbm:
                folds["lightgbm"] = [lightgbm_seconds(table, fold) for fold in range(5)]
            results[table.name] = folds.mean()
    return pd.DataFrame(results).T.join(peers(folder).loc["c50_rules"].add_suffix("_c50"))


def geometric_mean(ratios: pd.Series) -> float:
    return float(np.exp(np.log(ratios).mean()))


def size_ratio(results: pd.DataFrame) -> float:
    return geometric_mean((results["conditions"] + 1) / (results["conditions_c50"] + 1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", default=())
    parser.add_argument("--lightgbm", action=argparse.BooleanOptionalAction, default=True)
    results = measure(**vars(parser.parse_args()))

    print("| table | accuracy | C5.0 | balanced | C5.0 | conditions | C5.0 | fit, s | LightGBM |")
    print("|---|" + "--:|" * 8)
    for name, row in pd.concat([results, results.mean().to_frame("mean").T]).iterrows():
        print(
            f"| {name} | {100 * row.accuracy:.1f} | {100 * row.accuracy_c50:.1f} "
            f"| {100 * row.balanced_accuracy:.1f} | {100 * row.balanced_accuracy_c50:.1f} "
            f"| {row.conditions:.1f} | {row.conditions_c50:.1f} "
            f"| {row.seconds:.2f} | {row.get('lightgbm', np.nan):.2f} |"
        )
    lead = 100 * (results["accuracy"] - results["accuracy_c50"])
    balanced_lead = 100 * (results["balanced_accuracy"] - results["balanced_accuracy_c50"]).mean()
    print(f"\nAccuracy {lead.mean():+.2f} points, balanced {balanced_lead:+.2f}.")
    print(f"Worst table: {lead.idxmin()}, {lead.min():+.1f}. Size ratio {size_ratio(results):.3f}.")
    print(f"Geometric-mean fit time {geometric_mean(results['seconds']):.3f} s.")
    if "lightgbm" in results:
        print(
            f"That is {geometric_mean(results['seconds'] / results['lightgbm']):.2f} x LightGBM's."
        )


if __name__ == "__main__":
    main()
