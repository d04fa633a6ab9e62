"""Rewrites a file for an edited drawing: what did not change keeps its lines, and comments stay with their step."""

import re
from dataclasses import dataclass

from codegen.storage.emitter import INDENT, entry_lines, item_lines, scalar
from codegen.storage.nodes import Node
from codegen.storage.outline import Entries, Items, Value


@dataclass(frozen=True)
class _OldItem:
    node: Node
    value: Value
    first_line: int  # of the comments above it
    dash_line: int
    dash_column: int


def patch(text: str, root: Node, old: Entries, new: Entries) -> str:
    """`text` parses as `root` and means `old`. The result is meant to mean `new`; the caller verifies that."""
    lines = text.removesuffix("\n").split("\n")
    patcher = _Patcher(lines)
    patcher.index_steps(root, old, 0)
    return "\n".join([*patcher.mapping(root, old, new, 0), *lines[root.last_line + 1 :]]) + "\n"


class _Patcher:
    def __init__(self, lines: list[str]) -> None:
        self._lines = lines
        self._steps: dict[str, _OldItem] = {}

    def index_steps(self, node: Node, value: Value, first_line: int) -> None:
        """Find every step beforehand, since it may have moved to another block or process."""
        if node.style:
            return
        if isinstance(value, Entries):
            for name, child in value.entries:
                if name in node.entries:
                    key, child_node = node.entries[name]
                    self.index_steps(child_node, child, key.line + 1)
        elif isinstance(value, Items):
            for item in self._old_items(node, value, first_line):
                if isinstance(item.value, Entries) and item.value.step_id:
                    self._steps[item.value.step_id] = item
                    self.index_steps(item.node, item.value, item.dash_line)

    def mapping(self, node: Node, old: Entries, new: Entries, first_line: int) -> list[str]:
        before, after = dict(old.entries), dict(new.entries)
        comments = {}
        for name, (key, value) in node.entries.items():
            comments[name] = self._lines[first_line : key.line]
            first_line = value.last_line + 1
        origin = {name: name for name in node.entries}
        if len(before) == len(after):
            origin |= {
                now: was for was, now in zip(before, after, strict=True) if was not in after and now not in before
            }
        lines = []
        for name in _order(list(node.entries), list(before), list(after)):
            if (was := origin.get(name, "")) not in node.entries:
                lines += self._new_entry(name, after[name], node.column)
            else:
                lines += comments[was] + self._entry(name, *node.entries[was], before.get(was), after.get(name))
        return lines

    def _entry(self, name: str, key: Node, node: Node, old: Value | None, new: Value | None) -> list[str]:
        line = self._lines[key.line]
        spelling = line[key.column : key.end_column] if name == key.text else scalar(name)
        head = " " * key.column + spelling + line[key.end_column :]
        if new is None or new == old:
            return [head, *self._lines[key.line + 1 : node.last_line + 1]]
        if not node.style and node.entries and isinstance(old, Entries) and isinstance(new, Entries) and new.entries:
            return [head, *self.mapping(node, old, new, key.line + 1)]
        if isinstance(new, Items) and new.items and not new.inline:
            if not node.style and node.items and isinstance(old, Items):
                return [head, *self._sequence(self._old_items(node, old, key.line + 1), new)]
            return [f"{' ' * key.column}{spelling}:{self._comment(key, node)}", *self._sequence([], new, key.column)]
        lines = self._new_entry(name, new, key.column, self._code_indent(key, node))
        return [lines[0] + self._comment(key, node), *lines[1:]]

    def _new_entry(self, name: str, value: Value, column: int, code_indent: int = INDENT) -> list[str]:
        """Steps within it may be old ones that moved here, and those bring their lines."""
        if isinstance(value, Items) and value.items and not value.inline:
            return [f"{' ' * column}{scalar(name)}:", *self._sequence([], value, column)]
        if isinstance(value, Entries) and value.entries and not value.inline:
            return [f"{' ' * column}{scalar(name)}:", *self._new_entries(value, column + INDENT)]
        return entry_lines(name, value, column, code_indent)

    def _new_entries(self, value: Entries, column: int) -> list[str]:
        return [line for name, child in value.entries for line in self._new_entry(name, child, column)]

    def _new_item(self, value: Value, column: int) -> list[str]:
        return item_lines(value, column, self._new_entries)

    def _sequence(self, old: list[_OldItem], new: Items, key_column: int = 0) -> list[str]:
        column = old[0].dash_column if old else key_column + INDENT
        lines = []
        for index, value in enumerate(new.items):
            if isinstance(value, Entries):
                item = self._steps.get(value.step_id or "")
            else:
                edited = old[index] if len(old) == len(new.items) and old[index].value not in new.items else None
                item = next((item for item in old if item.value == value), edited)
            if item:
                lines += _shifted(self._item(item, value), column - item.dash_column)
            else:
                lines += self._new_item(value, column)
        return lines

    def _item(self, item: _OldItem, new: Value) -> list[str]:
        node = item.node
        if new == item.value:
            return self._lines[item.first_line : node.last_line + 1]
        comments = self._lines[item.first_line : item.dash_line]
        if not node.style and node.entries and isinstance(item.value, Entries) and isinstance(new, Entries):
            first, *rest = self.mapping(node, item.value, new, node.line)
            return [*comments, (" " * item.dash_column + "-").ljust(node.column) + first.lstrip(), *rest]
        first, *rest = self._new_item(new, item.dash_column)
        return [*comments, first + self._comment(node, node), *rest]

    def _old_items(self, node: Node, value: Items, first_line: int) -> list[_OldItem]:
        items = []
        for child, child_value in zip(node.items, value.items, strict=False):
            dashes = (line for line in range(first_line, child.line) if self._lines[line].lstrip().startswith("-"))
            dash_line = next(dashes, child.line)
            items.append(_OldItem(child, child_value, first_line, dash_line, _margin(self._lines[dash_line])))
            first_line = child.last_line + 1
        return items

    def _comment(self, key: Node, node: Node) -> str:
        """The comment at the end of a value's line."""
        below = node.style in ("|", ">") or (node.shape != "text" and not node.style)
        rest = self._lines[key.line][key.end_column :] if below else self._lines[node.last_line][node.end_column :]
        found = re.search(r"\s+#.*", rest)
        return found[0] if found else ""

    def _code_indent(self, key: Node, node: Node) -> int:
        body = [line for line in self._lines[key.line + 1 : node.last_line + 1] if line.strip()]
        return min(max(min(map(_margin, body)) - key.column, 1), 9) if node.style == "|" and body else INDENT


def _order(in_file: list[str], before: list[str], after: list[str]) -> list[str]:
    """The file's order of keys, unless the edit changed it. A key that means nothing (`groups: {}`) stays."""
    if [name for name in before if name in after] != [name for name in after if name in before]:
        return after
    order = [name for name in in_file if name in after or name not in before]
    for index, name in enumerate(after):
        if name not in order:
            order.insert(order.index(after[index - 1]) + 1 if index else 0, name)
    return order


def _margin(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def _shifted(lines: list[str], columns: int) -> list[str]:
    if columns >= 0:
        return [line and " " * columns + line for line in lines]
    return [line[min(-columns, _margin(line)) :] for line in lines]
