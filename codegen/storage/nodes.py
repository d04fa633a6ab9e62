"""YAML as a tree of text with positions. No value is converted, so `on`, `1e3` and `010` stay as typed."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, Literal

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError

from groundwork.errors import UserError
from groundwork.findings import Place

MAX_DEPTH = 48
QUOTING = "Put a value that holds any of # : , [ { in double quotes, or write it on its own lines after |."
_PLAIN_SPACES = "Use plain spaces, not tabs or no-break spaces."


@dataclass
class Node:
    """Lines and columns count from 0 here."""

    shape: Literal["text", "list", "map"]
    line: int
    column: int
    last_line: int = 0
    end_column: int = 0
    text: str = ""
    style: str = ""  # a quote, | or > for text; "flow" for a list or map in brackets
    items: list["Node"] = field(default_factory=list)
    entries: dict[str, tuple["Node", "Node"]] = field(default_factory=dict)  # key and value

    @property
    def is_null(self) -> bool:
        return self.shape == "text" and not self.style and self.text in ("", "~", "null", "Null", "NULL")


def parse_nodes(text: str, file: str | None) -> Node:
    return _Parser(text, file).document()


class _Parser:
    def __init__(self, text: str, file: str | None) -> None:
        self._text = text
        self._file = file
        self._lines = text.split("\n")
        self._starts = [0, *accumulate(len(line) + 1 for line in self._lines)]
        self._events: Iterator[Any] = YAML(typ="safe", pure=True).parse(text)

    def document(self) -> Node:
        try:
            roots = [
                self._node(next(self._events), 0)
                for event in self._events
                if isinstance(event, events.DocumentStartEvent)
            ]
        except MarkedYAMLError as error:
            raise self._not_yaml(error) from None
        except ReaderError as error:
            line = self._position(error.position)[0]
            raise self._error(line, "This line holds a control character.", "Delete it.") from None
        except (AssertionError, ValueError, OverflowError) as error:  # a bad %YAML line or \U escape
            raise self._error(0, f"This is not valid YAML: {error}.", "Save it as YAML 1.2.") from None
        roots = [root for root in roots if not root.is_null]
        if not roots:
            raise self._error(0, "The file is empty.", "Start from an example: rankloom new FILE --from ring.")
        if len(roots) > 1:
            raise self._error(roots[1].line, "A second document starts here.", "Keep one drawing in a file.")
        return roots[0]

    def _node(self, event: Any, depth: int) -> Node:
        line, column = self._position(event.start_mark.index)
        if depth > MAX_DEPTH:
            raise self._error(line, f"This is nested more than {MAX_DEPTH} levels deep.", "Nest it less deeply.")
        if isinstance(event, events.AliasEvent):
            raise self._error(line, "YAML aliases (*name) are not supported.", f"Write the value out. {QUOTING}")
        if event.anchor or event.tag:
            raise self._error(line, "YAML reads a value that starts with & or ! as a marker.", "Put it in quotes.")
        if isinstance(event, events.ScalarEvent):
            if re.search("[\ud800-\udfff]", event.value):
                raise self._error(line, "An escape here is not a character.", "Type the character itself.")
            end = event.end_mark.index
            while end > event.start_mark.index and self._text[end - 1] in " \n":
                end -= 1
            return Node("text", line, column, *self._position(end), text=event.value, style=event.style or "")
        node = Node("list" if isinstance(event, events.SequenceStartEvent) else "map", line, column)
        while not isinstance(child := next(self._events), events.CollectionEndEvent):
            last = self._node(child, depth + 1)
            if node.shape == "list":
                node.items.append(last)
            else:
                last = self._entry(node, last, depth)
            node.last_line, node.end_column = last.last_line, last.end_column
        if event.flow_style:
            node.style = "flow"
            node.last_line, node.end_column = self._position(child.end_mark.index)
        return node

    def _entry(self, mapping: Node, key: Node, depth: int) -> Node:
        if key.shape != "text":
            raise self._error(key.line, "A key must be a plain word.", QUOTING)
        if not key.style and key.text[:1].isspace():  # pasted from a web page
            raise self._error(key.line, "This line is indented with special spaces.", _PLAIN_SPACES)
        if key.text in mapping.entries:
            first = mapping.entries[key.text][0].line + 1
            advice = "Remove or rename one of them. Each step starts with a dash."
            raise self._error(key.line, f"'{key.text}' is given twice, here and on line {first}.", advice)
        value = self._node(next(self._events), depth + 1)
        if value.is_null and not value.text:  # the parser places an empty value at whatever follows
            value.line, value.last_line, value.end_column = key.line, key.line, key.end_column + 1
        mapping.entries[key.text] = key, value
        return value

    def _position(self, index: int) -> tuple[int, int]:
        line = min(bisect_right(self._starts, index), len(self._lines)) - 1
        return line, index - self._starts[line]

    def _not_yaml(self, error: MarkedYAMLError) -> UserError:
        unclosed = error.context_mark and any(
            word in (error.context or "") for word in ("flow", "quoted", "simple key")
        )
        line = self._position((error.context_mark if unclosed else error.problem_mark).index)[0]
        advice = f"Check the indentation. {QUOTING}"
        pasted = any("\xa0" in near for near in self._lines[max(line - 1, 0) : line + 1])
        if pasted or self._lines[line].lstrip(" ")[:1].isspace() or "'\\t'" in str(error.problem):
            advice = _PLAIN_SPACES
        return self._error(line, f"This is not valid YAML: {error.problem}.", advice)

    def _error(self, line: int, message: str, advice: str) -> UserError:
        return UserError(message, advice, Place(self._file, line + 1))
