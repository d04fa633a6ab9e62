"""Seeded damage to files, and the promise that holds whatever the damage: a result or a UserError, and soon.

RANKLOOM_MUTATIONS=100 makes every test that uses `mutations` try a hundred times as many.
"""

import json
import os
import random
import re
import time
from contextlib import contextmanager

from groundwork.errors import UserError

_NUMBER = re.compile(rb"-?\d+(?:\.\d+)?")
_ODD_NUMBERS = [
    *(
        str(sign * ((1 << bits) + step))
        for bits in (15, 20, 31, 32, 55, 63, 64)
        for step in (-1, 0)
        for sign in (1, -1)
    ),
    *("0", "1", "2", "3", "-1", "-2", "7", "99", "1000", "0.5", "1e308", "-1e308", "1e-320", "nan", "inf", "9" * 5000),
    *("", "x", "null", '""', "[]", "{}", "true", "\N{SUPERSCRIPT TWO}"),
]
_ODD_BYTES = [b"\0", b"\xff", b"\n", b"\r", b'"', b"#", b"%", b":", b" ", b"-"]
_ODD_BYTES += [b"\0" * 8, b"\xff" * 8, b"\xff\xff\xff\x7f", b"\x7f\xff\xff\xff", b"\x7f\xf0"]


def mutated(content, seed):
    """The content with one to three faults: cut, flipped, overwritten or moved bytes, lines and numbers."""
    chance, data = random.Random(seed), bytearray(content)
    is_text = b"\0" not in content
    for _ in range(chance.choice((1, 1, 2, 3))):
        at, lines = chance.randrange(len(data) + 1), data.splitlines(keepends=True) or [bytearray()]
        one, other = chance.randrange(len(lines)), chance.randrange(len(lines))
        match chance.randrange(12 if is_text else 8):
            case 0:
                del data[at:]
            case 1:
                del data[at : at + chance.choice((1, 4, 8, 64))]
            case 2:
                data[at:at] = chance.choice([*_ODD_BYTES, data[chance.randrange(at + 1) : at][:200]])
            case 3:
                odd, at = chance.choice(_ODD_BYTES), at // 4 * 4
                data[at : at + len(odd)] = odd
            case 4 | 5 if at < len(data):
                data[at] ^= 1 << chance.randrange(8)
            case 6 | 7 if not is_text:
                source = chance.randrange(len(data) + 1) // 8 * 8
                data[at // 8 * 8 : at // 8 * 8 + 8] = data[source : source + 8]
            case 6:
                lines[one], lines[other] = lines[other], lines[one]
                data = bytearray().join(lines)
            case 7 | 8:
                lines[one : one + 1] = lines[one : one + 1] * chance.choice((0, 0, 2, 20))
                data = bytearray().join(lines)
            case _:
                if found := _NUMBER.search(bytes(data), at):
                    data[found.start() : found.end()] = chance.choice(_ODD_NUMBERS).encode()
    return bytes(data)


def mutations(files, count):
    """Damage one of these files in place for each turn of the loop, and mend it afterwards. Yields the seed."""
    files = sorted(files)
    for seed in range(count * int(os.environ.get("RANKLOOM_MUTATIONS", "1"))):
        path = random.Random(-seed).choice(files)
        whole = path.read_bytes()
        path.write_bytes(mutated(whole, seed))
        try:
            yield seed
        finally:
            path.write_bytes(whole)


@contextmanager
def no_traceback(seed, seconds=5):
    """Within it, a UserError with advice is as good as a result."""
    began = time.process_time()
    try:
        yield
    except UserError as error:
        assert all(finding.message and finding.advice for finding in error.findings), f"seed {seed}: {error}"
    except Exception as error:
        error.add_note(f"The mutation's seed is {seed}.")
        raise
    assert time.process_time() - began < seconds, f"seed {seed} is slow"


def examine(trace):
    """All that `summary` and `diagnose` do with a trace that was read."""
    from viz.analysis.diagnosis import diagnose
    from viz.analysis.index import Index
    from viz.analysis.summary import describe_summary, summarise

    summary, diagnosis = summarise(trace), diagnose(Index(trace))
    assert describe_summary(summary) and diagnosis.verdict
    json.dumps([summary, diagnosis.as_json()], allow_nan=False)
    return diagnosis


def survives_mutations(path, count, files=None):
    """Read another tool's trace after each of `count` mutations of it, or of these files. Gives how many opened."""
    from tracer.formats.registry import read_trace

    opened = 0
    for seed in mutations(files or [path], count):
        with no_traceback(seed):
            examine(read_trace(path))
            opened += 1
    return opened
