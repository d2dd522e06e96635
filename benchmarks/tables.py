"""The benchmark tables in a data folder, with their folds and the results of other learners.

The folder holds `index.csv`, `peers.csv`, `NAME.csv.gz` and `folds/NAME.txt.gz`.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray


class Table(NamedTuple):
    name: str
    frame: pd.DataFrame
    target: str
    folds: NDArray[np.int64]  # each row's test fold


def tables(folder: str | Path) -> Iterator[Table]:
    index = pd.read_csv(Path(folder) / "index.csv")
    for name, target in zip(index["name"], index["target"], strict=True):
        frame = pd.read_csv(Path(folder) / f"{name}.csv.gz")
        folds = np.loadtxt(Path(folder) / "folds" / f"{name}.txt.gz", dtype=np.int64)
        yield Table(name, frame, target, folds)


def peers(folder: str | Path) -> pd.DataFrame:
    """Accuracy, balanced accuracy, rules and conditions, indexed by peer and then by table."""
    return pd.read_csv(Path(folder) / "peers.csv").set_index(["peer", "dataset"]).sort_index()
