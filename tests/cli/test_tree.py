import json
from pathlib import Path

import pytest
from click.testing import CliRunner

import rulegen
from rulegen.cli.main import rulegen as command

TEXTBOOK = Path(__file__).parents[1] / "textbook"
WEATHER = [TEXTBOOK / "weather.csv", "--target", "play"]
TAX = [TEXTBOOK / "tax.csv", "--target", "cheat"]


def run(*arguments):
    return CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)


def test_the_tree_is_printed_saved_and_drawn(tmp_path):
    result = run("tree", *WEATHER, "-o", tmp_path / "w.rules", "--dot", tmp_path / "w.dot")
    assert "outlook = 'overcast': 'yes' (4)" in result.stdout
    assert "|   windy = TRUE: 'no' (2)" in result.stdout
    assert "5 leaves, depth 2" in result.stdout
    assert rulegen.load(tmp_path / "w.rules").evaluate(WEATHER[0]).accuracy == 1
    assert (tmp_path / "w.dot").read_text() == run("tree", *WEATHER, "--dot", "-").stdout


def test_the_working_has_a_table_for_each_split():
    text = run("tree", *WEATHER, "--algorithm", "id3", "--working").stdout
    assert text.count("conditional entropy") == 3
    assert "At outlook = 'sunny'" in text
    assert "0.2467" in text


def test_json_holds_the_nodes_the_working_and_the_cuts():
    options = ["--algorithm", "cart", "--prune", "none", "--working", "--cuts", "taxable_income"]
    result = json.loads(run("tree", *TAX, *options, "--json").stdout)
    assert (result["leaves"], len(result["nodes"])) == (4, 7)
    assert [row["column"] for row in result["working"] if row["chosen"]][1] == "refund"
    assert min(result["cuts"], key=lambda row: row["gini"])["cut"] == 97.5


def test_options_reach_the_grower():
    options = ["--max-depth", 0, "--class-weight", "no=9", "--no-raising", "--ignore", "windy"]
    assert run("tree", *WEATHER, *options).stdout.startswith("'no' (14, 9 wrong)")


def test_validate_by_folds_by_holdout_and_as_a_curve():
    folds = json.loads(run("validate", *WEATHER, "--tree", "--folds", 7, "--json").stdout)
    assert [trial["rows"] for trial in folds["trials"]] == [2] * 7
    assert "on 7 held-out rows" in run("validate", *WEATHER, "--holdout", 0.5).stdout
    curve = run("validate", *WEATHER, "--curve", "--algorithm", "id3").stdout.splitlines()
    assert curve[-1].split()[2] == "0.0%"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["tree", *WEATHER, "--prune", "pesimistic"], "Did you mean 'pessimistic'"),
        (["tree", *WEATHER, "--cuts", "outlook"], "no order"),
        (["tree", *WEATHER, "--class-weight", "yes"], "CLASS=WEIGHT"),
        (["tree", *WEATHER, "--dot", "-", "--json"], "the graph alone"),
        (["validate", *WEATHER, "--folds", 3, "--curve"], "--folds cannot"),
        (["validate", *WEATHER, "--tree", "--max-rules", 3], "steer the short rules"),
    ],
)
def test_bad_input_gets_one_message(arguments, message):
    result = run(*arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
