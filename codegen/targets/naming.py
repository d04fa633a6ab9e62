"""Names for what the generator makes up. The user's names always win: ours step aside."""

import builtins
import re
from collections.abc import Hashable, Iterable

from codegen.expressions.tree import Symbol
from codegen.meaning.names import BUILT_IN, KEYWORDS
from codegen.model.identity import unused_name

HELPER = re.compile(r"\$(\w+)")

# Helpers that users' code calls by name.
OFFERED = ("fail", "block_start", "block_size", "block_owner", "isqrt", "ceil_log2", "neighbor", "at", "coords", "dims")


class Namer:
    def __init__(self, users_names: Iterable[str], redefined: Iterable[str]) -> None:
        """`redefined` are the names to which the preamble gives a meaning of its own."""
        self.redefined = set(redefined)
        self._taken = {*users_names, *self.redefined, *KEYWORDS, *BUILT_IN, *vars(builtins)}
        self._given: dict[Hashable, str] = {name: name for name in OFFERED if name not in self.redefined}

    def name(self, key: Hashable, wanted: str) -> str:
        if key not in self._given:
            self._given[key] = unused_name(wanted, self._taken)
            self._taken.add(self._given[key])
        return self._given[key]

    def of(self, symbol: Symbol) -> str:
        if symbol.role != "temporary":
            return symbol.name
        return self.name((symbol.name, symbol.element, symbol.ndim, symbol.shape), symbol.name)

    def beside(self, symbol: Symbol, suffix: str) -> str:
        """For something that goes with a variable, such as its length."""
        return self.name((self.of(symbol), suffix), f"{self.of(symbol)}_{suffix}")

    def local(self, wanted: str) -> str:
        return self.name(("local", wanted), wanted)

    def with_helpers_named(self, text: str) -> str:
        return HELPER.sub(lambda found: self.name(found[1], found[1]), text)
