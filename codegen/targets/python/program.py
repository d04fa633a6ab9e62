"""A whole program in Python: its records, its globals, a function for each code step and process, and main."""

import re
from collections.abc import Mapping, Sequence

from codegen.expressions.tree import Literal
from codegen.expressions.types import Record, Scalar
from codegen.meaning.program import Declare, Define, Program, Routine, SetUp, SetUpGrid, SplitGroup
from codegen.meaning.python_code import bound_names, parse_python
from codegen.targets.conditions import negated
from codegen.targets.context import Context, Style, preamble_of
from codegen.targets.lines import Line, Lines, verbatim
from codegen.targets.python.code_steps import note_helpers
from codegen.targets.python.expressions import PythonExpressions, dtype, string, zeros
from codegen.targets.python.statements import PythonStatements
from codegen.targets.skeleton import assemble
from codegen.targets.start import SEND_BUFFER_BYTES, Deal, start_up
from groundwork.findings import Place


def write_python(program: Program, stem: str, style: Style) -> list[Line]:
    key, preamble = preamble_of(program, "python")
    tree = parse_python(preamble)
    context = Context(program, style, bound_names(tree))
    functions = Lines()
    arguments = {routine: _write_function(context, routine, functions) for routine in program.routines}
    _write_main(context, arguments, functions)

    definitions = Lines()
    _write_globals(context, definitions)
    if preamble:
        note_helpers(context, tree)
        definitions.add_users(verbatim(preamble).split("\n"), key)
        definitions.gap(2)
    definitions.rows += functions.rows
    return assemble(context, "python", {"definitions": definitions}, stem=stem)


def _named_in(*parts: Lines) -> set[str]:
    code = (row.text for part in parts for row in part.rows if not row.text.lstrip().startswith("#"))
    # Of a string, only what stands in braces can be a name.
    bare = re.sub(r'"(?:\\.|[^"\\])*"', lambda text: " ".join(["", *re.findall("{.*?}", text[0]), ""]), "\n".join(code))
    return set(re.findall(r"(?<![\w.$])[A-Za-z_]\w*", bare))


def _write_function(context: Context, routine: Routine, out: Lines) -> list[str]:
    """Returns the parameters that the function takes."""
    body = PythonStatements(context, routine, out)
    body.block(routine.body)
    set_up, in_body = Lines(depth=1), _named_in(body.lines)
    for place, made in routine.set_up:
        temporary = made.variable if isinstance(made, Declare) and made.variable.role == "temporary" else None
        if temporary and context.namer.of(temporary) not in in_body:
            continue
        with set_up.at(place):
            set_up.add(_set_up(body, made))
    set_up.add(*(f"{name} = {value}" for name, value in body.communication.declarations.items()))
    named = in_body | _named_in(set_up)
    parameters = [symbol.name for symbol in context.program.parameters if symbol.name in named]
    layout = {"rank": "$world.rank", "size": "$world.size", "me": "$world.rank", "count": "$world.size"}
    if not context.is_one_process:
        layout |= {what: f"{context.ranks(routine.team)}.{what}" for what in ("me", "count")}

    with out.at(Place(process=routine.team.name)):
        out.call(f"def {context.function(routine)}", parameters, ":")
        with out.indented():
            out.add(*(f"{name} = {value}" for name, value in layout.items() if name in named))
            out.rows += set_up.rows
            out.gap()
            out.rows += body.lines.rows
            groups = (made.group.name for _, made in routine.set_up if isinstance(made, SplitGroup))
            releases = [*body.communication.releases.values(), *(f"{group}.comm.Free()" for group in groups)]
            if releases or not routine.body:
                out.gap()
                out.add(*releases or ["pass"])
    out.gap(2)
    return parameters


