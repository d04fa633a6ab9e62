"""Completion. A shell's script sends the line up to the cursor, and gets the words that may stand there.

The answer's first line says whether file names may too, which the shell lists and quotes itself.
"""

import re
import shlex
from collections.abc import Mapping
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from groundwork.errors import UserError
from rankloom.cli.helping import summary_of
from rankloom.cli.offers import Offers, offers_for, takes_paths
from rankloom.cli.streams import show

REQUEST = "--complete"
_PLAIN = re.compile(r"[\w.@+=,:/-]+")  # names come from users' files, and must not need quoting


class Shell(StrEnum):
    BASH = "bash"
    ZSH = "zsh"
    FISH = "fish"


def completion(shell: Annotated[Shell, typer.Argument(metavar="SHELL", help="bash, zsh or fish.")]) -> None:
    """Print the script with which a shell completes commands, options, examples, views, hosts and paths."""
    show((Path(__file__).with_name("shells") / f"rankloom.{shell.value}").read_text("utf-8").rstrip())


def answer(app: typer.Typer, line: str, replaced: str | None = None) -> str:
    """`replaced` is the end of the last word, for bash, which takes = and : for the start of a new one."""
    *before, current = _words(line)
    offers, paths = _offers(typer.main.get_command(app), before, current)
    kept = 0 if replaced is None or not current.endswith(replaced) else len(current) - len(replaced)
    fitting = (word for word in offers if word.startswith(current) and _PLAIN.fullmatch(word))
    return "\n".join(["paths" if paths else "words", *(f"{word[kept:]}\t{offers[word]}" for word in fitting)])


def _words(line: str) -> list[str]:
    """Those after the program's name. The last is the one being typed, and may be empty or in an open quote."""
    for closing in ("", "'", '"'):
        with suppress(ValueError):
            words = shlex.split(f"{line}\0{closing}")
            program = next((at for at, word in enumerate(words) if not re.match(r"\w+=", word)), 0)
            return [word.removesuffix("\0") for word in words[program + 1 :]] or [""]
    return [""]


def _offers(command: Any, before: list[str], current: str) -> tuple[Offers, bool]:
    given: list[str] = []  # the arguments so far
    awaiting = None  # the option whose value comes next
    for word in before:
        if awaiting:
            awaiting = None
        elif word == "--":
            return {}, True
        elif word.startswith("-"):
            awaiting = _with_values(command).get(word)
        elif word in getattr(command, "commands", ()):
            command = command.commands[word]
        else:
            given.append(word)
    name, equals, _ = current.partition("=")
    if awaiting:
        return _values(command, awaiting, given)
    if equals and (option := _with_values(command).get(name)):
        offers, paths = _values(command, option, given)
        return {f"{name}={word}": words for word, words in offers.items()}, paths
    if current.startswith("-"):
        options = {name: each.help or "" for each in _of_kind(command, "option") for name in each.opts}
        return options | {"--help": "Show the options and examples."}, False
    if hasattr(command, "commands"):
        return {name: summary_of(command, name) for name in command.commands}, False
    for place, argument in enumerate(_of_kind(command, "argument")):
        if place == len(given) or argument.nargs != 1:
            return _values(command, argument, given)
    return {}, False


def _values(command: Any, parameter: Any, given: list[str]) -> tuple[Offers, bool]:
    if choices := [item.value for item in parameter.shell_complete(None, "") if item.type == "plain"]:
        return dict.fromkeys(choices, ""), False
    offers: Offers = {}
    with suppress(UserError, OSError):  # a damaged file is told of by the command itself
        offers = offers_for(command.path, parameter, [Path(word) for word in given])
    return {word: " ".join(filter(str.isprintable, words.split())) for word, words in offers.items()}, takes_paths(
        parameter
    )


def _of_kind(command: Any, kind: str) -> list[Any]:
    return [each for each in command.params if each.param_type_name == kind and not each.hidden]


def _with_values(command: Any) -> Mapping[str, Any]:
    return {name: each for each in _of_kind(command, "option") if not each.is_flag for name in each.opts}
