import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

import rulegen
from rulegen.sklearn import from_sklearn

NAMES = ["a", "b c", "label", "tiny"]


def table_with_gaps(rng):
    cells = rng.normal(size=(300, 4)) * [1, 1e9, 5, 1e-5]
    cells[:, 2] = cells[:, 2].round()
    cells[:, :2][rng.random((300, 2)) < 0.2] = np.nan
    labels = np.where(np.isnan(cells[:, 0]), 2, (cells[:, 3] > 0) ^ (rng.random(300) < 0.3))
    return pd.DataFrame(cells, columns=NAMES), labels


def rows_around_cuts(tree, table):
    """For each split, a row that reaches it, with values where rounding to float32 could tip."""
    reaches = tree.decision_path(table).toarray().argmax(axis=0)
    rows = []
    for node in np.flatnonzero(tree.tree_.feature >= 0):
        cut = np.float32(np.nan_to_num(tree.tree_.threshold[node], posinf=0))
        floats = [np.nextafter(cut, np.float32(way)) for way in (-np.inf, np.inf)]
        middles = np.array([(float(cut) + float(other)) / 2 for other in floats])
        beside = [*np.nextafter(middles, -np.inf), *np.nextafter(middles, np.inf)]
        for value in (cut, *floats, *middles, *beside, np.nan):
            row = table.to_numpy()[reaches[node]].copy()
            row[tree.tree_.feature[node]] = value
            rows.append(row)
    return pd.DataFrame(rows, columns=NAMES)


@pytest.mark.parametrize("kind", [DecisionTreeClassifier, ExtraTreeClassifier])
@pytest.mark.parametrize("seed", range(3))
def test_rules_match_the_tree_beside_every_cut_and_on_gaps(kind, seed):
    rng = np.random.default_rng(seed)
    table, labels = table_with_gaps(rng)
    tree = kind(random_state=seed).fit(table, labels, sample_weight=rng.random(300))
    rules = from_sklearn(tree)
    assert rulegen.parse(rules.to_dsl()) == rules
    probes = pd.concat([table, rows_around_cuts(tree, table)])
    assert rules.predict(probes).tolist() == tree.predict(probes).tolist()


@pytest.mark.parametrize("classes", [("no", "yes"), (False, True), (3, 7), (0.0, 1.0)])
def test_labels_and_names_carry_over(classes):
    tree = DecisionTreeClassifier().fit([[9, 1], [9, 2]], classes)
    assert from_sklearn(tree).predict({"x1": 2}) == classes[1]
    rules = from_sklearn(tree, ["age", "size"], target="y")
    counted = rules.recount(pd.DataFrame({"size": [1, 1, 2], "y": [classes[0], *classes]}))
    assert [rule.right for rule in counted.goal.all_rules] == [2, 1]


def test_a_deep_tree_and_a_single_leaf():
    table = pd.DataFrame({"x": np.arange(1500.0)})
    for labels in (np.arange(1500) % 2, np.ones(1500, int)):
        rules = from_sklearn(DecisionTreeClassifier().fit(table, labels))
        assert rules.predict(table).tolist() == labels.tolist()


def test_what_cannot_be_converted_is_named():
    rows = [[1], [2]]
    fitted = DecisionTreeClassifier().fit(rows, [0, 1])
    for arguments, message in [
        ((LogisticRegression(),), "not a LogisticRegression"),
        ((DecisionTreeClassifier(),), "not been fitted"),
        ((DecisionTreeClassifier().fit(rows, [[0, 1], [1, 0]]),), "2 outputs"),
        ((fitted, ["a", "b"]), "1 different feature names"),
        ((fitted, ["a"], "a"), "also the name of a feature"),
    ]:
        with pytest.raises(rulegen.OptionError, match=message):
            from_sklearn(*arguments)


def test_the_missing_extra_is_named():
    script = "import sys; sys.modules['sklearn'] = None; import rulegen.sklearn"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "rulegen[sklearn]" in done.stderr.splitlines()[-1]