def _set_up(body: PythonStatements, made: SetUp) -> str:
    text = body.expressions.text
    match made:
        case Define(symbol, value):
            return f"{symbol.name} = {text(value)}"
        case Declare(symbol):
            if symbol.ndim:
                first = zeros([text(size) for size in symbol.shape or ()] or ["0"] * symbol.ndim, symbol.element)
            elif isinstance(symbol.element, Record):
                first = f"{zeros(['1'], symbol.element)}[0]"
            else:
                first = "0.0" if symbol.element.is_real else "0"
            return f"{body.namer.of(symbol)} = {first}"
        case SetUpGrid(dims, wraps):
            wanted = ", ".join(text(extent) if extent else "None" for extent in dims)
            return f"$set_up_grid([{wanted}], [{', '.join(map(text, wraps))}], me, count)"
        case SplitGroup(group, colour):
            return f"{group.name} = $Group({body.communication.communicator(body.routine.team)}, {text(colour)})"


def _write_globals(context: Context, out: Lines) -> None:
    for record in context.program.records:
        fields = (f'("{f.name}", {dtype(f.element)}{f", {f.shape}" if f.shape else ""})' for f in record.fields)
        with out.at(Place(key=f"types.{record.name}")):
            out.add(f"{record.name} = np.dtype([{', '.join(fields)}], align=True)")
            if record in context.record_types:
                out.add(f"{context.record_type(record)} = $struct_type({record.name})")
    if context.needs_ranks:
        teams = (routine.team for routine in context.program.routines)
        out.add(*(f'{context.ranks(team)} = $Ranks("{team.name}")' for team in teams))
    out.gap(2)


def _communicators(context: Context) -> dict[str, str]:
    """The globals that main makes, each with its value."""
    made = dict.fromkeys(context.lanes, "$world.Dup()")
    routines = context.program.routines
    if context.shares_process:
        tests = ", ".join(f"{context.ranks(routine.team)}.runs_here()" for routine in routines)
        made[str(context.communicator(routines[0].team))] = f"$world.Split([{tests}].index(True), $world.rank)"
    for hub, members in context.program.hubs.items():
        member = " or ".join(f"{context.ranks(team)}.runs_here()" for team in members)
        made[PythonExpressions(context, None).team(hub)] = f"$Group($world, int({member}))"
    return made


def _write_main(context: Context, arguments: Mapping[Routine, Sequence[str]], out: Lines) -> None:
    communicators, expressions = _communicators(context), PythonExpressions(context, None)
    rest = Lines(depth=1)
    for step in start_up(context):
        if isinstance(step, Deal):
            rest.add(f"{context.ranks(step.process)}.{step.what} = {expressions.text(step.value)}")
            continue
        with rest.at(step.place):
            rest.add(f"if {expressions.text(negated(step.holds))}:", f"    $refuse({string(step.text)})")
    rest.add(*(f"{name} = {value}" for name, value in communicators.items()))
    if context.buffers_sends:
        rest.add(f"MPI.Attach_buffer(np.empty({SEND_BUFFER_BYTES >> 20} << 20, np.uint8))")
    for index, (routine, names) in enumerate(arguments.items()):
        call = f"{context.function(routine)}({', '.join(names)})"
        if len(arguments) == 1:
            rest.add(call)
        else:
            rest.add(f"{'el' * bool(index)}if {context.ranks(routine.team)}.runs_here():", f"    {call}")
    if context.buffers_sends:
        rest.add("MPI.Detach_buffer()")

    out.add("def main():")
    with out.indented():
        if communicators:
            out.add(f"global {', '.join(communicators)}")
        if parameters := context.program.parameters:
            names = [symbol.name for symbol in parameters]
            defaults = [f"{s.name}={expressions.text(Literal(v, Scalar.DOUBLE))}" for s, v in parameters.items()]
            out.call(f"{', '.join(names) if len(names) > 1 else f'({names[0]},)'} = $read_parameters", defaults)
        if "size" in _named_in(rest):
            out.add("size = $world.size")
    out.rows += rest.rows
    out.gap(2)
