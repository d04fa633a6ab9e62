"""What tests of every package need."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


def need(*programs):
    """Skip where a program is missing. In CI that is a failure: the set-up must have installed it."""
    missing = [program for program in programs if not shutil.which(program)]
    if missing:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"not installed: {', '.join(missing)}")


def outside_sample(name):
    """A sample file that is kept beside the checkout, not in it."""
    path = ROOT.parent / "shared" / name
    if not path.exists():
        pytest.skip(f"no outside sample {name}")
    return path
