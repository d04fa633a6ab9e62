"""Help, completion and the progress bar."""

import os
import pty
import re
import select
import shlex
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from rankloom.cli import app, manual
from rankloom.cli.completing import answer
from tests.rankloom.command import COMMAND
from tests.support import need
from tracer.runs import Manifest, RunFolder
from viz.views.catalogue import VIEWS
from viz.views.scaling.views import STUDY_VIEWS

PROGRAM = typer.main.get_command(app)


def commands(command=PROGRAM):
    yield command
    for inner in getattr(command, "commands", {}).values():
        yield from commands(inner)


def parse(words):
    """As far as the command would go before it does anything. Gives the words that name it."""
    command = PROGRAM
    while words and words[0] in getattr(command, "commands", ()):
        command, words = command.commands[words[0]], words[1:]
    command.make_context("rankloom", list(words))
    return command.path


@pytest.mark.parametrize("command", list(commands()), ids=lambda command: " ".join(command.path))
def test_every_command_has_examples_that_parse_and_help_that_fits_80_columns(command):
    context = typer.Context(command, info_name=" ".join(["rankloom", *command.path]), terminal_width=78)
    text, examples = command.get_help(context), manual.EXAMPLES.get(" ".join(command.path))
    assert examples, "add some to rankloom/cli/manual.py"
    for _, line in examples:
        assert f"\n  {line}\n" in text + "\n"
        path = parse(shlex.split(re.search(r"rankloom([^|)]*)", line)[1]))
        assert path[: len(command.path)] == command.path
    assert max(map(len, text.splitlines())) < 80 and not re.search(r"<list|\{[A-Z]+\.*\}\.|\w\.\.\.\n  \w+  ", text)
    assert all(each.help for each in command.params)


def test_the_manual_knows_every_command_and_view():
    assert sorted(name for group in manual.GROUPS.values() for name in group) == sorted(PROGRAM.commands)
    assert set(manual.EXAMPLES) == {" ".join(command.path) for command in commands()}
    assert list(manual.VIEWS.items()) == [(view.name, view.purpose) for view in VIEWS]
    assert list(manual.STUDY_VIEWS.items()) == [(view.name, view.purpose) for view in STUDY_VIEWS]
    assert "\nUnderstand:\n  summary " in CliRunner().invoke(app, ["--help"]).stdout


def test_no_help_loads_qt_or_numpy():
    script = f"""
import sys
from rankloom.cli import app, completing
for path in {[command.path for command in commands()]}:
    app([*path, "--help"], standalone_mode=False)
for line in ("new --from ", "plot --view ", "run --on "):
    completing.answer(app, "rankloom " + line)
sys.exit(" ".join({{"numpy", "PySide6", "pyarrow", "paramiko"}} & set(sys.modules)) or 0)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, encoding="utf-8")
    assert (done.returncode, done.stderr) == (0, "") and done.stdout.count("Usage:") == len(manual.EXAMPLES)


@pytest.fixture
def work(rankloom, ring, monkeypatch):
    (rankloom.folder / "hosts.toml").write_text('[hosts.campus]\naddress = "login.example.edu"\n')
    (rankloom.folder / "my notes.txt").touch()
    monkeypatch.setenv("RANKLOOM_HOSTS", str(rankloom.folder / "hosts.toml"))
    monkeypatch.chdir(rankloom.folder)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("rep", "words report"),
        ("hosts re", "words remove"),
        ("hosts remove c", "words campus"),
        ("hosts add c", "words"),
        ("new a --from ring-", "words ring-cures ring-deadlock"),
        ("plot run --view ti", "words timeline"),
        ("picture a --view r", "words ranks"),
        ("run a --on=c", "words --on=campus"),
        ("run --strict --la", "words --language"),
        ("run -n 4 'ring.loom.yaml' -p ", "words laps="),
        ("run missing.loom.yaml -p ", "words"),
        ("run a --set no", "words nodes="),
        ("run a -n ", "words"),
        ("run a -- --", "paths"),
        ("summary 'my n", "paths"),
        ("summary a ", "words"),
        ("predict a --machine sh", "paths shared-memory"),
        ("lab start ri", "paths ring"),
        ("jobs cancel ", "words"),
    ],
)
def test_what_is_offered(work, line, expected, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    assert " ".join(each.split("\t")[0] for each in answer(app, f"A=1 rankloom {line}").split("\n")) == expected


def on_screen(command, keys=b"", **environment):
    """All that the command writes to a terminal, at which these keys are typed once it has shown something."""
    ours, theirs = pty.openpty()
    streams, shown = dict.fromkeys(("stdin", "stdout", "stderr"), theirs), b""
    environment = os.environ | {"TERM": "vt100"} | environment
    with subprocess.Popen(["setsid", "-wc", *command], env=environment, **streams) as process:
        os.close(theirs)
        with suppress(OSError):  # once it has ended
            while select.select([ours], [], [], 90)[0]:
                shown += os.read(ours, 4096)
                if keys and b"ready>" in shown:
                    keys = keys[os.write(ours, keys) :]
        os.close(ours)
        process.kill()
    return shown.decode(errors="replace")


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_a_real_shell_completes(work, shell, tmp_path, capfd):
    need(shell, "setsid")
    app(["completion", shell], standalone_mode=False)
    (script := tmp_path / "script").write_text(capfd.readouterr().out)
    start = f"source {shlex.quote(str(script))}"
    (tmp_path / ".zshrc").write_text(f"{start}; bindkey -e; PS1='ready>'")
    (tmp_path / ".bashrc").write_text(f"{start}; PS1='ready>'")
    command = {
        "bash": ["bash", "--rcfile", tmp_path / ".bashrc"],
        "zsh": ["zsh", "-d"],
        "fish": ["fish", "-N", "-C", f"{start}; function fish_prompt; echo 'ready>'; end"],
    }[shell]
    # Ctrl+A goes to the line's start, so that the completed words are written down and not run.
    keys = b"rankloom run ring.loom.yaml --on=c\t-p l\t7 -o my\t\x01printf '%s|' >typed \rexit\r"
    path = f"{Path(COMMAND[0]).parent}:{os.environ['PATH']}"
    shown = on_screen(command, keys, PATH=path, HOME=str(tmp_path), ZDOTDIR=str(tmp_path))
    assert Path("typed").read_text() == "rankloom|run|ring.loom.yaml|--on=campus|-p|laps=7|-o|my notes.txt|", shown


def test_a_terminal_gets_a_bar_that_is_erased_and_a_pipe_gets_none(rankloom, monkeypatch, capfd):
    need("setsid")
    monkeypatch.chdir(rankloom.folder)
    RunFolder(Path("run")).write_manifest(Manifest(name="app", language="c", ranks=2, status="failed"))
    *frames, last = on_screen([*COMMAND, "report", "run", "-o", "a.html"]).split("\r\x1b[K")
    assert f"[{'.' * 24}]   0% Drawing the views" in frames and "Writing the report..." in frames
    assert last == "Wrote a.html\r\n"
    app(["report", "run", "-o", "a.html"], standalone_mode=False)
    assert capfd.readouterr() == ("", "Wrote a.html\n")
