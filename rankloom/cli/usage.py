"""A command line that cannot be parsed: what is wrong with it, and one that would do."""

import re
from collections.abc import Sequence
from typing import Any

import typer

from groundwork.findings import Finding
from rankloom.cli import manual

# Typer has Click's class or its own copy, by its version, and exports neither.
UsageError: Any = typer.BadParameter.__base__

_NO_NUMBER = re.compile(r"Invalid value for (.*?): .*valid (integer|number|float).*")


def explain(error: Any, words: Sequence[str]) -> Finding:
    path = getattr(error.ctx and error.ctx.command, "path", ())
    message = error.format_message()
    if found := _NO_NUMBER.fullmatch(message):
        message = f"{found[1]} takes a {'whole ' * (found[2] == 'integer')}number."
    message += "" if message.endswith((".", "?", ")")) else "."
    command = " ".join(["rankloom", *path])
    lines = [_cure(path, message, words), f"'{command} --help' has the {'options' if path else 'commands'}."]
    advice = " ".join(filter(None, lines))
    if path:
        advice += f" For example:\n  {manual.EXAMPLES[' '.join(path)][0][1]}"
    return Finding("bad_usage", message, advice)


def _cure(path: Sequence[str], message: str, words: Sequence[str]) -> str:
    if "--ranks" in message and "-np" in words:
        return "Write -n where mpirun has -np."
    if tuple(path) == ("trace",) and message.startswith("Missing option"):
        return "Rankloom's options come before the program."
    if tuple(path) in (("run",), ("scale",)) and message.startswith("No such option") and "?" not in message:
        return "The compiler's options go into --flags, and the program's own after --."
    return ""
