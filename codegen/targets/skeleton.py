"""Puts a program together from its template, the lines written for it, and only the helpers that those use."""

import re
from collections.abc import Iterable, Mapping
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from codegen.targets.context import Context
from codegen.targets.lines import Line, Lines, restored
from codegen.targets.naming import HELPER

_SLOT = "@@ "  # starts a line of a template that names a part, or in a file of helpers the next helper
_MODULES = ("copy", "functools", "math", "sys", "traceback")  # that helpers in Python use

_templates = Environment(
    loader=PackageLoader("codegen.targets"), undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)


def render(template: str, **values: object) -> str:
    return _templates.get_template(f"{template}.j2").render(values)


def assemble(context: Context, family: str, parts: Mapping[str, Lines], **values: object) -> list[Line]:
    skeleton = render(family, context=context, cpp=context.language == "cpp", **values)
    used = context.helpers.union(*(HELPER.findall(text) for text in (skeleton, *(p.text for p in parts.values()))))
    gap = "\n\n\n" if family == "python" else "\n\n"
    helpers = gap.join(_needed(_helpers(family, context.language == "cpp"), used))
    slots = {name: part.rows for name, part in parts.items()}
    slots["helpers"] = [Line(text) for text in helpers.split("\n")]
    slots["imports"] = [
        Line(f"import {module}" + ("" if (name := context.namer.name(module, module)) == module else f" as {name}"))
        for module in _MODULES
        if module in used or f"${module}." in helpers
    ]
    rows: list[Line] = []
    for text in skeleton.split("\n"):
        rows += slots[text.removeprefix(_SLOT)] if text.startswith(_SLOT) else [Line(text)]
    return [Line(restored(context.namer.with_helpers_named(text)), place) for text, place in rows]


@cache
def _helpers(family: str, cpp: bool) -> list[tuple[set[str], str]]:
    """The names that each defines, and its text. Each comes after those that it uses."""
    pieces = re.split(f"^{_SLOT}(.*)\n", render(f"{family}_helpers", cpp=cpp), flags=re.MULTILINE)
    return [(set(names.split()), text.strip()) for names, text in zip(pieces[1::2], pieces[2::2], strict=True)]


def _needed(helpers: list[tuple[set[str], str]], used: Iterable[str]) -> list[str]:
    wanted, texts = set(used), []
    for names, text in reversed(helpers):
        if names & wanted:
            wanted.update(HELPER.findall(text))
            texts.append(text)
    return texts[::-1]
