"""From YAML nodes to a drawing. This checks the form; what the words mean is for codegen.meaning."""

import re
import shlex
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from typing import TypeVar, cast

from codegen.model.drawing import (
    LANGUAGES,
    MAX_NESTING,
    NO_DATA,
    NO_NAMES,
    PARAMETER_TYPES,
    Drawing,
    Grid,
    Language,
    Layout,
    Parameter,
    Process,
    Step,
)
from codegen.model.identity import new_id
from codegen.model.kinds import CASES, KINDS
from codegen.storage.nodes import QUOTING, Node
from groundwork.errors import UserError, did_you_mean
from groundwork.files import check_format
from groundwork.findings import Place

FORMAT = 1
MAX_STEPS = 2000
DATA_FAMILIES = ("send", "receive", "collective")

_PROGRAM_KEYS = ("format", "name", "language", "parameters", "requires", "types", "preamble", "files", "flags")
_PROCESS_KEYS = ("count", "grid", "groups", "constants", "variables", "steps")

Spot = tuple[str | None, str | None, str | None]  # process, step id, key
T = TypeVar("T")


class Reader:
    def __init__(self, root: Node, file: str | None) -> None:
        self._root = root
        self._file = file
        self._process: str | None = None
        self.written_ids = set(self._written_ids(root))
        self._ids: dict[str, int] = {}
        self._taken = set(self.written_ids)
        self.lines: dict[Spot, int] = {}  # where each value starts, from 1
        self.literal_lines: set[int] = set()  # the starts of the values after a |, whose lines are the file's lines

    def drawing(self, default_name: str) -> Drawing:
        root = self._root
        if root.shape != "map" or not root.entries.keys() & {"format", "processes"}:
            raise self._error(root, "This is not a drawing.", "A drawing starts with 'format: 1' and has 'processes'.")
        version = root.entries.get("format", (root, root))[1]
        number = int(version.text) if re.fullmatch("[0-9]{1,9}", version.text) else None
        check_format(number, FORMAT, "drawing", Place(self._file, version.line + 1))
        keys = self._keys(root, (*_PROGRAM_KEYS, "processes", "layout"), "a drawing")
        self._note_lines(root, None, "")
        language = self._choice(keys["language"], LANGUAGES, "language") if "language" in keys else "c"
        preamble = self._keys(keys.get("preamble"), LANGUAGES, "the preamble", keep_empty=True)
        flags = keys.get("flags")
        return Drawing(
            name=self._text(keys["name"]) if "name" in keys else default_name,
            language=cast(Language, language),
            parameters=self._named(keys.get("parameters"), self._parameter),
            requires=self._texts(keys.get("requires")),
            types=self._named(keys.get("types"), lambda record: self._named(record, self._text)),
            preamble={key: self._code(node) for key, node in preamble.items()},
            files=self._texts(keys.get("files")),
            flags=flags.text if flags and flags.shape == "text" else shlex.join(self._texts(flags)),
            processes=tuple(self._read_process(*entry) for entry in self._entries(keys.get("processes")).values()),
            layout=self._layout(keys.get("layout")),
        )

    def _parameter(self, node: Node) -> Parameter:
        if node.shape != "map":
            raise self._error(node, "A parameter needs a type and a default.", "Write {type: int, default: 10}.")
        keys = self._keys(node, ("type", "default"), "a parameter", required=("type", "default"))
        return Parameter(self._choice(keys["type"], PARAMETER_TYPES, "type"), self._text(keys["default"]))

    def _read_process(self, name: Node, node: Node) -> Process:
        self._process = name.text
        keys = self._keys(node, _PROCESS_KEYS, "a process")
        if "count" not in keys:
            raise self._error(name, f"The process '{name.text}' has no count.", "Add 'count: 1' or 'count: rest'.")
        self.lines[name.text, None, None] = name.line + 1
        self._note_lines(node, None, "")
        grid = None
        if "grid" in keys:
            parts = self._keys(keys["grid"], ("dims", "wrap"), "a grid", required=("dims",))
            grid = Grid(self._texts(parts["dims"]), self._texts(parts.get("wrap")))
        groups, constants, variables = (
            self._named(keys.get(key), self._text) for key in ("groups", "constants", "variables")
        )
        steps = self._steps(keys.get("steps"), 0)
        return Process(name.text, self._text(keys["count"]), grid, groups, constants, variables, steps)

    def _steps(self, node: Node | None, depth: int) -> tuple[Step, ...]:
        if node is None or node.is_null:
            return ()
        if node.shape != "list":
            raise self._error(node, "A list of steps belongs here.", "Start each step on its own line, with a dash.")
        if depth > MAX_NESTING:
            raise self._error(node, f"Steps are nested more than {MAX_NESTING} deep.", "Nest them less deeply.")
        return tuple(self._step(item, depth) for item in node.items)

    def _step(self, node: Node, depth: int) -> Step:
        if node.shape == "text" and node.text in KINDS:
            node = replace(node, shape="map", entries={node.text: (node, replace(node, text="", style=""))})
        kind = next((key for key in node.entries if key in KINDS), None)
        if kind is None:
            word = next(iter(node.entries), node.text)
            advice = did_you_mean(word, KINDS, f"A step is written 'kind: ...', with one of: {', '.join(KINDS)}.")
            raise self._error(node, f"'{word[:40]}' is not a kind of step.", advice)
        spec = KINDS[kind]
        block_keys = {name: kind if name == CASES else name for name in spec.blocks}
        known = dict.fromkeys((kind, *spec.fields, *block_keys.values(), "id"))
        keys = self._keys(node, known, f"a step '{kind}'", keep_empty=True)
        fields = {key: self._field(key, keys[key]) for key in spec.fields if key in keys}
        subject = "" if kind == "select" else self._subject(kind, keys[kind])
        step = Step("", kind, subject, {key: text for key, text in fields.items() if text.strip()})
        step_id = self._claim_id(step, node, keys.get("id"))
        self.lines[self._process, step_id, None] = node.line + 1
        self._note_lines(node, step_id, "", depth=1)
        blocks = {name: self._steps(keys.get(key), depth + 1) for name, key in block_keys.items()}
        return replace(step, id=step_id, blocks={name: steps for name, steps in blocks.items() if steps})

    def _claim_id(self, step: Step, node: Node, written: Node | None) -> str:
        step_id = (self._text(written) if written else "") or new_id(step, self._taken)
        if step_id in self._ids:
            advice = "Change one of them, or leave it out."
            raise self._error(
                node, f"The id '{step_id}' is also that of the step on line {self._ids[step_id]}.", advice
            )
        if len(self._ids) == MAX_STEPS:
            raise self._error(node, f"The drawing has more than {MAX_STEPS:,} steps.", "Use loops or code steps.")
        self._ids[step_id] = node.line + 1
        self._taken.add(step_id)
        return step_id

    def _subject(self, kind: str, node: Node) -> str:
        if not KINDS[kind].example:
            if not node.is_null:
                raise self._error(node, f"'{kind}' takes no value.", f"Write '- {kind}:' with nothing after it.")
            return ""
        if node.is_null:
            return NO_DATA if KINDS[kind].family in DATA_FAMILIES else ""
        return ", ".join(self._texts(node)) if kind == "swap" else self._text(node)

    def _field(self, key: str, node: Node) -> str:
        if key in LANGUAGES:
            return self._code(node)
        if key == "changes" and not node.is_null:
            return ", ".join(self._texts(node)) or NO_NAMES
        return ", ".join(self._texts(node)) if key in ("reduction", "private") else self._text(node)

    def _code(self, node: Node) -> str:
        if node.shape == "text" and (node.is_null or not node.text.strip()):
            advice = "YAML reads # as the start of a comment: put the code in quotes, or on its own lines after |."
            raise self._error(node, "The code is empty.", advice)
        return self._text(node).rstrip()

    def _layout(self, node: Node | None) -> Layout:
        keys = self._keys(node, ("processes", "hubs", "folded"), "the layout")
        processes, hubs = (self._named(keys.get(key), self._point) for key in ("processes", "hubs"))
        return Layout(processes, hubs, self._texts(keys.get("folded")))

    def _point(self, node: Node) -> tuple[int, int]:
        parts = self._texts(node)
        if len(parts) != 2 or not all(re.fullmatch(r"-?[0-9]{1,7}(\.[0-9]*)?", part) for part in parts):
            raise self._error(node, "A position is two numbers.", "Write it as [40, 120], or delete the layout.")
        return round(float(parts[0])), round(float(parts[1]))

    def _entries(self, node: Node | None) -> dict[str, tuple[Node, Node]]:
        if node is None or node.is_null:
            return {}
        if node.shape != "map":
            advice = "Write each as 'name: value' on an indented line of its own, with no dash before it."
            raise self._error(node, "Names with their values belong here.", advice)
        return node.entries

    def _keys(
        self,
        node: Node | None,
        known: Collection[str],
        what: str,
        required: Collection[str] = (),
        keep_empty: bool = False,
    ) -> dict[str, Node]:
        entries = self._entries(node)
        for name, (key, _) in entries.items():
            if name not in known:
                advice = did_you_mean(name, known, f"Its keys are: {', '.join(known)}. {QUOTING}")
                if name in KINDS and "id" in known:
                    advice = "Start each step with a dash of its own."
                raise self._error(key, f"'{name[:40]}' is not a key of {what}.", advice)
        values = {name: value for name, (_, value) in entries.items() if keep_empty or not value.is_null}
        for name in required:
            if name not in values:
                raise self._error(node or self._root, f"'{name}' is missing from {what}.", f"Add '{name}: ...'.")
        return values

    def _named(self, node: Node | None, read: Callable[[Node], T]) -> dict[str, T]:
        entries = self._entries(node)
        for name, (key, value) in entries.items():
            if value.is_null:
                raise self._error(key, f"'{name[:40]}' has no value.", f"Write 'name: value'. {QUOTING}")
        return {name: read(value) for name, (_, value) in entries.items()}

    def _text(self, node: Node) -> str:
        if node.shape != "text":
            raise self._error(node, f"A single value belongs here, and YAML reads this as a {node.shape}.", QUOTING)
        return "" if node.is_null else node.text

    def _texts(self, node: Node | None) -> tuple[str, ...]:
        if node is None:
            return ()
        return tuple(map(self._text, node.items if node.shape == "list" else [node]))

    def _choice(self, node: Node, choices: Collection[str], what: str) -> str:
        if (text := self._text(node)).lower() not in choices:
            raise self._error(node, f"'{text[:40]}' is not a known {what}.", f"Choose one of: {', '.join(choices)}.")
        return text.lower()

    def _note_lines(self, node: Node, step_id: str | None, prefix: str, depth: int = 2) -> None:
        children = {**node.entries, **{str(index): (item, item) for index, item in enumerate(node.items)}}
        for name, (key, value) in children.items():
            line = value.line + 1 if value.style in ("|", ">") else key.line
            self.lines[self._process, step_id, prefix + name] = line + 1
            if value.style == "|":
                self.literal_lines.add(line + 1)
            if depth > 1:
                self._note_lines(value, step_id, f"{prefix}{name}.", depth - 1)

    def _written_ids(self, node: Node) -> Iterator[str]:
        for item in node.items:
            if "id" in item.entries:
                yield item.entries["id"][1].text
        for child in (*node.items, *(value for _, value in node.entries.values())):
            yield from self._written_ids(child)

    def _error(self, node: Node, message: str, advice: str) -> UserError:
        return UserError(message, advice, Place(self._file, node.line + 1))
