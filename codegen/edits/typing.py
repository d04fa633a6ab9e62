"""A step as one typed line, such as `send x to me + 1 on pass`, and back."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from codegen.edits.errors import BadLine, MisplacedStep, check_name
from codegen.edits.slots import Slot, locate, open_blocks
from codegen.edits.steps import change_step, check_place, insert_step, tidy_layout, with_new_id
from codegen.expressions.types import STORABLE
from codegen.model.drawing import LANGUAGES, NO_DATA, NO_NAMES, Drawing, Step, listed_names
from codegen.model.kinds import CASES, COUNTING, FIELD_HELP, KINDS, OPERATIONS
from groundwork.errors import did_you_mean

MAX_LINE = 8000

_OTHER_KINDS = {"recv": "receive", "sendrecv": "exchange", "bcast": "broadcast", "compute": "code"}
_OTHER_KEYS = {"on": ("channel", "hub"), "as": ("sender",), "by": ("op",), "with": ("reduction",)}
# In the order of a line.
_KEYS = ("into", "to", "from", "sender", "channel", "mode", "op", "exclusive", "root", "counts", "into_counts")
_KEYS_LAST = ("over", "hub", "request", "changes", "cost", "reduction", "private", "schedule", "chunk", "message")
_OPERATOR_WORDS = ("if", "else", "and", "or", "not", "in")
_LITERAL = r"`(?:[^`]|``)*`"  # taken as it stands, whatever words it holds
_TOKEN = re.compile(rf"""{_LITERAL}|(?<!\w)(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|\w+(?:\.(?![^\W\d]))?|\S""")
_ASSIGNMENT = re.compile(
    r"[A-Za-z_]\w*(?:\.\w+|\[(?:[^\[\]]|\[(?:[^\[\]]|\[[^\[\]]*\])*\])*\])*"
    r"\s*(?:(?:[-+*/%&|^]|//|\*\*|<<|>>)?=(?!=)|(\+\+|--);?$)"
)


def parse_line(line: str) -> Step:
    """The step has no id yet. What its expressions mean is left to the analysis."""
    if len(line) > MAX_LINE:
        raise BadLine(f"The line is longer than {MAX_LINE:,} characters.", "Put long code into a code step.")
    line = re.sub(r"\s*[\r\n]\s*", " ", line.strip().lstrip("\ufeff"))
    if assignment := _ASSIGNMENT.match(line):
        counter = assignment[1]
        return Step("", "set", f"{line[: assignment.start(1)].strip()} {counter[0]}= 1" if counter else _bare(line))
    word = re.split(r"\W", line, maxsplit=1)[0]
    kind, rest = _OTHER_KINDS.get(word.lower(), word.lower()), line[len(word) :].removeprefix(":").strip()
    if kind == "loop" and not rest:
        return Step("", "while", "true")
    if kind == "parallel":
        rest = re.sub(r"^for\s+", "", rest)
    if kind not in KINDS:
        raise _no_kind(word or line)
    if kind == "print":
        return Step("", kind, _text(rest))
    if not KINDS[kind].fields and KINDS[kind].example:
        subject = _value(kind, "", rest if rest.endswith("`") else _bare(rest))
        _check_range(kind, rest)
        return Step("", kind, subject)
    parts = _split(kind, rest if kind in ("code", "require") else _bare(rest))
    _check_range(kind, parts[""])
    if parts[""] and not KINDS[kind].example:
        raise _stray(kind, parts[""].split()[0])
    fields = {key: _value(kind, key, text) for key, text in parts.items() if key}
    signal = not parts[""] and KINDS[kind].example and fields.keys() & {"channel", "hub"}
    return Step("", kind, NO_DATA if signal else _value(kind, "", parts[""]), fields)


def _check_range(kind: str, text: str) -> None:
    if kind in COUNTING and text and not text.startswith("`") and not re.match(r"\w+\s+in\s+range\s*\(", text):
        raise BadLine(f"A {kind} step counts through a range.", f"Write: {kind} i in range(n)")


def line_of(step: Step) -> str:
    """What `parse_line` reads as this step, but for its code and the steps within it."""
    wanted = _one_line(step)
    keys = [key for key in (*_KEYS, *_KEYS_LAST) if key in wanted.fields]
    for literal in ((), *((key,) for key in ("", *keys))):
        with suppress(BadLine):
            if parse_line(line := _line(wanted, literal)) == wanted:
                return line
    return _line(wanted, ("", *keys))


def insert_line(drawing: Drawing, slot: Slot, line: str) -> tuple[Drawing, str]:
    """Also gives the new step's id."""
    step = with_new_id(drawing, parse_line(line))
    return insert_step(drawing, slot, step), step.id


def retype_step(drawing: Drawing, step_id: str, line: str) -> Drawing:
    """The step keeps its id, its code and the steps within it, and the line breaks of what did not change."""
    found, typed = locate(drawing, step_id), parse_line(line)
    old, shown = found.step, _one_line(found.step)
    code: dict[str, str] = {key: text for key, text in old.fields.items() if key in LANGUAGES}
    if code and typed.kind != "code":
        raise BadLine("This step's code would be lost.", "Start the line with 'code', or add a new step.")
    blocks = old.blocks
    if typed.kind != old.kind and blocks:
        room = open_blocks(typed, found.slot)
        if len(blocks) > 1 or not room or CASES in (*blocks, *room):
            raise MisplacedStep(f"A {typed.kind} step has no room for the steps in this one.", "Move them out first.")
        blocks = {room[0]: next(iter(blocks.values()))}
    fields = {key: old.fields[key] if shown.fields.get(key) == text else text for key, text in typed.fields.items()}
    subject = old.subject if typed.subject == shown.subject else typed.subject
    step = Step(old.id, typed.kind, subject, {**code, **fields}, blocks)
    if step == old:
        return drawing
    if step.kind != old.kind:
        check_place(drawing, found.slot, step)
    return tidy_layout(change_step(drawing, step_id, lambda _: step))


def key_words(kind: str) -> dict[str, str]:
    """The word for each key that a line of this kind can have."""
    return {"on" if key == "channel" else key: key for key in (*_KEYS, *_KEYS_LAST) if key in KINDS[kind].fields}


def open_field(line: str) -> tuple[str, str, str] | None:
    """Of a line that is being typed: its kind, the key that it ends in ("" for the subject), and that key's text.

    None as long as the line is within its first word.
    """
    line = line.lstrip()[:MAX_LINE]
    word = re.split(r"\W", line, maxsplit=1)[0]
    kind, rest = _OTHER_KINDS.get(word.lower(), word.lower()), line[len(word) :]
    if not rest:
        return None
    if kind not in KINDS or _ASSIGNMENT.match(line):
        return "set", "", line
    key, start = "", 0
    for name, _, end in _keys_in(kind, rest):
        if end < len(rest):
            key, start = name, end
    return kind, key, rest[start:].lstrip()


def _keys_in(kind: str, text: str) -> Iterator[tuple[str, int, int]]:
    """A key's word counts only where a value has just ended, so a variable may be called `root` or `counts`."""
    known = {key: key for key in KINDS[kind].fields}
    known |= {word: key for word, keys in _OTHER_KEYS.items() for key in keys if key in known}
    tokens = list(_TOKEN.finditer(text))
    words = [*(token[0] for token in tokens), "", ""]
    depth, key, ended, index = 0, "", not KINDS[kind].example, 0
    while index < len(tokens):
        word, following = words[index : index + 2]
        found = known.get(word) if depth == 0 else None
        leads = index == 0 and following not in (*known, *_OPERATOR_WORDS) and re.match(r"[\w(`]", following)
        if found and (following == ":" if found in LANGUAGES else ended or (leads and kind != "code")):
            start = tokens[index].start()
            index += following == ":" or (word == "on" and following == found == "hub" and words[index + 2] != "")
            yield found, start, tokens[index].end()
            if found in ("message", *LANGUAGES):
                return
            key, ended = found, found == "exclusive"
        else:
            depth = max(depth + (word in "([") - (word in ")]"), 0)
            ended = _ends_value(word) or key == "op" or (kind == "code" and not key)
        index += 1


def _split(kind: str, text: str) -> dict[str, str]:
    parts: dict[str, str] = {}
    key, position = "", 0
    for following, start, end in _keys_in(kind, text):
        parts[key] = text[position:start].strip()
        if following in parts:
            raise BadLine(f"'{text[start:end]}' is given twice.", "Remove one of them.")
        key, position = following, end
    return {**parts, key: text[position:].strip()}


def _value(kind: str, key: str, text: str) -> str:
    if re.fullmatch(_LITERAL, text):
        return text[1:-1].replace("``", "`")
    if key == "exclusive" and not text:
        return "true"
    if key and not text:
        word = "on" if key == "channel" else key
        raise BadLine(f"Something must follow '{word}'.", FIELD_HELP.get(key, "Type the code."))
    if key == "message":
        return _text(text)
    if key in LANGUAGES or (kind == "code" and not key):
        return text
    if key == "op" and text not in OPERATIONS:
        advice = did_you_mean(text, OPERATIONS, f"Use one of: {', '.join(OPERATIONS)}.")
        raise BadLine(f"'{text[:40]}' is not an operation.", advice)
    if key == "changes" or kind == "swap":
        names = listed_names(text[1:-1] if text[:1] + text[-1:] == "[]" else re.sub(r"\s+(and|with)\s+", ",", text))
        text = ", ".join(names) if names or not key else NO_NAMES
    ended = False
    for word in _TOKEN.findall(text):
        if ended and word.isidentifier() and word not in _OPERATOR_WORDS:
            raise _stray(kind, word)
        ended = _ends_value(word)
    if key in ("channel", "hub", "request"):
        check_name(text, key, refusal=BadLine)
    return text


def _ends_value(word: str) -> bool:
    return word not in _OPERATOR_WORDS and (word[0].isalnum() or word[0] in "_)]" or len(word) > 1)


def _bare(text: str) -> str:
    """Without the endings that C and Python have taught."""
    return text.rstrip(";:{ ")


def _text(text: str) -> str:
    if re.fullmatch(_LITERAL, text):
        return text[1:-1].replace("``", "`")
    quoted = re.fullmatch(r"""(\(\s*)?f?(?:"([^"]*)"|'([^']*)')(?(1)\s*\);?)""", text)
    return (quoted[2] or quoted[3] or "") if quoted else text


def _no_kind(word: str) -> BadLine:
    advice = f"Assign, as in x = 3, or start with one of: {', '.join(KINDS)}."
    if word in ("else", "elif"):
        return BadLine(f"'{word}' is not a step of its own.", "Put steps into the else part of an if step.")
    if word in STORABLE:
        return BadLine("A step does not declare a variable.", "Assign, as in x = 3, and declare x in the process.")
    if not word:
        return BadLine("The line is empty.", advice)
    return BadLine(f"'{word[:40]}' is not a kind of step.", did_you_mean(word.lower(), KINDS, advice))


def _stray(kind: str, word: str) -> BadLine:
    words, example = key_words(kind), f"Write something like: {kind} {KINDS[kind].example}".strip()
    advice = f"{example}, and then any of: {', '.join(words)}." if words else example
    return BadLine(f"'{word[:40]}' has no meaning there in a {kind} step.", did_you_mean(word, words, advice))


def _one_line(step: Step) -> Step:
    def joined(text: str) -> str:
        return re.sub(r"\s*[\r\n]\s*", " ", text.strip("\r\n"))

    fields = {key: joined(text) for key, text in step.fields.items() if key not in LANGUAGES}
    return replace(step, id="", subject=joined(step.subject), fields=fields, blocks={})


def _line(step: Step, literal: tuple[str, ...]) -> str:
    def shown(key: str, text: str) -> str:
        return f"`{text.replace('`', '``')}`" if key in literal else text

    if step.kind == "set" and not literal and _ASSIGNMENT.match(step.subject):
        return step.subject
    words = [step.kind, shown("", step.subject) if KINDS[step.kind].example else ""]
    for word, key in key_words(step.kind).items():
        if text := step.fields.get(key):
            words += [word, "" if (key, text) == ("exclusive", "true") else shown(key, text)]
    return " ".join(filter(None, words))
