"""The C wrappers, written from the table of calls."""

from tracer.monitor.calls import CALLS, Call
from tracer.trace import EventClass

_COMMUNICATORS = {
    "comm": "rl_on(&call, comm);",
    "win": "call.on = rl_look_up(&rl_windows, (uintptr_t)win);",
    "file": "call.on = rl_look_up(&rl_files, (uintptr_t)file);",
}
# Inlining all that they call saves a third of the instructions, and is too slow to compile for every wrapper.
_BUSIEST = ("MPI_Send", "MPI_Recv", "MPI_Isend", "MPI_Irecv", "MPI_Wait", "MPI_Waitall")


def classes_source() -> str:
    listed = [f"RL_CLASS_{each.name} = {each.bit}" for each in EventClass]
    return f"enum {{ {', '.join(listed)}, RL_CLASS_ALWAYS = {1 << len(EventClass)} }};\n"


def wrappers_source() -> str:
    plain = [_wrapper(call, call.name, "int", "int") for call in CALLS if call.since < 4]
    newer = [_wrapper(call, call.name, "int", "int") for call in CALLS if call.since == 4]
    # mpi4py calls the large variants wherever MPI has them. They are recorded under the plain name.
    large = [call for call in CALLS if call.has_large_variant]
    newer += [_wrapper(call, f"{call.name}_c", "MPI_Count", "MPI_Aint") for call in large]
    return "\n".join(["/* Generated from the table of calls. */", *plain, "#if MPI_VERSION >= 4", *newer, "#endif\n"])


def _wrapper(call: Call, name: str, count: str, offset: str) -> str:
    parameters = call.parameters.replace("COUNT", count).replace("OFFSET", offset)
    real = f"P{name}({', '.join(call.arguments)})"
    body = [call.always, *(_recording(call, real, _steered(call, name)) if call.is_recorded else [f"return {real};"])]
    attribute = "__attribute__((flatten)) " if name in _BUSIEST else ""
    return f"{attribute}int {name}({parameters})\n{{\n" + "".join(f"    {line}\n" for line in body if line) + "}\n"


def _replayed(call: Call, takes: bool) -> str:
    return f"rl_replayed(&call, source, {'recvtag' if 'recvtag' in call.arguments else 'tag'}, {takes:d})"


def _steered(call: Call, name: str) -> str:
    """The real call, as a strict or replayed run changes it."""
    is_replayed = "source" in call.arguments and not call.name.endswith("_init")
    arguments = [
        _replayed(call, not call.found) if is_replayed and each == "source" else each for each in call.arguments
    ]
    function = f"(rl_strict ? P{name.replace(call.name, call.strict)} : P{name})" if call.strict else f"P{name}"
    return f"{function}({', '.join(arguments)})"


def _recording(call: Call, real: str, steered: str) -> list[str]:
    event_class = f"RL_CLASS_{call.event_class.name if call.event_class else 'ALWAYS'}"
    later = "RL_LATER" if call.is_later else "0"
    if call.found:
        sought = "1, source, tag" if "source" in call.arguments else "0, 0, 0"
        take = f"{_replayed(call, True)};" if "source" in call.arguments else ""
        middle = [
            "rl_begin_poll(&call);",
            f"int result = {steered};",
            "if (!rl_took_place(result)) rl_enter(&call);",
            f"else if ({call.found}) {{ {take}{call.after} rl_enter(&call); }}",
            f"else rl_poll_failed(&call, {sought});",
        ]
    else:
        middle = [
            "rl_enter(&call);",
            f"int result = {steered};",
            call.after and f"if (rl_took_place(result)) {{ {call.after} }}",
        ]
    return [
        "rl_call call;",
        f"if (!rl_begin(&call, {call.code}, {event_class}, {later}, RL_CALLER)) return {real};",
        *(line for argument, line in _COMMUNICATORS.items() if argument in call.arguments),
        call.before,
        *middle,
        call.cleanup,
        "return rl_end(&call, result);",
    ]
