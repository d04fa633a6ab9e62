"""The function that a process becomes in C: its steps, and around them only the declarations that they need."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from codegen.expressions.tree import Symbol, Team
from codegen.expressions.types import Record
from codegen.meaning.c_code import CText
from codegen.meaning.program import Declare, Define, Routine, SetUp, SetUpGrid, SplitGroup
from codegen.targets.c.spelling import constant, type_name
from codegen.targets.c.statements import CStatements
from codegen.targets.context import Context
from codegen.targets.lines import Lines
from codegen.targets.naming import HELPER
from groundwork.findings import Place


@dataclass(frozen=True)
class _Local:
    name: str
    lines: Sequence[str]
    release: Sequence[str] = ()
    place: Place | None = None
    always: bool = False  # declared even if nothing names it


class _Usage:
    """Which names some code mentions, and which it reads."""

    def __init__(self) -> None:
        self.named: set[str] = set()
        self.read: set[str] = set()

    def add(self, text: str, declaring: str = "") -> None:
        code = CText(HELPER.sub("helper", text.replace("$SWAP(int,", "$SWAP(")))  # which looks like a declaration
        uses = [(index, name) for index, name in code.uses() if name != declaring]
        self.named.update(name for _, name in uses)
        hidden = code.declared()
        self.read.update(name for index, name in uses if name not in hidden and not _is_stored(code, index))


def _is_stored(code: CText, index: int) -> bool:
    while code.at(index + 1) == ".":
        index += 2
    return code.is_assigned(index) or (code.at(index + 1) == "[" and code.at(index - 1) == ".")


def write_function(context: Context, routine: Routine, out: Lines) -> list[Symbol]:
    """Returns the parameters that the function takes."""
    body = CStatements(context, routine)
    body.block(routine.body)
    usage = _Usage()
    usage.add(body.unhidden_text)
    kept: list[_Local] = []
    for local in reversed(list(_locals(body))):
        if local.always or local.name in usage.named:
            usage.add("\n".join(local.lines), local.name)
            usage.add("\n".join(local.release))
            kept.insert(0, local)
    parameters = [symbol for symbol in context.program.parameters if symbol.name in usage.named]
    names = [*(symbol.name for symbol in parameters), *(local.name for local in kept)]

    with out.at(Place(process=routine.team.name)):
        signature = [constant(symbol.element, symbol.name) for symbol in parameters]
        out.call(f"static void {context.function(routine)}", signature or ["void"] * (context.language == "c"))
        out.add("{")
        with out.indented():
            for local in kept:
                with out.at(local.place or out.place):
                    out.add(*local.lines)
            out.add(*(f"(void){name};" for name in names if name and name not in usage.read))
            out.gap()
            out.rows += body.lines.rows
            if releases := [line for local in reversed(kept) for line in local.release]:
                out.gap()
                out.add(*releases)
        out.add("}")
    out.gap()
    return parameters


def _locals(body: CStatements) -> Iterator[_Local]:
    context, team = body.context, body.routine.team
    yield _Local("rank", ["const int rank = $world_rank;"])
    yield _Local("size", ["const int size = $world_size;"])
    alone = context.is_one_process
    yield _Local("me", ["const int me = $world_rank" + (";" if alone else f" - {context.ranks(team)}.first;")])
    yield _Local("count", [f"const int count = {'$world_size' if alone else f'{context.ranks(team)}.count'};"])
    for hub, members in context.program.hubs.items():
        if team in members:
            yield from _place_in(body, hub)
    for place, made in body.routine.set_up:
        yield from _set_up(body, made, place)
    for name, line in body.communication.declarations.items():
        yield _Local(name, [line], body.communication.releases.get(name, ()))


def _place_in(body: CStatements, team: Team) -> Iterator[_Local]:
    for what, helper in (("me", "$rank_in"), ("count", "$size_of")):
        name = body.expressions.member(team, what)
        yield _Local(name, [f"const int {name} = {helper}({body.communication.communicator(team)});"])


def _set_up(body: CStatements, made: SetUp, place: Place) -> Iterator[_Local]:
    text, arrays, namer = body.expressions.text, body.expressions.arrays, body.namer
    match made:
        case Define(symbol, value):
            yield _Local(symbol.name, [f"{constant(symbol.element, symbol.name)} = {text(value)};"], (), place, True)
        case Declare(symbol) if not symbol.ndim:
            empty = "{}" if body.context.language == "cpp" else "{0}"
            line = f"{type_name(symbol.element)} {namer.of(symbol)} = "
            line += f"{empty if isinstance(symbol.element, Record) else 0};"
            yield _Local(namer.of(symbol), [line], (), place, symbol.role == "variable" and symbol not in body.private)
        case Declare(symbol):
            shape = None if symbol.shape is None else [text(size) for size in symbol.shape]
            yield from (_Local(name, [line], (), place) for name, line in arrays.sizes(symbol, shape))
            lines = [arrays.declaration(symbol, shape)]
            yield _Local(arrays.storage(symbol), lines, arrays.release(symbol), place, symbol.role == "variable")
        case SetUpGrid(dims, wraps):
            wanted, wrapping = namer.local("wanted_dims"), namer.local("wrapping")
            lines = [
                f"const long {wanted}[] = {{{', '.join(text(extent) if extent else '$AUTO' for extent in dims)}}};",
                f"const int {wrapping}[] = {{{', '.join(map(text, wraps))}}};",
                f"$set_up_grid({len(dims)}, {wanted}, {wrapping}, me, count);",
            ]
            yield _Local("", lines, (), place, True)
        case SplitGroup(group, colour):
            name, all_ranks = map(body.communication.communicator, (group, body.routine.team))
            lines = [f"MPI_Comm {name} = $split({all_ranks}, {text(colour)});"]
            yield _Local(name, lines, [f"MPI_Comm_free(&{name});"], place, True)
            yield from _place_in(body, group)
