"""The POSIX shell scripts that run on a host. Values reach them only as quoted variables."""

import shlex
from importlib.resources import files


def assignments(**values: object) -> str:
    return "".join(f"{name}={shlex.quote('' if value is None else str(value))}\n" for name, value in values.items())


def script(*names: str, **values: object) -> str:
    """The named scripts of this folder one after the other, with the variables that they expect."""
    texts = [files(__name__).joinpath(f"{name}.sh").read_text("utf-8") for name in names]
    return assignments(**values) + "".join(texts)


def as_operand(path: str) -> str:
    """A relative path that no program takes for an option."""
    return f"./{path}" if path.startswith(("-", "@")) else path
