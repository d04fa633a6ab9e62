"""The names in a text, by tokens: none from strings or comments. The text may be half finished."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import accumulate

from codegen.edits.texts import Syntax
from codegen.meaning.c_code import CText, Token, statement_end
from codegen.meaning.python_code import bound_names, parse_python
from groundwork.errors import UserError

_PYTHON_TOKEN = re.compile(
    r"""\#[^\n]*|(?P<prefix>[A-Za-z]{0,2})(?P<string>\"\"\"(?:\\.|[^\\])*?\"\"\"|'''(?:\\.|[^\\])*?'''
       |"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|(?P<word>[^\W\d]\w*)|\.?[0-9][\w.]*|[=!<>]=|\S""",
    re.VERBOSE | re.DOTALL,
)
_DIRECTIVE = re.compile(r"[ \t]*#")
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)

Reach = tuple[str, int, int]  # a name that code declares for itself, and from where to where that holds


@dataclass(frozen=True)
class Mention:
    name: str
    start: int
    owners: tuple[str, ...] = ()  # of a member: ("bodies",) in bodies[i].pos, or ("",) where that is no plain name
    member: str = ""  # what follows it after a dot
    called: bool = False
    own: bool = False  # the code declared this name for itself
    quoted: bool = False  # numpy's bodies["pos"]

    @property
    def is_free(self) -> bool:
        return not self.owners and not self.own


def mentions(text: str, syntax: Syntax) -> list[Mention]:
    if syntax == "words":
        return []
    if syntax == "c":
        code = CText(re.sub(r"(?m)^[ \t]*#[ \t]*(include|pragma once).*", lambda line: " " * len(line[0]), text))
        return _with_own(_among(code.tokens), list(_c_reaches(code)))
    tokens = list(_in_braces(text, 0, False) if syntax == "format" else _python_tokens(text, 0))
    found = _among(tokens, keyword_arguments=syntax == "python")
    return _with_own(found, list(_python_reaches(text))) if syntax == "python" else found


def top_level_names(text: str, syntax: Syntax) -> set[str]:
    """What code defines outside all of its functions and blocks."""
    if syntax == "python":
        try:
            return bound_names(parse_python(text))
        except UserError:
            return set()
    code, depth, names = CText(text), 0, set()
    for index, token in enumerate(code.tokens):
        depth += (token.text in ("(", "{")) - (token.text in (")", "}"))
        if depth == 0 and token.is_word and (_declares(code, index) or code.at(index - 1) == "define"):
            names.add(token.text)
    return names


def replaced(text: str, chosen: list[Mention], name: str) -> str:
    pieces, position = [], 0
    for mention in chosen:
        pieces += [text[position : mention.start], name]
        position = mention.start + len(mention.name)
    return "".join(pieces) + text[position:]


def _python_tokens(text: str, offset: int, braces: bool = True) -> Iterator[Token]:
    for found in _PYTHON_TOKEN.finditer(text):
        if braces and "f" in (found["prefix"] or "").lower():
            yield from _in_braces(found["string"], offset + found.start("string"), True)
        elif not found[0].startswith("#"):
            yield Token(found[0], offset + found.start(), bool(found["word"]))


def _in_braces(text: str, offset: int, conversions: bool) -> Iterator[Token]:
    """The expressions within a print text or an f-string, without their formats."""
    for found in re.finditer(r"\{\{|\{([^{}]*)", text):
        depth = 0
        for token in _python_tokens(found[1] or "", offset + found.start() + 1, braces=False):
            depth += (token.text in "([") - (token.text in ")]")
            if depth == 0 and (token.text == ":" or (conversions and token.text == "!")):
                break
            yield token
        yield Token(";", offset + found.end())


