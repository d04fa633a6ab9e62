"""Lines of generated code, each with the place in the drawing that it comes from.

In these lines `$name` stands for a helper. Users' text is passed through `verbatim`, so that it can name none.
"""

from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from groundwork.findings import Place

WIDTH = 110
_INDENT = "    "
_HIDDEN_DOLLAR = "\0"


def verbatim(text: str) -> str:
    return text.replace("$", _HIDDEN_DOLLAR)


def restored(text: str) -> str:
    return text.replace(_HIDDEN_DOLLAR, "$")


def comment_text(text: str) -> str:
    """One line that cannot run on into the next, as a backslash or its trigraph would make it in C."""
    printable = "".join(character if character.isprintable() else " " for character in text)
    return verbatim(printable.replace("??/", "?? /").rstrip("\\ "))


class Line(NamedTuple):
    text: str
    place: Place | None = None


class Lines:
    def __init__(self, depth: int = 0) -> None:
        self.rows: list[Line] = []
        self.place: Place | None = None
        self._depth = depth

    @property
    def text(self) -> str:
        return "\n".join(row.text for row in self.rows)

    def add(self, *texts: str) -> None:
        self.rows += [Line(_INDENT * self._depth + text, self.place) for text in texts]

    def gap(self, height: int = 1) -> None:
        """Empty lines, except at the start of a block."""
        if self.rows and self.rows[-1].text and not self.rows[-1].text.endswith(("{", ":")):
            self.rows += [Line("")] * height

    def call(self, function: str, groups: Sequence[str], end: str = "") -> None:
        """A call. Where it is too long, it breaks between its groups of arguments."""
        line, hanging = f"{function}(", " " * (len(function.replace("$", "")) + 1)
        for index, group in enumerate(groups):
            if index and len(_INDENT) * self._depth + len(line) + len(group) > WIDTH:
                self.add(f"{line},")
                line = hanging + group
            else:
                line += f", {group}" if index else group
        self.add(f"{line}){end}")

    def add_users(self, texts: Iterable[str], key: str, unindented: Container[int] = ()) -> None:
        """The lines of a code step or a preamble. Each keeps its number there, for the compiler's errors."""
        for number, text in enumerate(texts, start=1):
            indent = "" if number in unindented or not text else _INDENT * self._depth
            self.rows.append(Line(indent + text, replace(self.place or Place(), key=key, step_line=number)))

    @contextmanager
    def indented(self) -> Iterator[None]:
        self._depth += 1
        yield
        self._depth -= 1

    @contextmanager
    def at(self, place: Place | None) -> Iterator[None]:
        outer, self.place = self.place, place
        yield
        self.place = outer
