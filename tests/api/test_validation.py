import numpy as np
import pandas as pd
import pytest

import rulegen
from benchmarks.loans import loans
from rulegen.induction.folds import stratified_folds, stratified_share

LABELS = np.repeat([0, 1, 2], [83, 15, 2])


def test_folds_and_shares_keep_the_classes():
    sizes = pd.crosstab(LABELS, stratified_folds(LABELS, 5, seed=1))
    assert (sizes.max(axis=1) - sizes.min(axis=1) <= 1).all()
    assert list(sizes.sum()) == [20] * 5
    assert list(np.bincount(LABELS[stratified_share(LABELS, 0.2, seed=1)])) == [17, 3]


def test_no_row_is_scored_by_a_fit_that_saw_it():
    rng = np.random.default_rng(0)
    noise = pd.DataFrame({"x": rng.random(250), "y": rng.choice(["a", "b"], 250)})
    fitted = []

    def learner(table, target, **options):
        fitted.extend(table.frame.index)
        return rulegen.grow(table, target, **options)

    result = rulegen.cross_validate(noise, "y", learner=learner, algorithm="hunt")
    assert list(np.bincount(fitted)) == [4] * 250
    assert result.training_accuracy == 1
    assert result.accuracy == pytest.approx(0.5, abs=0.1)


def test_holdout_measures_the_short_rules_by_default():
    result = rulegen.holdout(loans(800), "repaid", share=0.3, ignore=["car"], max_rules=2)
    (trial,) = result.trials
    assert (trial.rows, trial.rules) == (240, 2)
    assert result.accuracy > result.baseline + 0.1
    assert "on 240 held-out rows" in str(result)


def test_the_growth_curve_shows_overfitting_and_agrees_with_shallower_trees():
    table, options = loans(2000, noise=0.15), {"algorithm": "cart", "exact": False}
    curve = rulegen.growth_curve(table, "repaid", **options)
    assert curve.training_error.is_monotonic_decreasing
    assert curve.training_error.iloc[-1] == 0
    assert 0 < curve.held_out_error.idxmin() < len(curve) / 2
    shallow = rulegen.holdout(
        table, "repaid", learner=rulegen.grow, prune="none", max_depth=4, **options
    )
    expected = [4, shallow.trials[0].rules, 1 - shallow.training_accuracy, 1 - shallow.accuracy]
    assert list(curve.iloc[4]) == pytest.approx(expected)


def test_impossible_splits_are_refused():
    with pytest.raises(rulegen.OptionError, match="folds must be a whole number from 2 to 10"):
        rulegen.cross_validate(loans(10), "repaid", folds=11)
    with pytest.raises(rulegen.OptionError, match="above 0 and below 1"):
        rulegen.holdout(loans(10), "repaid", share=25)
    with pytest.raises(rulegen.DataError, match="too few"):
        rulegen.holdout(loans(1), "repaid")
