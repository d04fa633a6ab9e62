"""Looking for deadlock without running."""

import json
from typing import Annotated

import typer

from groundwork.errors import UserError
from groundwork.files import read_text
from rankloom.cli.opening import expecting_drawing
from rankloom.cli.options import DrawingArgument, JsonOption, RanksOption, SettingsOption
from rankloom.cli.parameters import given_parameters
from rankloom.cli.streams import Exit, show, tell


def check(
    file: DrawingArgument,
    ranks: RanksOption,
    settings: SettingsOption = None,
    as_json: JsonOption = False,
    budget: Annotated[
        int | None, typer.Option("--budget", metavar="STEPS", min=1, help="Give up after this many steps.")
    ] = None,
) -> None:
    """Look for deadlock and other faults, without running."""
    from codegen.checker import DEFAULT_BUDGET
    from codegen.storage.files import MAX_BYTES, parse_drawing
    from ide.workflows.checking.verdicts import CheckRequest, check_drawing, invalid
    from rankloom.cli.terminal import Terminal

    parameters = given_parameters([], settings or [], [])
    with expecting_drawing(file):
        text = read_text(file, MAX_BYTES)
    try:
        with expecting_drawing(file):
            source = parse_drawing(text, str(file))
    except UserError as error:
        if as_json:
            show(json.dumps(invalid(ranks, error).as_json(), indent=2))
        raise
    request = CheckRequest(source.drawing, ranks, parameters, source, file.parent, budget or DEFAULT_BUDGET)
    terminal = Terminal()
    checked = terminal.attend(lambda: check_drawing(request, terminal.progress)).located_in(source)
    if as_json:
        show(json.dumps(checked.as_json(), indent=2))
    else:
        tell(checked.verdict.findings)
        show(f"{checked.headline}.")
    if checked.verdict.verdict in ("deadlock", "invalid"):
        raise typer.Exit(Exit.FAILED)
