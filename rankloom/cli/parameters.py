"""The values that the command line gives to a drawing's parameters."""

from collections.abc import Iterator, Sequence

from groundwork.errors import UserError
from groundwork.words import counted


def given_parameters(declared: Sequence[str], settings: Sequence[str], arguments: Sequence[str]) -> dict[str, str]:
    """`settings` are those of -p. `arguments` follow `--`, and are read as the generated program reads its own."""
    given: dict[str, str] = {}
    for name, value in (*map(_setting, settings), *_arguments(declared, arguments)):
        if name in given:
            raise UserError(f"The parameter '{name}' is given twice.", "Leave one of them out.")
        try:
            value.encode()
        except UnicodeEncodeError:
            raise UserError(f"The value of '{name}' is not UTF-8 text.", "Check the terminal's encoding.") from None
        given[name] = value
    return given


def _setting(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (equals and name.strip()):
        raise UserError(f"'{text}' does not set a parameter.", "Write -p NAME=VALUE, as in -p n=100.")
    return name.strip(), value


def _arguments(declared: Sequence[str], arguments: Sequence[str]) -> Iterator[tuple[str, str]]:
    words, names = iter(arguments), iter(declared)
    for word in words:
        if word.startswith("--"):
            name, equals, attached = word[2:].partition("=")
            if (value := attached if equals else next(words, None)) is None:
                raise UserError(f"'{word}' has no value.", f"Write {word}=VALUE.")
            yield name, value
        elif name := next(names, ""):
            yield name, word
        else:
            has = f"{counted(len(declared), 'parameter')}: {', '.join(declared)}" if declared else "no parameters"
            raise UserError(f"The value '{word}' is one too many.", f"The drawing has {has}.")
