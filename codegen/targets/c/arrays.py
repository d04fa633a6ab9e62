"""Arrays: pointers with sizes beside them in C, a small class in C++."""

from collections.abc import Sequence

from codegen.expressions.tree import Symbol
from codegen.targets.c.spelling import string, type_name
from codegen.targets.naming import Namer


class CArrays:
    """A fixed array is a pointer to its rows. One that can be resized is flat, since a C type cannot change."""

    def __init__(self, namer: Namer) -> None:
        self._namer = namer

    def is_flat(self, array: Symbol) -> bool:
        return array.resizable and array.ndim > 1

    def storage(self, array: Symbol) -> str:
        return self._namer.beside(array, "data") if self.is_flat(array) else self._namer.of(array)

    def pointer(self, array: Symbol) -> str:
        return self.storage(array)

    def extent(self, array: Symbol, axis: int) -> str:
        names = {1: ["length"], 2: ["rows", "columns"]}.get(array.ndim)
        return self._namer.beside(array, names[axis] if names else f"size{axis}")

    def sizes(self, array: Symbol, shape: Sequence[str] | None) -> list[tuple[str, str]]:
        """The variables that hold the array's sizes, with their declarations."""
        names = [self.extent(array, axis) for axis in range(array.ndim)]
        if shape is None:
            return [(name, f"int {name} = 0;") for name in names]
        return [(name, f"const int {name} = {size};") for name, size in zip(names, shape, strict=True)]

    def declaration(self, array: Symbol, shape: Sequence[str] | None) -> str:
        if shape is None:
            return f"{type_name(array.element)} *{self.storage(array)} = NULL;"
        return f"{self._rows(array, shape)} = {self._allocation(array, shape)};"

    def in_code(self, array: Symbol) -> list[str]:
        """What a code step needs in order to write u[i][j]."""
        shape = [self.extent(array, axis) for axis in range(array.ndim)]
        return [f"{self._rows(array, shape)} = (void *){self.storage(array)};"] if self.is_flat(array) else []

    def resize(self, array: Symbol, shape: Sequence[str], fit: Sequence[bool]) -> list[str]:
        extents = [self.extent(array, axis) for axis in range(array.ndim)]
        lines = [
            f"{extent} = {size if fits else f'$array_size({string(array.name)}, {size})'};"
            for extent, size, fits in zip(extents, shape, fit, strict=True)
            if extent != size
        ]
        return [*lines, *self.release(array), f"{self.storage(array)} = {self._allocation(array, extents)};"]

    def swap(self, first: Symbol, second: Symbol) -> list[str]:
        axes = range(first.ndim if first.resizable else 0)
        return [
            f"$SWAP(void *, {self.storage(first)}, {self.storage(second)});",
            *(f"$SWAP(int, {self.extent(first, axis)}, {self.extent(second, axis)});" for axis in axes),
        ]

    def release(self, array: Symbol) -> list[str]:
        return [f"free({self.storage(array)});"]

    def _rows(self, array: Symbol, shape: Sequence[str]) -> str:
        name, inner = self._namer.of(array), "".join(f"[{size}]" for size in shape[1:])
        return f"{type_name(array.element)} " + (f"(*{name}){inner}" if inner else f"*{name}")

    def _allocation(self, array: Symbol, shape: Sequence[str]) -> str:
        factors = (size if size.isalnum() or size.isidentifier() else f"({size})" for size in shape[1:])
        columns = "1" if len(shape) == 1 else shape[1] if len(shape) == 2 else f"(long){' * '.join(factors)}"
        return f"$allocate({string(array.name)}, {shape[0]}, {columns}, sizeof({type_name(array.element)}))"


class CppArrays(CArrays):
    def is_flat(self, array: Symbol) -> bool:
        return False

    def pointer(self, array: Symbol) -> str:
        return f"{self.storage(array)}.data()"

    def extent(self, array: Symbol, axis: int) -> str:
        return self.storage(array) + (".size()" if array.ndim == 1 else f".extent({axis})")

    def sizes(self, array: Symbol, shape: Sequence[str] | None) -> list[tuple[str, str]]:
        return []

    def declaration(self, array: Symbol, shape: Sequence[str] | None) -> str:
        arguments = string(array.name) + (f", {{{', '.join(shape)}}}" if shape else "")
        return f"$Array<{type_name(array.element)}, {array.ndim}> {self.storage(array)}({arguments});"

    def resize(self, array: Symbol, shape: Sequence[str], fit: Sequence[bool]) -> list[str]:
        return [f"{self.storage(array)}.resize({{{', '.join(shape)}}});"]

    def swap(self, first: Symbol, second: Symbol) -> list[str]:
        return [f"std::swap({self.storage(first)}, {self.storage(second)});"]

    def release(self, array: Symbol) -> list[str]:
        return []
