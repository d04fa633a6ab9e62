"""Finds MPI calls in the user's own code, which the checker cannot follow."""

from collections.abc import Iterator, Mapping

from codegen.meaning.code_steps import calls_mpi
from codegen.meaning.program import Code, Marked, Program, statements_in
from groundwork.findings import Place


def raw_mpi_in(program: Program, other_sources: Mapping[str, str]) -> Iterator[Place]:
    for routine in program.routines:
        for step in statements_in(routine.body):
            if isinstance(step, Marked):
                texts = [text for code in step.body if isinstance(code, Code) for text in code.texts.items()]
                if any(calls_mpi(key == "python", text) for key, text in texts):
                    yield step.place
    for key, text in program.drawing.preamble.items():
        if calls_mpi(key == "python", text):
            yield Place(key=f"preamble.{key}")
    for name, text in other_sources.items():
        if calls_mpi(name.endswith(".py"), text):
            yield Place(file=name)
