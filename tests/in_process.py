"""Commands without a process of their own, for tests of what a command does once it runs."""

from subprocess import CompletedProcess

from click.testing import CliRunner

from forebay_cli.main import main


def command(*arguments):
    words = list(map(str, arguments))
    done = CliRunner().invoke(main, words, prog_name="forebay", catch_exceptions=False)
    return CompletedProcess(words, done.exit_code, done.stdout, done.stderr)
