"""Quinlan's C5.0 rules, run through R's `C50` package (conda-forge's `r-c50`)."""

import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class C50Run:
    """Times are R's own, around the call alone: reading the files is not counted."""

    fit_seconds: float
    predict_seconds: float
    rules: int
    conditions: int
    accuracy: float
    balanced_accuracy: float


def run_c50(train: pd.DataFrame, test: pd.DataFrame, target: str) -> C50Run:
    rscript = shutil.which("Rscript")
    if rscript is None:
        raise SystemExit("Rscript is not on PATH. conda-forge's r-c50 provides it, with C5.0.")
    table, kinds = _plain(pd.concat([train, test], ignore_index=True), target)
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in ("train.csv", "test.csv", "predicted.txt")]
        table[: len(train)].to_csv(paths[0], index=False)
        table[len(train) :].to_csv(paths[1], index=False)
        command = [rscript, Path(__file__).with_suffix(".R"), *paths, kinds]
        printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
        predicted = np.array(paths[2].read_text().split())
    fit, scoring, rules, conditions = printed.split()[-4:]
    actual = table.iloc[len(train) :, -1]
    right = actual == predicted
    balanced = right.groupby(actual).mean().mean()
    return C50Run(float(fit), float(scoring), int(rules), int(conditions), right.mean(), balanced)


def _plain(table: pd.DataFrame, target: str) -> tuple[pd.DataFrame, str]:
    """Names and values that C5.0's file format cannot trip on, and each column's kind."""
    columns, kinds = {}, ""
    for position, name in enumerate([*table.columns.drop(target), target]):
        values = table[name]
        if name == target or values.dtype.kind not in "iuf":
            codes, levels = pd.factorize(values, sort=True)
            values = np.array([*(f"v{code}" for code in range(len(levels))), None])[codes]
        kinds += "f" if values.dtype == object else "n"
        columns[f"c{position}"] = values
    return pd.DataFrame(columns), kinds
