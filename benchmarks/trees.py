"""The five tree algorithms: accuracy, speed against other trees, memory and scaling.

python -m benchmarks.trees [DATA_FOLDER] [--only PART ...]
"""

import argparse
from functools import partial

import lightgbm
import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

import rulegen
from benchmarks.loans import loans
from benchmarks.measuring import added_memory, show, timed
from benchmarks.tables import peers, tables
from rulegen.induction.settings import ALGORITHMS
from rulegen.notes import quiet

ROWS, DEPTH, LEAF = 1_000_000, 16, 20
PEERS = ("weka_j48", "sklearn_cart_ccp")
TARGET = "repaid"

cart = partial(rulegen.grow, algorithm="cart", prune="none", max_depth=DEPTH, min_leaf=LEAF)


def accuracy(folder: str) -> None:
    runs = []
    for name, frame, target, folds in tables(folder):
        for algorithm in ALGORITHMS:
            fit = partial(rulegen.grow, target=target, algorithm=algorithm)
            fit(frame)  # the width of this table's codes may not be compiled yet
            for fold in np.unique(folds):
                seconds, tree = timed(partial(fit, frame[folds != fold]), repeats=1)
                right = tree.evaluate(frame[folds == fold]).accuracy
                runs.append((algorithm, name, right, tree.leaf_count, tree.size, seconds))
    columns = ["peer", "dataset", "accuracy", "rules", "conditions", "seconds"]
    ours = pd.DataFrame(runs, columns=columns).groupby(["peer", "dataset"]).mean()
    results = pd.concat([ours, peers(folder).loc[list(PEERS)]])
    learners = [*ALGORITHMS, *PEERS]
    rows = []
    for learner in learners:
        own = results.loc[learner]
        leaves, size, seconds = np.exp(np.log(own[["rules", "conditions", "seconds"]]).mean())
        fit_time = "" if np.isnan(seconds) else f"{seconds * 1000:.1f}"
        rows.append(
            [learner, f"{own.accuracy.mean():.2%}", f"{leaves:.0f}", f"{size:.0f}", fit_time]
        )
    title = "Mean accuracy; geometric means of size and time"
    show(title, ["tree", "accuracy", "leaves", "splits over all paths", "ms"], rows)
    by_table = results.accuracy.unstack(0)[learners]
    rows = [[name, *(f"{each:.1%}" for each in row)] for name, row in by_table.iterrows()]
    show("Accuracy by table", ["table", *learners], rows)


def speed() -> None:
    table, fresh = loans(ROWS), loans(200_000, seed=1)
    seconds, tree = timed(partial(cart, table, TARGET))
    results = [("rulegen CART", seconds, tree.leaf_count, tree.evaluate(fresh).accuracy)]

    def categorised(frame: pd.DataFrame) -> pd.DataFrame:
        features = frame.drop(columns=TARGET)
        return features.astype(dict.fromkeys(features.select_dtypes(exclude="number"), "category"))

    def fit_lightgbm() -> lightgbm.Booster:
        # Squared error on 0 and 1 ranks splits as Gini does, and one full step gives leaf shares.
        settings = {"objective": "regression", "learning_rate": 1, "verbose": -1}
        limits = {"num_leaves": tree.leaf_count, "max_depth": DEPTH, "min_data_in_leaf": LEAF}
        data = lightgbm.Dataset(categorised(table), table[TARGET] == "yes")
        return lightgbm.train(settings | limits, data, num_boost_round=1)

    taken, booster = timed(fit_lightgbm)
    right = (booster.predict(categorised(fresh)) > 0.5) == (fresh[TARGET] == "yes")
    leaves = booster.dump_model()["tree_info"][0]["num_leaves"]
    results.append(("one LightGBM tree", taken, leaves, right.mean()))

    peer = DecisionTreeClassifier(max_depth=DEPTH, min_samples_leaf=LEAF, random_state=0)
    taken, _ = timed(lambda: peer.fit(pd.get_dummies(categorised(table)), table[TARGET]), repeats=1)
    right = peer.score(pd.get_dummies(categorised(fresh)), fresh[TARGET])
    results.append(("scikit-learn", taken, peer.get_n_leaves(), right))
    rows = [
        [name, f"{taken:.2f}", f"{taken / seconds:.1f}", f"{leaves:,}", f"{right:.2%}"]
        for name, taken, leaves, right in results
    ]
    title = f"{ROWS:,} loans from the DataFrame, depth {DEPTH}, {LEAF} rows a leaf, not pruned"
    show(title, ["tree", "seconds", "times rulegen's", "leaves", "accuracy on fresh rows"], rows)


def memory() -> None:
    table = loans(ROWS)
    sizes = table.memory_usage(deep=True).sum(), added_memory(partial(cart, table, TARGET))
    header = ["the DataFrame, MB", "peak resident memory beyond it, MB"]
    show(f"CART on {ROWS:,} loans", header, [[f"{size / 1e6:.0f}" for size in sizes]])


def scaling() -> None:
    rng = np.random.default_rng(0)

    def widened(columns: int) -> pd.DataFrame:
        return loans(20_000).join(pd.DataFrame(rng.normal(size=(20_000, columns - 20))))

    many_classes = loans(100_000).assign(
        repaid=lambda t: pd.qcut(t.salary - t.loan / 5, 100, False)
    )
    shops = rng.integers(0, 10_000, 100_000)
    many_values = loans(100_000).assign(shop=[f"shop{number}" for number in shops])
    many_values.loc[shops % 7 == 0, TARGET] = "no"
    shapes = {
        **{f"{rows:,} rows": partial(loans, rows) for rows in (ROWS // 100, ROWS // 10, ROWS)},
        **{f"20,000 rows, {n:,} columns": partial(widened, n) for n in (20, 100, 1000)},
        "100,000 rows, 100 classes": lambda: many_classes,
        "100,000 rows, a column of 10,000 values": lambda: many_values,
    }
    rows = []
    for name, make in shapes.items():
        table = make()
        fits = (partial(grow, table, TARGET, exact=False) for grow in (cart, rulegen.grow))
        rows.append([name, *(f"{timed(fit, repeats=2)[0]:.3f}" for fit in fits)])
    show("Seconds by shape", ["table", "CART as above", "C4.5, pruned"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", help="without it, accuracy is not measured")
    parser.add_argument("--only", nargs="+", choices=["memory", "speed", "scaling", "accuracy"])
    arguments = parser.parse_args()
    parts = {"memory": memory, "speed": speed, "scaling": scaling}
    if arguments.folder:
        parts["accuracy"] = partial(accuracy, arguments.folder)
    with quiet():
        cart(loans(20_000), TARGET)
        for name, part in parts.items():
            if name in (arguments.only or parts):
                part()


if __name__ == "__main__":
    main()
