"""Code steps in C and C++. Their text stays as it is, but for the few things of the language that C lacks."""

from codegen.expressions.tree import Data, Reduction, Symbol, Team
from codegen.expressions.types import LONG_BOUNDS, Scalar
from codegen.meaning.c_code import CText
from codegen.meaning.program import Code
from codegen.targets.c.expressions import CExpressions
from codegen.targets.context import Context, text_of
from codegen.targets.lines import Lines, verbatim
from codegen.targets.naming import OFFERED


def write_code_step(context: Context, home: Team, code: Code, lines: Lines) -> None:
    key, text = text_of(code, context.language)
    source = CText(text)
    expressions = CExpressions(context, home, sizes_by_name=True)
    translated = _Translation(context, expressions, code, source).text()
    named = CText(translated).names()
    arrays = (found for name, found in code.visible.items() if isinstance(found, Symbol) and name in named)
    views = [line for array in arrays for line in expressions.arrays.in_code(array)]
    texts = translated.split("\n")
    if len(texts) == 1 and text.endswith(";") and not views and not source.declared():
        lines.add_users(texts, key)
        return
    # Indenting would change a string that runs over several lines.
    continued = {number + 2 for number, line in enumerate(texts) if line.endswith("\\")}
    lines.add("{")
    with lines.indented():
        lines.add(*views)
        lines.add_users(texts, key, range(len(texts) + 1) if 'R"' in text else continued)
    lines.add("}")


def note_helpers(context: Context, source: CText) -> None:
    """Have the helpers written out that this text of the user's calls."""
    own = source.declared() | context.namer.redefined
    for index, name in source.uses():
        if name in (*OFFERED, "min", "max") and name not in own and source.at(index + 1) in ("(", "["):
            context.helpers.add(name)


class _Translation:
    def __init__(self, context: Context, expressions: CExpressions, code: Code, source: CText) -> None:
        self._context, self._expressions, self._source = context, expressions, source
        self._own = source.declared() | context.namer.redefined
        self._visible = {name: found for name, found in code.visible.items() if name not in source.declared()}
        self._closers = source.closers()

    def text(self) -> str:
        source, pieces, position = self._source, [], 0
        for index, name in source.uses():
            start = source.tokens[index].start
            if start >= position and (found := self._replacement(index, name)):
                end = source.tokens[found[1]].end
                pieces += [verbatim(source.text[position:start]), found[0], "\n" * source.text.count("\n", start, end)]
                position = end
        translated = "".join(pieces) + verbatim(source.text[position:])
        note_helpers(self._context, CText(translated))
        return translated

    def _replacement(self, index: int, name: str) -> tuple[str, int] | None:
        """The text that takes the place of the tokens from this one on, and the last of those."""
        at, owner = self._source.at, self._visible.get(name)
        if isinstance(owner, Team) and at(index + 1) == "." and at(index + 2) in ("me", "count"):
            return self._expressions.member(owner, at(index + 2)), index + 2
        if at(index + 1) != "(" or name in self._own:
            return None
        end, array = self._closers[index + 1], self._visible.get(at(index + 2))
        if name == "time" and end == index + 2:
            return "MPI_Wtime()", end
        if name == "abs" and self._context.language == "c":
            return "$absolute", index
        if not isinstance(array, Symbol) or not array.ndim:
            return None
        axis, after = 0, index + 3
        while at(after) == "[":
            axis, after = axis + 1, self._closers[after] + 1
        if name == "len" and after == end and axis < array.ndim:
            return self._expressions.arrays.extent(array, axis), end
        if name in ("sum", "min", "max") and end == index + 3 and isinstance(array.element, Scalar):
            return self._expressions.text(Reduction(name, Data(array), array.element.computed, LONG_BOUNDS)), end
        return None
