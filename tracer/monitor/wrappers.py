"""The C wrappers, written from the table of calls."""

import re

from tracer.monitor.calls import CALLS, Call


def wrappers_source() -> str:
    plain = [_wrapper(call, call.name, "int", "int") for call in CALLS]
    # mpi4py calls the large variants wherever MPI has them. They are recorded under the plain name.
    large = [_wrapper(call, f"{call.name}_c", "MPI_Count", "MPI_Aint") for call in CALLS if "COUNT" in call.parameters]
    return "\n".join(["/* Generated from the table of calls. */", *plain, "#if MPI_VERSION >= 4", *large, "#endif\n"])


def _wrapper(call: Call, name: str, count: str, offset: str) -> str:
    parameters = call.parameters.replace("COUNT", count).replace("OFFSET", offset)
    arguments = re.findall(r"(\w+)(?:,|$)", parameters)
    real = f"P{name}({', '.join(arguments)})"
    body = [
        "rl_call call;",
        call.always,
        f"if (!rl_begin(&call, {call.code})) return {real};",
        "rl_on(&call, comm);" if "comm" in arguments else "",
        call.before,
        "rl_enter(&call);",
        f"int result = {real};",
        call.after and f"if (rl_took_place(result)) {{ {call.after} }}",
        call.cleanup,
        "return rl_end(&call, result);",
    ]
    return f"int {name}({parameters})\n{{\n" + "".join(f"    {line}\n" for line in body if line) + "}\n"
