from click.testing import CliRunner

from rulegen.cli.main import rulegen as command


def test_help_has_whole_summaries():
    listed = CliRunner().invoke(command, ["--help"]).stdout.partition("Commands:")[2]
    assert "..." not in listed
    assert "and measure them on held-out rows." in " ".join(listed.split())


def test_a_mistyped_command_gets_a_suggestion():
    outcome = CliRunner().invoke(command, ["lern"])
    assert (outcome.exit_code, "Did you mean 'learn'?" in outcome.stderr) == (2, True)
