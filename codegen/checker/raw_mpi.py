"""Finds MPI calls in the user's own code, which the checker cannot follow."""

import re
from collections.abc import Iterator, Mapping

from codegen.meaning.c_code import CText
from codegen.meaning.program import Code, Marked, Program, statements_in
from groundwork.findings import Place

_HARMLESS = {"Wtime", "Wtick", "Comm_rank", "Comm_size", "Get_processor_name", "Abort"}
_IN_C = re.compile(r"P?MPI_([A-Z][a-z]\w*)")
_IN_PYTHON = re.compile(r"\bmpi4py\b|\bMPI\b(?!\.(?:Wtime|Wtick|Get_processor_name)\b)")


def raw_mpi_in(program: Program, other_sources: Mapping[str, str]) -> Iterator[Place]:
    for routine in program.routines:
        for step in statements_in(routine.body):
            if isinstance(step, Marked):
                texts = [text for code in step.body if isinstance(code, Code) for text in code.texts.items()]
                if any(_calls_mpi(key == "python", text) for key, text in texts):
                    yield step.place
    for key, text in program.drawing.preamble.items():
        if _calls_mpi(key == "python", text):
            yield Place(key=f"preamble.{key}")
    for name, text in other_sources.items():
        if _calls_mpi(name.endswith(".py"), text):
            yield Place(file=name)


def _calls_mpi(is_python: bool, text: str) -> bool:
    if is_python:
        return bool(_IN_PYTHON.search(re.sub(r"(?m)^\s*#.*", "", text)))
    return any((found := _IN_C.fullmatch(name)) and found[1] not in _HARMLESS for name in CText(text).names())
