"""The functions of a running program, and which of them calls which."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from groundwork.errors import UserError, did_you_mean

_CLONE = re.compile(r"(?:\.(?:cold|part|isra|constprop|lto_priv|localalias|llvm)(?:\.\d+)?)+$| \[clone \.(?!_omp).*\]$")
_PARALLEL = re.compile(r"(.*?)(?:\._omp_fn\.(\d+)| \[clone \._omp_fn\.(\d+)\])")
_OF_MODULE = re.compile(r"__(\w+?)_MOD_(\w+)")


@dataclass(frozen=True)
class Function:
    id: int
    name: str
    can_probe: bool = True
    size: int = 0  # bytes of machine code, from `id` on
    file: str = ""
    line: int = 0

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.file else ""

    @property
    def short_name(self) -> str:
        return short_name(self.name)


def plain_name(symbol: str, is_fortran: bool = False) -> str:
    """As in the source. The compiler's copies and parts of a function have that function's name."""
    name = _CLONE.sub("", symbol)
    if found := _PARALLEL.fullmatch(name):
        return f"{plain_name(found[1], is_fortran)} [parallel {int(found[2] or found[3]) + 1}]"
    if found := _OF_MODULE.fullmatch(name):
        return f"{found[1]}::{found[2]}"
    if name == "MAIN__":
        return "main program"
    return re.sub(r"_$|\.\d+$", "", name) if is_fortran else name


def short_name(name: str) -> str:
    """Without C++'s parameters, template arguments and result."""
    if "(" not in name and "<" not in name[1:]:
        return name
    name, _, region = name.replace("(anonymous namespace)::", "").partition(" [parallel")
    kept, depth = [], 0
    for token in re.findall(r"operator(?:\(\)|\[\]|[-+*/%^&|~!=<>,]+)|.", name):
        depth += token in ("(", "<")
        kept.append(token * (depth == 0))
        depth = max(0, depth - (token in (")", ">")))
    short = re.sub(r"(?: const| &&?)+$|\[abi:\w+\]", "", "".join(kept)).strip()
    short = short if "operator " in short else short.replace(" const::", "::").rpartition(" ")[2]
    return (short or name) + (f" [parallel{region}" if region else "")


@dataclass(frozen=True)
class Functions:
    by_id: Mapping[int, Function]
    callees: Mapping[int, frozenset[int]] = field(default_factory=dict)  # those that its code names

    @cached_property
    def _starts(self) -> list[int]:
        return sorted(self.by_id)

    @cached_property
    def roots(self) -> list[Function]:
        """Where the program begins."""
        for name in ("<module>", "main program", "main"):
            if found := [each for each in self.by_id.values() if each.name == name]:
                return found
        return []

    def holding(self, address: int) -> Function | None:
        at = bisect_right(self._starts, address)
        function = self.by_id[self._starts[at - 1]] if at else None
        return function if function and address < function.id + max(1, function.size) else None

    def reachable(self, starts: Iterable[int]) -> set[int]:
        """These, and all that they may call."""
        found, waiting = set[int](), list(starts)
        while waiting:
            if (number := waiting.pop()) not in found:
                found.add(number)
                waiting += self.callees.get(number, ())
        return found

    def named(self, word: str) -> list[Function]:
        """By its whole name, or without parameters, class or module. FILE:NAME chooses among several."""
        found = self._named(word.strip())
        if not found and (split := re.fullmatch(r"([^:]+\.\w+):([^:].*)", word.strip())):
            found = [each for each in self._named(split[2]) if f"/{each.file}".endswith(f"/{split[1]}")]
        if not found:
            otherwise = "The compiler may have inlined it. Without --time and --count, the functions are listed."
            advice = did_you_mean(word, {each.short_name for each in self.by_id.values()}, otherwise)
            raise UserError(f"The program has no function '{word}'.", advice)
        return found

    def _named(self, word: str) -> list[Function]:
        every = self.by_id.values()
        return (
            [each for each in every if word in (each.name, each.short_name)]
            or [each for each in every if each.short_name.endswith((f"::{word}", f".{word}"))]
            or [each for each in every if is_fortran(each.file) and each.name.split("::")[-1] == word.lower()]
        )


def is_fortran(file: str) -> bool:
    return bool(re.search(r"\.f(?:or|\d\d)?$", file, re.IGNORECASE))
