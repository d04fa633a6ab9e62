"""Which names a drawing may give to things, so that they work in every target language."""

import keyword
import re
import unicodedata

from codegen.expressions.compiler import FUNCTIONS, GRID_ARRAYS, LITERALS
from groundwork.errors import UserError

MAX_LENGTH = 63
LAYOUT_NAMES = ("rank", "size", "me", "count")

_C = """auto break case char const continue default do double else enum extern float for goto if inline int long
register restrict return short signed sizeof static struct switch typedef typeof union unsigned void volatile while
asm bool"""
_CPP = """alignas alignof and_eq bitand bitor catch char8_t char16_t char32_t co_await co_return co_yield compl concept
const_cast consteval constexpr constinit decltype delete dynamic_cast explicit export friend mutable namespace new
noexcept not_eq nullptr operator or_eq private protected public reinterpret_cast requires static_assert static_cast
template this thread_local throw typeid typename using virtual wchar_t xor xor_eq"""
# What the generated functions call, and macros that would rewrite a variable.
_LIBRARY = """fail np MPI main std range bool printf fflush putchar free memmove strcmp fmin fmax fabs labs pow
stdin stdout stderr errno linux unix offsetof NULL EOF NAN INFINITY FILE BUFSIZ M_PI M_E RAND_MAX INT_MAX INT_MIN
LONG_MAX LONG_MIN"""

KEYWORDS = {
    **dict.fromkeys(_CPP.split(), "a keyword of C++"),
    **dict.fromkeys(keyword.kwlist, "a keyword of Python"),
    **dict.fromkeys(_C.split(), "a keyword of C"),
}
BUILT_IN = {*LAYOUT_NAMES, *GRID_ARRAYS, *FUNCTIONS, *LITERALS, "any", *_LIBRARY.split()}


def identifier_from(text: str, otherwise: str) -> str:
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return "_".join(re.findall("[A-Za-z0-9]+", plain)).lstrip("0123456789_")[:40].rstrip("_") or otherwise


def check_label(name: str, what: str) -> None:
    """For channels, hubs and requests, which only ever form part of a name in the code."""
    if not re.fullmatch("[A-Za-z][A-Za-z0-9_]*", name) or len(name) > MAX_LENGTH:
        advice = f"Use up to {MAX_LENGTH} letters, digits and _, starting with a letter: {identifier_from(name, 'x')}."
        raise UserError(f"'{name[:70]}' cannot name a {what}.", advice)


def check_word(name: str, what: str) -> None:
    """For processes and the fields of records, which only ever stand beside a dot."""
    check_label(name, what)
    if name in KEYWORDS:
        raise UserError(f"'{name}' is {KEYWORDS[name]}, so it cannot name a {what}.", f"Call it my_{name}.")


def check_name(name: str, what: str) -> None:
    check_word(name, what)
    if name in BUILT_IN or name.startswith(("MPI_", "TAG_", "rankloom")):
        raise UserError(f"'{name}' is a built-in name, so it cannot name a {what}.", f"Call it my_{name}.")
