"""The sources of a drawing's program."""

import re
import shlex
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from codegen.meaning.analysis import analyse, compiler_flags
from codegen.meaning.names import identifier_from
from codegen.meaning.program import Program
from codegen.model.drawing import Drawing, Language
from codegen.storage.attachments import attachment_path
from codegen.targets.c.program import write_c
from codegen.targets.context import Style, has_threads
from codegen.targets.python.program import write_python
from codegen.targets.skeleton import render
from groundwork.findings import Place
from tracer.monitor import api_sources

_SUFFIX = {"c": ".c", "cpp": ".cpp", "python": ".py"}
_COMPILED = {"c": (".c",), "cpp": (".c", ".cpp", ".cc", ".cxx"), "python": ()}
_THREAD_FLAGS = {"c": ("-fopenmp",), "cpp": ("-pthread", "-ltbb")}
# A script of such a name would be imported in place of the module, and an executable would be a target of make.
_UNFIT_STEMS = {*sys.stdlib_module_names, "numpy", "mpi4py", "rankloom", "rankloom_trace", "run", "clean", "makefile"}


@dataclass(frozen=True)
class Generated:
    program: Program
    main: str
    files: Mapping[str, str]  # by name; without those that the drawing lists
    sources: tuple[str, ...]  # the files to compile, or the script to run
    flags: tuple[str, ...]
    origins: Mapping[int, Place]  # for lines of the main file, counted from 1

    @property
    def text(self) -> str:
        return self.files[self.main]


def generate(drawing: Drawing, language: Language, plain: bool = False, strict: bool = False) -> Generated:
    """A plain program has no marks for the trace, and a strict one tests what `set` stores. Raises FindingsError."""
    program = analyse(drawing, language).checked()
    attached = [PurePosixPath(attachment_path(name)) for name in program.drawing.files]
    stem = identifier_from(program.drawing.name, "program")
    tops = (PurePosixPath(path.parts[0].lower()) for path in attached)
    unfit = _UNFIT_STEMS.union(top.stem for top in tops if top.suffix in ("", ".o", ".py", *_COMPILED["cpp"]))
    while stem.lower() in unfit:
        stem += "_mpi"
    main = stem + _SUFFIX[language]
    style = Style(language, plain, strict)
    rows = write_python(program, stem, style) if language == "python" else write_c(program, stem, style)
    sources = (main, *(str(path) for path in attached if path.suffix in _COMPILED[language]))
    flags = () if language == "python" else compiler_flags(program.drawing)
    threaded = language in _THREAD_FLAGS and has_threads(program)
    flags += _THREAD_FLAGS[language] if threaded else ()
    makefile = _makefile(language, stem, sources, flags, threaded)
    files = {main: "".join(f"{row.text}\n" for row in rows), "Makefile": makefile}
    if not plain:
        files |= {name: content.decode() for name, content in api_sources(language).items()}
    origins = {number: row.place for number, row in enumerate(rows, start=1) if row.place}
    return Generated(program, main, files, sources, flags, origins)


def _makefile(language: Language, stem: str, sources: tuple[str, ...], flags: tuple[str, ...], threaded: bool) -> str:
    words = [*(f"./{name}" if name.startswith(("-", "@")) else name for name in sources), "-lm", *flags]
    text = render(
        "Makefile",
        language=language,
        stem=stem,
        threaded=threaded,
        prerequisites=[name for name in sources if re.fullmatch(r"\w[\w./-]*", name)],  # make cannot name the rest
        words=shlex.join(words).replace("$", "$$"),
    )
    return text.rstrip() + "\n"
