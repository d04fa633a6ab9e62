"""Code steps in Python. Each becomes a function, so that the names it makes up stay its own."""

import ast
from collections.abc import Iterator, Mapping

from codegen.expressions.tree import Data, Symbol, Team
from codegen.meaning.names import LAYOUT_NAMES, identifier_from
from codegen.meaning.program import Code
from codegen.meaning.python_code import assigned_names, bound_names, own_nodes, parse_python, python_names
from codegen.targets.context import Context, text_of
from codegen.targets.lines import Lines, verbatim
from codegen.targets.naming import OFFERED
from codegen.targets.python.expressions import PythonExpressions, as_scalar, is_plain_number

_Insertion = tuple[int, int, str]  # line, offset in bytes, text


def write_code_step(context: Context, expressions: PythonExpressions, code: Code, call: Lines, out: Lines) -> None:
    """The function goes to `out`."""
    key, text = text_of(code, "python")
    tree = parse_python(text)
    named, assigned = python_names(tree), {name.id for name in assigned_names(tree)}
    note_helpers(context, tree)
    symbols = {name: found for name, found in code.visible.items() if isinstance(found, Symbol) and name in named}
    arguments = {name: name for name in (*LAYOUT_NAMES, *symbols) if name in named}
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(ast.Name(name), "me" | "count") if isinstance(team := code.visible.get(name), Team):
                arguments[name] = expressions.team(team)
    in_memory = {name: expressions.target(Data(s)) for name, s in symbols.items() if not is_plain_number(Data(s))}
    results = [s for name, s in symbols.items() if s.writable and name in assigned and name not in in_memory]

    function = context.namer.name(code, identifier_from(code.label.lower(), "compute"))
    with out.at(call.place):
        out.call(f"def {function}", list(arguments), ":")
        with out.indented():
            out.add_users(_copying_into_arrays(text, tree, in_memory), key, _within_strings(tree))
            if results or not tree.body:
                out.add(f"return {', '.join(as_scalar(symbol.name, symbol.element) for symbol in results)}".rstrip())
    out.gap(2)
    stored = f"{', '.join(symbol.name for symbol in results)} = " if results else ""
    call.call(stored + function, list(arguments.values()))


def note_helpers(context: Context, tree: ast.Module) -> None:
    """Have the helpers written out that this text of the user's names."""
    offered = {*OFFERED, "sqrt", "log2", "time"}
    context.helpers.update((python_names(tree) & offered) - bound_names(tree) - context.namer.redefined)


def _copying_into_arrays(text: str, tree: ast.Module, targets: Mapping[str, str]) -> list[str]:
    lines = [verbatim(line).encode(errors="replace") for line in text.split("\n")]
    for line, offset, insertion in sorted(_insertions(tree, targets), reverse=True):
        lines[line - 1] = lines[line - 1][:offset] + insertion.encode() + lines[line - 1][offset:]
    return [line.decode() for line in lines]


def _insertions(tree: ast.Module, targets: Mapping[str, str]) -> Iterator[_Insertion]:
    for node in own_nodes(tree):
        if not isinstance(node, ast.Assign | ast.AnnAssign) or not node.value:
            continue
        lefts = node.targets if isinstance(node, ast.Assign) else [node.target]
        arrays = [name for left in lefts for name in assigned_names(left) if name.id in targets]
        for name in arrays:
            yield name.lineno, name.end_col_offset or 0, targets[name.id].removeprefix(name.id)
        if any(name not in lefts for name in arrays):  # in `u, v = v, u`, filling u must not change what v gets
            yield node.value.lineno, node.value.col_offset, "$copy.deepcopy(tuple(("
            yield node.value.end_lineno or 0, node.value.end_col_offset or 0, ")))"


def _within_strings(tree: ast.Module) -> set[int]:
    strings = (node for node in ast.walk(tree) if isinstance(node, ast.Constant | ast.JoinedStr))
    return {line + 1 for node in strings for line in range(node.lineno, node.end_lineno or 0)}
