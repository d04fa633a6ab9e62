"""Text to Python's syntax tree, within limits, with advice for habits from C."""

import ast
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

from groundwork.errors import UserError

MAX_LENGTH = 1000
MAX_DEPTH = 40

_QUOTED = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""")
_HABITS = (
    (r"&&", "Write 'and' for &&."),
    (r"\|\|", "Write 'or' for ||."),
    (r"!(?!=)", "Write 'not' for !."),
    (r"\?", "Write 'a if condition else b' for ?:."),
    (r";\s*$", "Leave out the semicolon."),
    (r"[^\x00-\x7f]", "Use plain quotes, minus signs and spaces."),
    (r"\b0[0-9]", "Leave out leading zeros."),
)


@contextmanager
def without_syntax_warnings() -> Iterator[None]:
    """Python's parser warns of such things as "\\d" on stderr, where it would name no step."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", SyntaxWarning)
        warnings.simplefilter("ignore", DeprecationWarning)
        yield


@lru_cache(4096)
def parse_statement(text: str, example: str) -> ast.stmt:
    """The tree is shared: each edit reads the whole drawing again, and most of it is as before."""
    text = re.sub(r"[\r\n]", " ", text).strip()
    if not text:
        raise UserError("This is not filled in.", f"Write something like: {example}")
    if len(text) > MAX_LENGTH:
        raise UserError(f"The expression is longer than {MAX_LENGTH:,} characters.", "Split it, using constants.")
    if "#" in _QUOTED.sub("", text):  # Python would drop the rest, later lines included
        raise UserError("An expression cannot hold a comment.", "Remove the # and the words after it.")
    try:
        with without_syntax_warnings():
            (statement,) = ast.parse(text).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise not_understood(text, example) from None
    level: list[ast.AST] = [statement]
    for _ in range(MAX_DEPTH):
        level = [child for node in level for child in ast.iter_child_nodes(node)]
        if not level:
            return statement
    raise UserError(f"The expression is nested more than {MAX_DEPTH} deep.", "Split it, using constants.")


def parse_expression(text: str, example: str = "(me + 1) % count") -> ast.expr:
    statement = parse_statement(text, example)
    if isinstance(statement, ast.Assign):
        raise UserError(f"'{text}' assigns, where a value is needed.", "Compare with ==.")
    if not isinstance(statement, ast.Expr):
        raise not_understood(text, example)
    return statement.value


def not_understood(text: str, example: str) -> UserError:
    advice = next((advice for pattern, advice in _HABITS if re.search(pattern, text)), None)
    if text.count("(") != text.count(")") or text.count("[") != text.count("]"):
        advice = "Check that its brackets pair up."
    return UserError(f"'{text[:60]}' cannot be read.", advice or f"Write something like: {example}")
