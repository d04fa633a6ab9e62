"""Arguments and options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from groundwork.errors import UserError

if TYPE_CHECKING:
    from codegen.model.drawing import Language


class LanguageChoice(StrEnum):
    C = "c"
    CPP = "cpp"
    PYTHON = "python"


DrawingArgument = Annotated[Path, typer.Argument(metavar="FILE", help="A drawing, NAME.loom.yaml.")]
TraceArgument = Annotated[
    Path, typer.Argument(metavar="TRACE", help="A run folder, or another tool's trace or its folder.")
]
RanksOption = Annotated[int, typer.Option("-n", "--ranks", metavar="N", help="The number of ranks.")]
SettingsOption = Annotated[
    list[str] | None, typer.Option("-p", "--parameter", metavar="NAME=VALUE", help="Set a parameter.")
]
PictureOption = Annotated[Path, typer.Option("-o", "--output", metavar="FILE", help="The picture, .png or .svg.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")]
HostOption = Annotated[str, typer.Option("--on", metavar="HOST", help="A host from the hosts file.")]
ChangesOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Change a job setting of the host, such as nodes=2 or time=30m."),
]
ThreadsOption = Annotated[
    int | None,
    typer.Option(
        "--threads", metavar="T", help="Threads of each rank. By default the cores are shared among the ranks."
    ),
]
LanguageOption = Annotated[
    LanguageChoice | None, typer.Option("--language", case_sensitive=False, help="The drawing's own by default.")
]


def chosen_language(choice: LanguageChoice | None) -> "Language | None":
    return choice.value if choice else None


def given_changes(words: list[str] | None, threads: int | None = None) -> dict[str, str]:
    """Each `extra` is one more line."""
    changes: dict[str, str] = {}
    for word in words or []:
        name, equals, value = word.partition("=")
        if not equals:
            raise UserError(f"'--set {word}' has no value.", "Write NAME=VALUE, as in nodes=2.")
        changes[name] = f"{changes[name]}\n{value}" if name == "extra" and name in changes else value
    return changes if threads is None else changes | {"threads": str(threads)}
