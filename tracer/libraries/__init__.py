"""The libraries that programs link with, as source files: BSPlib over MPI, and the recorder for tasks."""

from binascii import crc_hqx
from importlib.resources import files

from tracer.trace import State

TASKS_SUFFIX = ".rltasks"

_BSP_STATES = {
    State.COLLECTIVE: "begin sync end abort",
    State.ONE_SIDED: "push_reg pop_reg put hpput get hpget",
    State.SEND: "send",
}
# Those that are recorded, by the code that stands for each in raw records.
BSP_CALLS = {
    crc_hqx(f"bsp_{name}".encode(), 0): (f"bsp_{name}", state)
    for state, names in _BSP_STATES.items()
    for name in names.split()
}
_BSP_HEAD = """/* Rankloom's BSPlib. Compile it with mpicc, as C99 or later. */
#ifndef _POSIX_C_SOURCE
#define _POSIX_C_SOURCE 200809L
#endif
"""


def _read(*parts: str) -> bytes:
    return files("tracer").joinpath("/".join(parts)).read_bytes()


def bsp_sources() -> dict[str, bytes]:
    """Its parts are joined into one file, which is easier to carry."""
    codes = "".join(f"#define CODE_{name} {code}\n" for code, (name, _) in BSP_CALLS.items())
    parts = [
        (_BSP_HEAD + codes).encode(),
        _read("monitor/c/bsp_recorder.h"),
        *(_read(f"libraries/bsp/{part}.c") for part in ("state", "registers", "requests", "sync", "lifetime")),
    ]
    return {"bsp.h": _read("libraries/bsp/bsp.h"), "bsp.c": b"\n".join(parts)}


def tasks_sources() -> dict[str, bytes]:
    own = ("rankloom_tasks.h", "rankloom_tasks.c", "rankloom_port_posix.c")
    return {name: _read("libraries/tasks", name) for name in own} | {"rankloom_core.h": _read("monitor/c/core.h")}
