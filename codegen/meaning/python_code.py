"""What a Python code step names and assigns. It is parsed, never run."""

import ast
from collections.abc import Container, Iterator

from codegen.expressions.syntax import without_syntax_warnings
from groundwork.errors import UserError
from groundwork.findings import Place

_OWN_SCOPE = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda, ast.comprehension)


def parse_python(text: str) -> ast.Module:
    try:
        with without_syntax_warnings():
            return ast.parse(text)
    except SyntaxError as error:
        raise _error(error.lineno, f"This is not valid Python: {error.msg}.", "Mend that line.") from None
    except (ValueError, RecursionError, MemoryError):
        raise _error(1, "This Python cannot be read.", "Nest it less deeply, and remove control characters.") from None


def python_names(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


def own_nodes(tree: ast.AST) -> Iterator[ast.AST]:
    """All nodes but those within functions, classes and comprehensions, whose names are their own."""
    pending = [tree]
    while pending:
        yield (node := pending.pop())
        if not isinstance(node, _OWN_SCOPE):
            pending += ast.iter_child_nodes(node)


def assigned_names(tree: ast.AST) -> list[ast.Name]:
    return [node for node in own_nodes(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)]


def bound_names(tree: ast.Module) -> set[str]:
    """What the code itself defines at its top level."""
    names = {name.id for name in assigned_names(tree)}
    for node in own_nodes(tree):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            names.add(node.name)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
    return names


def check_python_step(text: str, read_only: Container[str], arrays: Container[str]) -> None:
    tree = parse_python(text)
    try:
        with without_syntax_warnings():
            compile(tree, "step", "exec", dont_inherit=True)  # finds a return or break with nothing to leave
    except SyntaxError as error:
        leaves = "outside" in error.msg or "loop" in error.msg
        advice = (
            "Set a variable here, and test it in an if step that holds a break step." if leaves else "Mend that line."
        )
        raise _error(error.lineno, f"This cannot stand in a code step: {error.msg}.", advice) from None
    except RecursionError:
        raise _error(1, "This Python is nested too deeply.", "Split it up.") from None
    nodes = list(own_nodes(tree))
    counters = {name for node in nodes if isinstance(node, ast.For) for name in assigned_names(node.target)}
    named = {node.target for node in nodes if isinstance(node, ast.NamedExpr)}
    for name in assigned_names(tree):
        if name.id in read_only and name not in counters:  # as in C, a loop may have a counter of its own
            raise _error(name.lineno, f"'{name.id}' is read-only.", "Declare a variable, and change that.")
        if name.id in arrays and name in counters | named:
            raise _error(name.lineno, f"'{name.id}' is an array of the process.", "Use another name here.")
    for node in nodes:
        if isinstance(node, ast.Global) or (isinstance(node, ast.ImportFrom) and node.names[0].name == "*"):
            raise _error(node.lineno, "A code step cannot make global names.", "Move this line to the preamble.")


def _error(line: int | None, message: str, advice: str) -> UserError:
    return UserError(message, advice, Place(step_line=line or 1), kind="compile_error")
