"""Reading lab.yaml. Nothing is executed, and no file outside the lab's folder can be named."""

import math
import os
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from codegen.storage.attachments import attachment_path
from codegen.storage.nodes import QUOTING, Node, parse_nodes
from groundwork.errors import UserError, did_you_mean
from groundwork.files import MEBIBYTE, check_format, read_text
from groundwork.findings import Place
from ide.workflows.labs.comparing import parse_span
from ide.workflows.labs.lab import HIDDEN, HIDDEN_CHECKS, INSTRUCTIONS, LAB_FILE, SOLUTION, Check, Lab, Span, Tolerance
from tracer.monitor.calls import CALLS

FORMAT = 1
MOST_CHECKS, MOST_RANKS, MOST_SECONDS = 50, 256, 3600
LARGEST_FILE = 4 * MEBIBYTE

_LAB_KEYS = ("format", "title", "summary", "parameters", "seconds", "checks")
_CHECK_KEYS = (
    "name", "ranks", "parameters", "points", "hint", "strict", "inputs", "output", "files", "order", "tolerance",
    "requires", "forbids", "messages", "bytes", "busiest_sender", "efficiency", "balance",
)  # fmt: skip
_SWITCHES = {"true": True, "yes": True, "false": False, "no": False}

Value = TypeVar("Value")


def load_lab(folder: Path) -> Lab:
    if not (folder / LAB_FILE).is_file():
        advice = "Name a folder with that file, or make one with 'rankloom lab start' or 'rankloom lab new'."
        raise UserError(f"This is not a lab: there is no {LAB_FILE}.", advice, Place(str(folder)))
    reader = _Reader(folder, LAB_FILE)
    top = reader.head(_LAB_KEYS, ("title", "checks"))
    parameters = reader.parameters(top.get("parameters"), None)
    checks = reader.checks(top["checks"], parameters, ())
    if (folder / HIDDEN_CHECKS).exists():
        hidden = _Reader(folder, HIDDEN_CHECKS)
        checks += hidden.checks(hidden.head(("format", "checks"), ("checks",))["checks"], parameters, checks)
    if not (folder / INSTRUCTIONS).is_file():
        raise UserError(f"The lab has no {INSTRUCTIONS}.", "Write the task there, in Markdown.", Place(str(folder)))
    seconds = reader.number(top["seconds"], "seconds", 0.1, MOST_SECONDS) if "seconds" in top else 20
    summary = reader.line(top["summary"]) if "summary" in top else ""
    return Lab(folder, reader.line(top["title"]), summary, seconds, tuple(checks))


def lies_within(path: Path, folder: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))


