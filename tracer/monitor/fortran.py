"""The Fortran entries, written from the table of calls. c/fortran.c says how a Fortran call comes to be recorded."""

from tracer.monitor.calls import CALLS, Call

_LIFETIME = {"mpi_init": 0, "mpi_init_thread": 2, "mpi_finalize": 0}  # with their arguments ahead of ierror
_POINTER_FORMS = ("mpi_win_allocate", "mpi_win_allocate_shared")  # `use mpi` has these for TYPE(C_PTR) too
_HEAD = """/* Generated from the table of calls. */
#if defined(__linux__)
#include <stdint.h>
#include "fortran.h"
"""


def fortran_source() -> str:
    """It needs no mpi.h: an entry that an MPI does not have is never called."""
    entries = [_entry([f"{name}{end}"], count + 1) for name, count in _LIFETIME.items() for end in ("_", "_f08_")]
    return "".join([_HEAD, *entries, *(entry for call in CALLS for entry in _entries(call)), "#endif\n"])


def _entries(call: Call) -> list[str]:
    name = call.name.lower()
    # An MPI has one name of each list. Buffers come as descriptors under f08ts, and MPICH 4 says "large" for "c".
    kinds = ["f08", "f08ts"] if "void *" in call.parameters else ["f08"]
    forms = [[f"{name}_"], [f"{name}_{kind}_" for kind in kinds]]
    if call.has_large_variant:
        forms.append([each for kind in kinds for each in (f"{name}_c_{kind}_", f"{name}_{kind}_large_")])
    if name in _POINTER_FORMS:
        forms.append([f"{name}_cptr_"])
    # After C's arguments come ierror, which is a null pointer where it is left out, and the length of each string.
    count = len(call.arguments) + 1 + call.parameters.count("char *")
    handles = next((f"a{at}" for at, each in enumerate(call.arguments) if each in ("request", "requests")), "0")
    return [_entry(names, count, handles) for names in forms]


def _entry(names: list[str], count: int, handles: str = "0") -> str:
    arguments = [f"a{at}" for at in range(count)]
    parameters = ", ".join(f"void *{each}" for each in arguments)
    first, *others = names
    return (
        f"void {first}({parameters})\n{{\n"
        f'    static rl_fortran_entry entry = {{0, "{" ".join(names)} "}};\n'
        f"    ((__typeof__(&{first}))rl_enter_fortran(&entry, __builtin_return_address(0), {handles}))"
        f"({', '.join(arguments)});\n"
        "    rl_leave_fortran();\n}\n"
    ) + "".join(f'__typeof__({first}) {other} __attribute__((alias("{first}")));\n' for other in others)
