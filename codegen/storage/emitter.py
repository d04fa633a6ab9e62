"""An outline as fresh lines of YAML, in block style."""

import re
from collections.abc import Callable

from codegen.storage.outline import NOTHING, Code, Entries, Items, Value, Verbatim

INDENT = 2

_UNSAFE_PLAIN = re.compile(r"""^$|^[\s?:,\[\]{}#&*!|>'"%@`]|^-(\s|$|--)|^\.\.\.|[\s:]$|:\s|\s#|^(~|null|Null|NULL)$""")
_UNSAFE_INLINE = re.compile(r"[,\[\]{}:?]")


def entry_lines(key: str, value: Value, column: int, code_indent: int = INDENT) -> list[str]:
    head = f"{' ' * column}{scalar(key)}:"
    if isinstance(value, Code) and all(line.replace("\t", " ").isprintable() for line in value.text.split("\n")):
        bar = f"|{code_indent}" if value.text[0].isspace() else "|"
        margin = " " * (column + code_indent)
        return [f"{head} {bar}", *(line and margin + line for line in value.text.split("\n"))]
    if isinstance(value, Items) and value.items and not value.inline:
        return [head, *(line for item in value.items for line in item_lines(item, column + INDENT))]
    if isinstance(value, Entries) and value.entries and not value.inline:
        return [head, *map_lines(value, column + INDENT)]
    return [f"{head} {_inline(value)}".rstrip()]


def map_lines(value: Entries, column: int) -> list[str]:
    return [line for key, child in value.entries for line in entry_lines(key, child, column)]


def item_lines(value: Value, column: int, write_map: Callable[[Entries, int], list[str]] = map_lines) -> list[str]:
    if not isinstance(value, Entries):
        return [f"{' ' * column}- {_inline(value)}"]
    if len(value.entries) == 1 and value.entries[0][1] == NOTHING:
        return [f"{' ' * column}- {value.entries[0][0]}"]
    first, *rest = write_map(value, column + INDENT)
    return [f"{' ' * column}- {first.lstrip()}", *rest]


def scalar(text: str, in_brackets: bool = False) -> str:
    if text.isprintable() and not _UNSAFE_PLAIN.search(text) and not (in_brackets and _UNSAFE_INLINE.search(text)):
        return text
    escaped = (c if c.isprintable() and c not in '"\\' else _escape(c) for c in text)
    return f'"{"".join(escaped)}"'


def _escape(character: str) -> str:
    return '\\"' if character == '"' else character.encode("unicode_escape").decode()


def _inline(value: Value, in_brackets: bool = False) -> str:
    match value:
        case Verbatim(text):
            return text
        case Code(text) | str(text):
            return scalar(text, in_brackets)
        case Items(items):
            return f"[{', '.join(_inline(item, True) for item in items)}]"
        case Entries(entries):
            return f"{{{', '.join(f'{scalar(key, True)}: {_inline(child, True)}' for key, child in entries)}}}"