def _among(tokens: list[Token], keyword_arguments: bool = False) -> list[Mention]:
    texts = [*(token.text for token in tokens), "", ""]
    found = []
    path: tuple[str, ...] = ("",)  # of the data that has just ended
    opened: list[tuple[str, ...]] = []
    for index, token in enumerate(tokens):
        before, after = texts[index - 1], texts[index + 1]
        if token.is_word:
            owners = path if before in (".", "->") else ("",) if before == "::" else ()
            if not (keyword_arguments and opened and before in ("(", ",") and after == "="):
                member = texts[index + 2] if after == "." else ""
                found.append(Mention(token.text, token.start, owners, member, after == "("))
            path = (*owners[-8:], token.text)
        elif token.text in ("(", "["):
            opened.append(path if token.text == "[" else ("",))
            path = ("",)
        elif token.text in (")", "]"):
            path = opened.pop() if opened else ("",)
        elif token.text[0] in "\"'" and (before, after) == ("[", "]") and token.text[1:-1].isidentifier():
            found.append(Mention(token.text[1:-1], token.start + 1, opened[-1], quoted=True))
            opened[-1] = (*opened[-1][-8:], token.text[1:-1])
        elif token.text not in (".", "->"):
            path = ("",)
    return found


def _with_own(found: list[Mention], reaches: list[Reach]) -> list[Mention]:
    by_name: dict[str, list[range]] = {}
    for name, start, end in reaches:
        by_name.setdefault(name, []).append(range(start, end))
    return [
        replace(each, own=True) if any(each.start in span for span in by_name.get(each.name, ())) else each
        for each in found
    ]


def _c_reaches(code: CText) -> Iterator[Reach]:
    try:
        closers = code.closers()
    except UserError:
        closers = {}
    opened: list[int] = []
    for index, token in enumerate(code.tokens):
        while opened and closers[opened[-1]] < index:
            opened.pop()
        if index in closers:
            opened.append(index)
        if token.is_word and _declares(code, index):
            last = len(code.tokens) - 1
            if opened:  # a declaration in round brackets holds for the loop or the function that they start
                in_block = code.at(opened[-1]) == "{"
                last = min(last, closers[opened[-1]] if in_block else statement_end(code, closers, opened[-1]))
            yield token.text, token.start, code.tokens[last].end


def _declares(code: CText, index: int) -> bool:
    before = code.at(index - 1)
    if before.isidentifier() and _in_directive(code, index - 1):
        return False
    if before in ("*", "&") and code.at(index - 2) == "auto":
        return True
    if (
        before in ("*", "&")
        and code.at(index - 2).isidentifier()
        and code.at(index - 2) not in ("else", "return", "do")
    ):
        return code.at(index - 3) in ("", ";", "{", "}", "const", "struct") or code.is_declaration(index)
    not_a_type = before in ("sizeof", "and", "or", "not", "delete", "new", "const", "struct", "static")
    return not not_a_type and code.is_declaration(index) and not code.at(index + 1).isidentifier()


def _in_directive(code: CText, index: int) -> bool:
    start = code.tokens[index].start
    return bool(_DIRECTIVE.match(code.text, code.text.rfind("\n", 0, start) + 1))


def _python_reaches(text: str) -> Iterator[Reach]:
    try:
        tree = parse_python(text)
    except UserError:
        return
    lines = re.split(r"(?<=\n)|(?<=\r)(?!\n)", text)
    starts = [0, *accumulate(map(len, lines))]

    def span(node: ast.expr | ast.stmt | ast.arg) -> tuple[int, int]:
        ends = (node.lineno, node.col_offset), (node.end_lineno or 1, node.end_col_offset)
        start, end = (starts[n - 1] + len(lines[n - 1].encode()[:column].decode(errors="ignore")) for n, column in ends)
        return start, end

    def stored(node: ast.AST) -> set[str]:
        return {name.id for name in ast.walk(node) if isinstance(name, ast.Name) and isinstance(name.ctx, ast.Store)}

    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
            arguments = [each for each in ast.walk(node.args) if isinstance(each, ast.arg)]
            outer = {name for each in ast.walk(node) if isinstance(each, ast.Nonlocal) for name in each.names}
            start = span(node.body if isinstance(node, ast.Lambda) else node.body[0])[0]
            yield from ((each.arg, *span(each)) for each in arguments)
            for name in {*(each.arg for each in arguments), *stored(node)} - outer:
                yield name, start, span(node)[1]
        elif isinstance(node, _COMPREHENSIONS):
            (start, end), outside = span(node), span(node.generators[0].iter)
            for name in set().union(*(stored(each.target) for each in node.generators)):
                yield from ((name, start, outside[0]), (name, outside[1], end))
