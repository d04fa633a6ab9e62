"""What the files or the folder that a user names amount to: which sources, built how."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from groundwork.errors import UserError
from groundwork.findings import Place
from remote.building.languages import language_of
from remote.building.projects import SeveralPrograms
from remote.job import Language, Recipe
from tracer.runs import RunFolder

MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
BUILD_FILES = (*MAKEFILES, "CMakeLists.txt")
HEADER_SUFFIXES = (".h", ".hh", ".hpp", ".hxx", ".inc", ".inl", ".tpp", ".fh")

_C_MAIN = rb"(?m)^(?:\xef\xbb\xbf)?[ \t]*(?:(?:int|void|auto)\s+)?main\s*\("
_MAINS = {"c": _C_MAIN, "cpp": _C_MAIN, "fortran": rb"(?im)^(?:\xef\xbb\xbf)?[ \t]*program[ \t]+\w"}
_KINDS = "Name sources in C, C++, Fortran or Python, or a folder with them."


@dataclass(frozen=True)
class Selected:
    name: str
    home: Path  # the folder in whose copy it is built and run
    recipe: Recipe
    language: Language
    sources: tuple[Path, ...]  # or the build file


def is_run(path: Path) -> bool:
    """A program's folder may have a run.json of its own."""
    run = RunFolder(path)
    if not os.path.isfile(run.manifest_file):  # noqa: PTH113
        return False
    return run.stdout.exists() or run.trace.is_dir() or not any(map(is_code, path.iterdir()))


def is_code(path: Path) -> bool:
    return bool(language_of(path.name)) or path.name in BUILD_FILES or path.suffix.lower() in HEADER_SUFFIXES


def is_own_code(path: Path) -> bool:
    """Whether this stands for sources, as against a drawing."""
    return path.is_dir() or is_code(path)


def select(paths: Sequence[Path], program: str | None, read: Callable[[Path], bytes]) -> Selected:
    """The paths are absolute."""
    for path in paths:
        if not path.exists():
            is_argument = path != paths[0] and not is_code(path)
            advice = "The program's arguments go after --." if is_argument else "Check its name and folder."
            raise UserError("There is no such file.", advice, Place(str(path)))
    if len(paths) == 1 and paths[0].is_dir():
        return _folder(paths[0], program, read)
    if len(paths) == 1 and paths[0].name in BUILD_FILES:
        return _by_build_file(paths[0])
    for path in paths:
        if path.is_dir() or path.name in BUILD_FILES:
            raise UserError("A folder or a build file must be named alone.", _KINDS, Place(str(path)))
        if not is_code(path):
            advice = f"{_KINDS} Input files come along by themselves, and the program's arguments go after --."
            raise UserError("This is not a source file.", advice, Place(str(path)))
    sources = [path for path in dict.fromkeys(paths) if language_of(path.name)]
    if not sources:
        raise UserError("A header is not a program.", _KINDS, Place(str(paths[0])))
    return _sources(sources, program, read, first_script=True)


def _by_build_file(file: Path) -> Selected:
    return Selected(file.parent.name, file.parent, "make" if file.name in MAKEFILES else "cmake", "any", (file,))


def _folder(folder: Path, program: str | None, read: Callable[[Path], bytes]) -> Selected:
    if is_run(folder):
        advice = "To repeat it, name the drawing in it, or its sources in source/."
        raise UserError("This folder is a run.", advice, Place(str(folder)))
    files = {path.name: path for path in sorted(folder.iterdir()) if path.is_file() and path.name[0] != "."}
    # Beside a CMakeCache.txt, the Makefile is CMake's work and full of this machine's paths.
    for name in BUILD_FILES[::-1] if "CMakeCache.txt" in files else BUILD_FILES:
        if name in files:
            return _by_build_file(files[name])
    if not (sources := [path for path in files.values() if language_of(path.name)]):
        advice = "Name the sources themselves, or the folder that holds them."
        raise UserError("This folder has no Makefile, CMakeLists.txt or source file.", advice, Place(str(folder)))
    return _sources(sources, program, read, first_script=False)


def _sources(paths: list[Path], program: str | None, read: Callable[[Path], bytes], first_script: bool) -> Selected:
    """One main program, with all sources that have none."""
    scripts = [path for path in paths if language_of(path.name) == "python"]
    compiled = [path for path in paths if path not in scripts]
    if first_script and scripts and compiled:
        advice = "Name either the script, or the sources to compile."
        raise UserError("Python cannot be linked with compiled sources.", advice, Place(str(scripts[0])))
    mains = [path for path in compiled if re.search(_MAINS[str(language_of(path.name))], read(path))]
    if len(scripts) > 1 or compiled:
        imports = b" ".join(re.findall(rb"(?m)^[ \t]*(?:from +\S+|import .*)", b"\n".join(map(read, scripts))))
        imported = set(re.findall(r"\w+", imports.decode(errors="replace")))
        scripts = [
            each for each in scripts if each.stem not in imported and (not compiled or b"mpi4py" in read(each))
        ] or scripts[: not compiled]
    choices = [*mains, *scripts] or compiled[:1]
    if program:
        choices, known = [path for path in choices if program in (path.name, path.stem)], choices
        if not choices:
            raise SeveralPrograms([path.name for path in known], program)
    if len(choices) > 1:
        raise SeveralPrograms([path.name for path in choices])
    main = choices[0]
    if main in scripts:
        return Selected(main.stem, main.parent, "apart", "python", (main,))
    sources = tuple(path for path in compiled if path == main or path not in mains)
    languages = {language_of(path.name) for path in sources}
    linked_as: Language = "fortran" if "fortran" in languages else "cpp" if "cpp" in languages else "c"
    return Selected(main.stem, main.parent, "apart", linked_as, sources)
