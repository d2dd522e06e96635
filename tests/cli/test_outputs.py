import pytest
from click.testing import CliRunner

from rulegen.cli.main import rulegen


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.rules").write_text("INPUT x NUMBER DECIDE d IF x < 5 THEN 'a' ELSE 'b'")
    (tmp_path / "rows.csv").write_text("x\n1\n")


@pytest.mark.parametrize(
    "command", ["export a.rules --to sql", "simplify a.rules", "report a.rules"]
)
def test_a_dash_is_standard_output(command, tmp_path):
    plain, dashed = (CliRunner().invoke(rulegen, command + more) for more in ("", " -o -"))
    assert dashed.stdout == plain.stdout != ""
    assert not (tmp_path / "-").exists()


def test_csv_is_never_written_under_a_parquet_name(tmp_path):
    result = CliRunner().invoke(rulegen, "predict a.rules rows.csv -o out.parquet.gz")
    assert result.exit_code == 2
    assert not (tmp_path / "out.parquet.gz").exists()


@pytest.mark.parametrize("name", ["learn", "tree", "curve"])
def test_a_dash_is_not_taken_for_a_file_to_save(name):
    result = CliRunner().invoke(rulegen, f"{name} rows.csv -t x -o -")
    assert result.exit_code == 2
    assert "name a file" in result.stderr
