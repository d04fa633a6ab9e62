import warnings

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from codegen.expressions.formats import parse_format
from groundwork.errors import UserError
from tests.codegen.expressions.compiling import SCOPE

REFUSED = [
    (" ", "not filled in", "Write something like"),
    ("a && b", "cannot be read", "'and'"),
    ("!a", "cannot be read", "'not'"),
    ("a ? b : c", "cannot be read", "a if condition else b"),
    ("a \u2212 1", "cannot be read", "minus signs"),
    ("007", "cannot be read", "leading zeros"),
    ("(a + 1", "cannot be read", "brackets"),
    ("a = 1", "assigns", "=="),
    ("a # first\n+ b", "cannot hold a comment", "Remove"),
    ("boddy", "'boddy' is not known", "'body'"),
    ("open('f')", "no function 'open'", "code step"),
    ("a.__class__", "has no '__class__'", "record"),
    ("[a for a in v]", "not an expression", "Expressions have"),
    ("a in v", "is an array here", "one element"),
    ("body + 1", "is a record here", ".pos"),
    ("body.poss", "no field 'poss'", "'pos'"),
    ("body.pos[3]", "past the end of an array of 3", "start at 0"),
    ("v[-1]", "negative", "len(a) - 1"),
    ("v[a / 2]", "must be a whole number", "//"),
    ("v[1, 2]", "at most 1 indices", "declared"),
    ("len(v[3:1])", "ends before it starts", "start:end"),
    ("len(v[::-1])", "at least 1", "Reverse"),
    ("len(v[:4611686018427387904 * 4 + a])", "does not fit 64 bits", "smaller"),
    ("s + 1", "Text stands where", "=="),
    ("a % 0", "divides by zero", "divisor"),
    ("block_size(a, b)", "wrong arguments", "block_size(n, parts, i)"),
    ("coords[0]", "no grid", "dims"),
    ("9223372036854775808", "cannot be used", "64 bits"),
    ("1e999", "cannot be used", "double"),
    ("a+" * 600 + "a", "longer than 1,000", "Split"),
    ("-" * 900 + "a", "nested more than 40", "Split"),
    ("(0 < " * 15 + "a" + " < 1)" * 15, "too involved", "Split"),
]


@pytest.mark.parametrize(("text", "message", "cure"), REFUSED, ids=[case[0][:30] for case in REFUSED])
def test_a_refusal_names_the_cure(text, message, cure):
    with pytest.raises(UserError) as caught:
        SCOPE.value(text)
    assert message in caught.value.findings[0].message
    assert cure in caught.value.findings[0].advice


def test_pythons_own_warnings_stay_unseen():
    with warnings.catch_warnings(record=True) as seen:
        warnings.simplefilter("always")
        SCOPE.value(r"1if s == '\d' else 2")
    assert not seen


ATOMS = ["a", "x", "s", "v", "u", "body", "size", "0", "-1", "2.5", "1j", "'t'", "b'b'", "...", "none", "()", "f'{a}'"]
FORMS = ["{}[{}]", "{}[{}:{}]", "{}[{}, ::{}]", "{}.pos", "{}({})", "min({}, {})", "sum({})", "len({})", "int(*{})"]
FORMS += ["({} + {})", "({} / {})", "({} << {})", "({} < {})", "({} is {})", "(~{})", "({} if {} else {})"]
FORMS += ["(lambda: {})", "({}, {})", "({} or {})", "log2({})", "at({})", "time({})", "(y := {})", "{}{}", "(yield {})"]
nonsense = st.recursive(
    st.sampled_from(ATOMS),
    lambda parts: st.builds(lambda form, *three: form.format(*three), st.sampled_from(FORMS), parts, parts, parts),
    max_leaves=9,
)


@settings(max_examples=400)
@given(nonsense | st.text(max_size=8), st.text("<>+0.5dfsx:{}", max_size=3))
def test_any_text_is_understood_or_refused_with_a_cure(text, spec):
    for read in (SCOPE.value, SCOPE.data, lambda text: parse_format(f"{{{text}:{spec}}}", SCOPE.operand)):
        try:
            read(text)
        except UserError as error:
            assert error.findings[0].advice


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{a}", ("d", False, "", "", "")),
        ("{x}", ("g", False, "", "", "")),
        ("{a:+08.3f}", ("f", False, "+0", "8", ".3")),
        ("{a:<4x}", ("x", True, "", "4", "")),
        ("{s:8}", ("s", True, "", "8", "")),
        ("{a > 0}", ("s", True, "", "", "")),
        ("{v[1:3]}", ("d", False, "", "", "")),
        ("{v:s}", ("s", True, "", "", "")),
    ],
)
def test_formats(text, expected):
    (piece,) = parse_format(text, SCOPE.operand)
    assert (piece.letter, piece.left, piece.flags, piece.width, piece.precision) == expected


def test_doubled_braces_are_text():
    assert "".join(parse_format("100% {{a}}", SCOPE.operand)) == "100% {a}"


@pytest.mark.parametrize(
    ("text", "message"),
    [("{a", "no partner"), ("{x:d}", "does not suit"), ("{a:n}", "not a format"), ("{body}", "is a record")],
)
def test_faulty_formats(text, message):
    with pytest.raises(UserError, match=message):
        parse_format(text, SCOPE.operand)
