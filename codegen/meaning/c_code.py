"""Just enough of C and C++ to know what a code step names, and that it stays within itself."""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass
from itertools import pairwise

from groundwork.errors import UserError
from groundwork.findings import Place

_TOKEN = re.compile(
    r"""(?P<skip>\s+|//[^\n]*|/\*.*?\*/|R"(?P<mark>\w*)\(.*?\)(?P=mark)"|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')
       |(?P<word>[A-Za-z_]\w*)|\.?[0-9][\w.']*|/\*.*|->|::|\+\+|--|<<=|>>=|&&|[-+*/%&|^=!<>]=|.""",
    re.VERBOSE | re.DOTALL,
)
_ASSIGNING = {"=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=", "++", "--"}
_TYPE_WORDS = ("int", "long", "short", "char", "float", "double", "unsigned", "const", "size_t", "bool", "auto")
_LONGEST_DECLARATION = 100  # tokens
_CLOSER = {"(": ")", "[": "]", "{": "}"}


@dataclass(frozen=True)
class Token:
    text: str
    start: int
    is_word: bool = False

    @property
    def end(self) -> int:
        return self.start + len(self.text)


class CText:
    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens = [Token(m[0], m.start(), bool(m["word"])) for m in _TOKEN.finditer(text) if not m["skip"]]

    def at(self, index: int) -> str:
        return self.tokens[index].text if 0 <= index < len(self.tokens) else ""

    def uses(self) -> Iterator[tuple[int, str]]:
        """The words that stand for themselves, not for a member of something."""
        for index, token in enumerate(self.tokens):
            if token.is_word and self.at(index - 1) not in (".", "->", "::"):
                yield index, token.text

    def names(self) -> set[str]:
        return {name for _, name in self.uses()}

    def is_declaration(self, index: int) -> bool:
        while self.at(index - 1) == "*" and self.at(index - 2) in ("*", "int", "long", "char", "float", "double"):
            index -= 1
        if self.at(index - 1) == ",":  # int i = 0, n = 0;
            return self._declares_at(self._list_start(index - 1))
        return (
            index > 0 and self.tokens[index - 1].is_word and self.at(index - 1) not in ("return", "else", "do", "case")
        )

    def _list_start(self, comma: int) -> int:
        """The first token of the statement or the brackets that this comma stands in, looking only so far back."""
        depth = 0
        for index in reversed(range(max(comma - _LONGEST_DECLARATION, -1), comma)):
            text = self.at(index)
            if depth == 0 and (text in ("", ";", *_CLOSER) or (text == "}" and self.at(index + 1) != ",")):
                return index + 1
            depth += (text in _CLOSER.values()) - (text in _CLOSER)
        return comma

    def _declares_at(self, index: int) -> bool:
        return self.at(index) in _TYPE_WORDS and self.at(index + 1) != "("

    def declared(self) -> set[str]:
        return {name for index, name in self.uses() if self.is_declaration(index)}

    def is_assigned(self, index: int) -> bool:
        return self.at(index + 1) in _ASSIGNING or self.at(index - 1) in ("++", "--")

    def closers(self) -> dict[int, int]:
        """For the index of each opening bracket, that of its partner."""
        partners, opened = {}, []
        for index, token in enumerate(self.tokens):
            if token.text.startswith("/*"):
                raise self.error(index, "This comment never ends.", "Close it with */.")
            if token.text in _CLOSER:
                opened.append(index)
            elif token.text in _CLOSER.values():
                if opened and _CLOSER[self.at(opened[-1])] == token.text:
                    partners[opened.pop()] = index
                elif opened:
                    break
                else:
                    raise self.error(index, f"This '{token.text}' closes nothing.", "Remove it, or add its partner.")
        if opened:
            bracket = self.at(opened[-1])
            raise self.error(opened[-1], f"This '{bracket}' is never closed.", f"Add a '{_CLOSER[bracket]}'.")
        return partners

    def error(self, index: int, message: str, advice: str) -> UserError:
        line = self.text.count("\n", 0, self.tokens[index].start) + 1
        return UserError(message, advice, Place(step_line=line), kind="compile_error")


def check_c_step(text: str, read_only: Container[str]) -> None:
    code = CText(text)
    closers = code.closers()
    declared = code.declared()
    reach = {"break": -1, "continue": -1, "return": -1}  # up to which token each stays within the step
    for index, token in enumerate(code.tokens):
        word = token.text
        if word in ("for", "while", "do", "switch"):
            end = statement_end(code, closers, index)
            for jump in ("break",) if word == "switch" else ("break", "continue"):
                reach[jump] = max(reach[jump], end)
        elif word == "{" and _opens_function(code, index):
            reach["return"] = max(reach["return"], closers[index])
        elif word in reach and index > reach[word]:
            advice = "Set a variable here, and test it in an if step that holds a break step."
            raise code.error(index, f"'{word}' cannot leave a code step.", advice)
    for index, name in code.uses():
        if name in read_only and name not in declared and code.is_assigned(index):
            raise code.error(index, f"'{name}' is read-only.", "Declare a variable, and change that.")


def statement_end(code: CText, closers: dict[int, int], index: int) -> int:
    """The last token of the loop that starts here, or a later one: too generous is better than a false alarm."""
    while index < len(code.tokens):
        ends = code.at(index) in (";", "{")
        index = closers.get(index, index) + 1
        if ends and code.at(index) not in ("else", "catch"):
            break
    return index - 1


def _opens_function(code: CText, brace: int) -> bool:
    """Whether this brace starts the body of a lambda or a local class, from which `return` does no harm."""
    start = next((index for index in reversed(range(brace)) if code.at(index) in (";", "{", "}")), -1) + 1
    head = [code.at(index) for index in range(start, brace + 1)]
    lambda_start = any(a == "]" and b in "({" for a, b in pairwise(head))
    return lambda_start or head[0] in ("struct", "class")
