"""How C writes types and strings."""

from codegen.expressions.types import Element, Scalar
from codegen.targets.lines import verbatim

_TYPES = {Scalar.CHAR: "unsigned char", Scalar.STRING: "char *"}
_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\t": "\\t"}


def type_name(element: Element) -> str:
    return _TYPES.get(element, str(element)) if isinstance(element, Scalar) else element.name


def constant(element: Element, name: str) -> str:
    return f"const char *const {name}" if element is Scalar.STRING else f"const {type_name(element)} {name}"


def string(text: str) -> str:
    escaped = "".join(_ESCAPES.get(character) or _plain_or_octal(character) for character in text)
    while "??" in escaped:  # it could start a trigraph
        escaped = escaped.replace("??", "?\\?")
    return verbatim(f'"{escaped}"')


def _plain_or_octal(character: str) -> str:
    if character.isprintable():
        return character
    return "".join(f"\\{byte:03o}" for byte in character.encode(errors="replace"))
