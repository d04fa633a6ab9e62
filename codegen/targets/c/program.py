"""A whole program in C or C++: its records, its globals, a function for each process, and main."""

import math
from collections.abc import Mapping, Sequence

from codegen.expressions.tree import Symbol
from codegen.expressions.types import Record, Scalar
from codegen.meaning.c_code import CText
from codegen.meaning.program import Program, Routine
from codegen.targets.c.code_steps import note_helpers
from codegen.targets.c.communication import datatype_of
from codegen.targets.c.expressions import CExpressions
from codegen.targets.c.function import write_function
from codegen.targets.c.spelling import constant, string, type_name
from codegen.targets.context import Context, Style, preamble_of
from codegen.targets.lines import Line, Lines, verbatim
from codegen.targets.naming import HELPER
from codegen.targets.skeleton import assemble
from codegen.targets.start import SEND_BUFFER_BYTES, Deal, start_up
from groundwork.findings import Place


def write_c(program: Program, stem: str, style: Style) -> list[Line]:
    key, preamble = preamble_of(program, style.language)
    context = Context(program, style, CText(preamble).declared())
    functions = Lines()
    arguments = {routine: write_function(context, routine, functions) for routine in program.routines}
    main = _main(context, arguments)

    definitions = Lines()
    for record in program.records:
        with definitions.at(Place(key=f"types.{record.name}")):
            _write_record(context, record, definitions)
    _write_globals(context, definitions)
    if preamble:
        note_helpers(context, CText(preamble))
        definitions.add_users(verbatim(preamble).split("\n"), key)
        definitions.gap()
    definitions.rows += functions.rows
    return assemble(context, "c", {"definitions": definitions, "main": main}, stem=stem)


def _write_record(context: Context, record: Record, out: Lines) -> None:
    out.add(f"typedef struct {record.name} {{")
    with out.indented():
        for field in record.fields:
            out.add(f"{type_name(field.element)} {field.name}{''.join(f'[{size}]' for size in field.shape)};")
    out.add(f"}} {record.name};")
    out.gap()
    if record not in context.record_types:
        return
    lengths, offsets, types = map(context.namer.local, ("field_lengths", "field_offsets", "field_types"))
    out.add(f"static MPI_Datatype {context.record_type(record)};")
    out.gap()
    out.add(f"static MPI_Datatype {_maker(context, record)}(void)", "{")
    with out.indented():
        out.add(
            f"int {lengths}[] = {{{', '.join(str(math.prod(field.shape)) for field in record.fields)}}};",
            f"MPI_Aint {offsets}[] = {{{', '.join(f'offsetof({record}, {field.name})' for field in record.fields)}}};",
            f"MPI_Datatype {types}[] = {{{', '.join(datatype_of(context, f.element) for f in record.fields)}}};",
            f"return $struct_type({len(record.fields)}, {lengths}, {offsets}, {types}, sizeof({record}));",
        )
    out.add("}")
    out.gap()


def _maker(context: Context, record: Record) -> str:
    return context.namer.name((record, "maker"), f"make_{context.record_type(record)}")


def _write_globals(context: Context, out: Lines) -> None:
    if context.needs_ranks:
        teams = (routine.team for routine in context.program.routines)
        out.add(*(f'static $Ranks {context.ranks(team)} = {{"{team.name}", 0, 0}};' for team in teams))
    out.add(*(f"static MPI_Comm {name};" for name in _communicators(context)))
    out.gap()


def _communicators(context: Context) -> dict[str, str]:
    """Those that main makes, each with the call that makes it."""
    made = {lane: f"MPI_Comm_dup(MPI_COMM_WORLD, &{lane});" for lane in context.lanes}
    routines = context.program.routines
    if context.shares_process:
        name = str(context.communicator(routines[0].team))
        tests = (f"$runs_here({context.ranks(routine.team)}) ? {n} : " for n, routine in enumerate(routines[:-1]))
        made[name] = f"{name} = $split(MPI_COMM_WORLD, {''.join(tests)}{len(routines) - 1});"
    for hub, members in context.program.hubs.items():
        name, member = str(context.communicator(hub)), " || ".join(f"$runs_here({context.ranks(m)})" for m in members)
        made[name] = f"{name} = $split(MPI_COMM_WORLD, {member});"
    return made


def _main(context: Context, arguments: Mapping[Routine, Sequence[Symbol]]) -> Lines:
    communicators = _communicators(context)
    records = [record for record in context.program.records if record in context.record_types]
    rest = Lines(depth=1)
    _write_start_up(context, rest)
    rest.add(*communicators.values())
    rest.add(*(f"{context.record_type(record)} = {_maker(context, record)}();" for record in records))
    buffer, room = context.namer.local("send_buffer"), context.namer.local("send_room")
    if context.buffers_sends:
        rest.add(
            f"int {room} = {SEND_BUFFER_BYTES >> 20} << 20;",
            f'void *{buffer} = $allocate("buffered sends", {room}, 1, 1);',
            f"MPI_Buffer_attach({buffer}, {room});",
        )
    rest.gap()
    _write_calls(context, arguments, rest)
    rest.gap()
    if context.buffers_sends:
        rest.add(f"MPI_Buffer_detach(&{buffer}, &{room});", f"free({buffer});")
    rest.add(*(f"MPI_Type_free(&{context.record_type(record)});" for record in records))
    rest.add(*(f"MPI_Comm_free(&{name});" for name in communicators))

    main = Lines(depth=1)
    main.rows.append(Line(""))
    named = CText(HELPER.sub("helper", rest.text)).names()
    _write_parameters(context, named, main)
    if "size" in named:
        main.add("const int size = $world_size;")
    main.rows += rest.rows
    return main


def _write_parameters(context: Context, named: set[str], out: Lines) -> None:
    if not (parameters := context.program.parameters):
        return
    names, values = context.namer.local("names"), context.namer.local("values")
    out.add(
        f"const char *{names}[] = {{{', '.join(string(symbol.name) for symbol in parameters)}}};",
        f"const char *{values}[] = {{{', '.join(string(str(default)) for default in parameters.values())}}};",
        f"$read_arguments(argc, argv, {len(parameters)}, {names}, {values});",
    )
    for index, symbol in enumerate(parameters):
        text = f"{values}[{index}]"
        value = text if symbol.element is Scalar.STRING else f"${symbol.element}_argument({text})"
        if symbol.name in named:
            with out.at(Place(key=f"parameters.{symbol.name}")):
                out.add(f"{constant(symbol.element, symbol.name)} = {value};")
    out.gap()


def _write_start_up(context: Context, out: Lines) -> None:
    expressions = CExpressions(context, None)
    for step in start_up(context):
        if isinstance(step, Deal):
            out.add(f"{context.ranks(step.process)}.{step.what} = {expressions.narrow(step.value)};")
            continue
        with out.at(step.place):
            out.add(f"if ({expressions.negation(step.holds)})")
            with out.indented():
                out.add(f'$refuse({string(step.text)}, "");')


def _write_calls(context: Context, arguments: Mapping[Routine, Sequence[Symbol]], out: Lines) -> None:
    for index, (routine, symbols) in enumerate(arguments.items()):
        call = f"{context.function(routine)}({', '.join(symbol.name for symbol in symbols)});"
        if len(arguments) == 1:
            out.add(call)
            return
        test = f"if ($runs_here({context.ranks(routine.team)}))"
        out.add(test if index == 0 else "else" if index == len(arguments) - 1 else f"else {test}")
        with out.indented():
            out.add(call)