class _Reader:
    def __init__(self, folder: Path, name: str) -> None:
        self._folder, self._file, self._hidden = folder, folder / name, name == HIDDEN_CHECKS

    def head(self, known: Sequence[str], needed: Sequence[str]) -> dict[str, Node]:
        text = read_text(self._file, MEBIBYTE // 2).replace("\r\n", "\n").replace("\r", "\n")
        if not re.search(r"(?m)^\s*[^#\s-]", text):
            raise UserError("The file is empty.", "'rankloom lab new' makes one to start from.", Place(str(self._file)))
        root = parse_nodes(text, str(self._file))
        version = root.entries["format"][1] if "format" in root.entries else root
        found = int(version.text) if re.fullmatch(r"[0-9]{1,9}", version.text) else None
        check_format(found, FORMAT, "lab", Place(str(self._file), version.line + 1))
        return self._entries(root, known, needed)

    def checks(self, node: Node, parameters: Mapping[str, str], earlier: Sequence[Check]) -> list[Check]:
        if not 0 < len(node.items) <= MOST_CHECKS:
            raise self._error(node, f"There must be 1 to {MOST_CHECKS} checks.", "Begin each with '- name: ...'.")
        checks: list[Check] = []
        for item in node.items:
            check = self._check(item, parameters)
            if any(other.name == check.name for other in (*earlier, *checks)):
                raise self._error(item, f"Two checks are named '{check.name}'.", "Give each a name of its own.")
            checks.append(check)
        return checks

    def parameters(self, node: Node | None, declared: Mapping[str, str] | None) -> dict[str, str]:
        given = self._map(node)
        for name, value in given.items():
            if declared is not None and name not in declared:
                advice = did_you_mean(name, declared, f"Give it a default under 'parameters' at the top of {LAB_FILE}.")
                raise self._error(value, f"The lab has no parameter '{name}'.", advice)
            if not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII):
                raise self._error(value, f"'{name}' is no name for a parameter.", "Use letters, digits and _.")
        return {**(declared or {}), **{name: self.line(value) for name, value in given.items()}}

    def line(self, node: Node) -> str:
        return " ".join(self._text(node).split())

    def number(self, node: Node, what: str, low: float, high: float) -> float:
        text = self.line(node)
        try:
            value = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
        except ValueError:
            value = math.nan
        if not low <= value <= high or (text.endswith("%") and what in ("seconds", "points")):
            advice = f"Write a number from {low:g} to {high:g}, with a point for any decimals."
            raise self._error(node, f"'{text[:40]}' is not valid for '{what}'.", advice)
        return value

    def _check(self, node: Node, parameters: Mapping[str, str]) -> Check:
        given = self._entries(node, _CHECK_KEYS, ("name", "ranks"))
        ranks = tuple(dict.fromkeys(self._ranks(item) for item in self._list(given["ranks"])))
        if not ranks:
            raise self._error(given["ranks"], "The check has no number of ranks.", "Write one or more, as in [2, 4].")

        def optional(key: str, read: Callable[[Node], Value], default: Value) -> Value:
            return read(given[key]) if key in given else default

        def fraction(key: str) -> float | None:
            return self.number(given[key], key, 0, 1) if key in given else None

        return Check(
            name=self.line(given["name"]),
            ranks=ranks,
            parameters=self.parameters(given.get("parameters"), parameters),
            points=optional("points", lambda node: self.number(node, "points", 0, 1000), 1.0),
            hint=optional("hint", self.line, ""),
            hidden=self._hidden,
            strict=optional("strict", lambda node: self._choice(node, _SWITCHES), False),
            inputs=self._files(given.get("inputs")),
            output=self._by_ranks(given.get("output"), ranks, self._text),
            files=self._files(given.get("files")),
            any_order=optional("order", lambda node: self._choice(node, {"any": True, "same": False}), False),
            tolerance=optional("tolerance", self._tolerance, Tolerance()),
            requires=tuple(map(self._calls, self._list(given.get("requires")))),
            forbids=tuple(name for item in self._list(given.get("forbids")) for name in self._calls(item)),
            messages=self._by_ranks(given.get("messages"), ranks, self._span),
            bytes=self._by_ranks(given.get("bytes"), ranks, self._span),
            busiest_sender=self._by_ranks(given.get("busiest_sender"), ranks, self._span),
            efficiency=fraction("efficiency"),
            balance=fraction("balance"),
        )

    def _by_ranks(self, node: Node | None, ranks: Collection[int], read: Callable[[Node], Value]) -> dict[int, Value]:
        if node is None or node.shape != "map":
            return dict.fromkeys(ranks, read(node)) if node else {}
        values = {self._ranks(key): read(value) for key, value in node.entries.values()}
        if odd := values.keys() ^ set(ranks):
            message = f"These values do not fit the check's ranks: {min(odd)} is in only one of the two."
            raise self._error(node, message, "Give one value for all, or one for each number under 'ranks'.")
        return values

    def _ranks(self, node: Node) -> int:
        if not re.fullmatch(r"[0-9]{1,4}", text := self.line(node)) or not 1 <= int(text) <= MOST_RANKS:
            advice = f"Write a whole number from 1 to {MOST_RANKS}, or several as in [2, 4]."
            raise self._error(node, f"'{text[:40]}' is not a number of ranks.", advice)
        return int(text)

    def _span(self, node: Node) -> Span:
        if not (span := parse_span(text := self.line(node))):
            advice = "Write 8 for exactly 8, 4..8 for a range, ..8 for at most 8, or 4.. for at least 4."
            raise self._error(node, f"'{text[:40]}' is not a number or a range.", advice)
        return span

    def _tolerance(self, node: Node) -> Tolerance:
        return Tolerance(self.number(node, "tolerance", 0, 1e30), self.line(node).endswith("%"))

    def _calls(self, node: Node) -> tuple[str, ...]:
        names, known = tuple(self.line(node).split(" or ")), [call.name for call in CALLS]
        for name in names:
            if name not in known:
                advice = did_you_mean(name, known, "Write its name as in C, such as MPI_Send.")
                raise self._error(node, f"'{name[:40]}' is not an MPI call that Rankloom records.", advice)
        return names

    def _files(self, node: Node | None) -> dict[str, Path]:
        files = {}
        for name, value in self._map(node).items():
            text = self.line(value)
            try:
                name, path = attachment_path(name), self._folder / attachment_path(text)
            except UserError:
                raise self._error(
                    value, "This path leaves its folder.", "Use no '..', and no / at the start."
                ) from None
            if not (lies_within(path, self._folder) and os.path.isfile(path)):  # noqa: PTH113
                raise self._error(value, f"The lab's folder has no file '{text}'.", "Name it from the lab's folder.")
            if path.stat().st_size > LARGEST_FILE:
                raise self._error(value, f"'{text}' is larger than 4 MiB.", "Check a smaller problem.")
            if not self._hidden and any(lies_within(path, self._folder / secret) for secret in (SOLUTION, HIDDEN)):
                raise self._error(value, f"Students do not get '{text}'.", "Put it into a folder such as expected/.")
            files[name] = path
        return files

    def _choice(self, node: Node, choices: Mapping[str, Value]) -> Value:
        if (word := self.line(node).lower()) not in choices:
            raise self._error(node, f"'{word[:40]}' is not valid here.", f"Write one of: {', '.join(choices)}.")
        return choices[word]

    def _entries(self, node: Node, known: Sequence[str], needed: Sequence[str]) -> dict[str, Node]:
        given = self._map(node)
        for name, (key, _) in node.entries.items():
            if name not in known:
                advice = did_you_mean(name.lower(), known, f"The keys are {', '.join(known)}.")
                raise self._error(key, f"'{name[:40]}' is not a key here.", advice)
        for name in needed:
            if name not in given:
                raise self._error(node, f"'{name}' is missing.", f"Add a line '{name}: ...'.")
        return given

    def _map(self, node: Node | None) -> dict[str, Node]:
        if node and node.shape != "map" and not node.is_null:
            raise self._error(node, "This must be names with values.", "Write each as 'name: value'.")
        return {name: value for name, (_, value) in node.entries.items()} if node else {}

    def _list(self, node: Node | None) -> list[Node]:
        return [] if node is None else node.items if node.shape == "list" else [node]

    def _text(self, node: Node) -> str:
        if node.shape != "text":
            raise self._error(node, "This must be text or a number.", QUOTING)
        if node.is_null and not node.text:
            raise self._error(node, "The value is missing.", f"Write one, or remove the line. {QUOTING}")
        return node.text

    def _error(self, node: Node, message: str, advice: str) -> UserError:
        return UserError(message, advice, Place(str(self._file), node.line + 1))
