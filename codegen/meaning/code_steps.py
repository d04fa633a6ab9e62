"""Code steps: what they see, what they change, and whether they have the chosen language."""

import re
from contextlib import suppress

from codegen.expressions import build
from codegen.expressions.tree import Symbol, Team
from codegen.expressions.types import Record
from codegen.meaning.c_code import CText, check_c_step
from codegen.meaning.names import LAYOUT_NAMES
from codegen.meaning.program import Code, Statement
from codegen.meaning.python_code import check_python_step, parse_python, python_names
from codegen.meaning.report import in_field
from codegen.meaning.site import Site, writable
from codegen.model.drawing import LANGUAGE_NAMES, LANGUAGES, Language, code_key, listed_names
from codegen.model.labels import label
from groundwork.errors import UserError
from groundwork.findings import Place

_HARMLESS = {"Wtime", "Wtick", "Comm_rank", "Comm_size", "Get_processor_name", "Abort"}
_IN_C = re.compile(r"P?MPI_([A-Z][a-z]\w*)")
_IN_PYTHON = re.compile(r"\bmpi4py\b|\bMPI\b(?!\.(?:Wtime|Wtick|Get_processor_name)\b)")


def calls_mpi(is_python: bool, text: str) -> bool:
    if is_python:
        return bool(_IN_PYTHON.search(re.sub(r"(?m)^\s*#.*", "", text)))
    return any((found := _IN_C.fullmatch(name)) and found[1] not in _HARMLESS for name in CText(text).names())


def names_in_code(key: str, text: str) -> set[str]:
    if key != "python":
        return CText(text).names()
    with suppress(UserError):  # reported only where Python is the chosen language
        return python_names(parse_python(text))
    return set()


def plain_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", " ").rstrip()


def lower_code(site: Site, language: Language | None) -> list[Statement]:
    texts: dict[str, str] = {key: plain_lines(site.step.fields[key]) for key in LANGUAGES if site.text(key)}
    named = set().union(*(names_in_code(key, text) for key, text in texts.items()))
    visible: dict[str, Symbol | Team] = {name: Team("process", name) for name in site.scope.counts if name in named}
    visible |= {name: site.scope.home.group(name) for name in site.scope.home.process.groups if name in named}
    symbols = {
        name: found
        for name in site.scope.known_names()
        if name in named and isinstance(found := site.scope.find(name), Symbol)
    }
    if language:
        _check_text(texts, language, symbols)
    with in_field("changes"):
        listed = [writable(site.scope.data(name)).symbol for name in listed_names(site.text("changes"))]
    changes = listed if site.text("changes") else [symbol for symbol in symbols.values() if symbol.writable]
    with in_field("cost"):
        cost = build.as_real(site.scope.value(site.text("cost"))) if site.text("cost") else None
    return [Code(label(site.step), texts, {**visible, **symbols}, tuple(changes), cost, bool(site.text("changes")))]


def _check_text(texts: dict[str, str], language: Language, symbols: dict[str, Symbol]) -> None:
    if not (key := code_key(texts, language)):
        advice = f"Write it in {LANGUAGE_NAMES[language]}" + (", or choose another language." if texts else ".")
        raise UserError(
            f"This step has no {LANGUAGE_NAMES[language]} code.", advice, Place(key=language), kind="missing_code"
        )
    read_only = {name for name, symbol in symbols.items() if not symbol.writable}
    with in_field(key):
        if language == "python":
            arrays = {name for name, symbol in symbols.items() if symbol.ndim or isinstance(symbol.element, Record)}
            check_python_step(texts[key], {*read_only, *LAYOUT_NAMES}, arrays)
        else:
            check_c_step(texts[key], read_only)
