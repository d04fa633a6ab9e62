"""The manual's drawings print what it leads one to expect, and the sample of format 1 still builds."""

import re
from pathlib import Path

import pytest

from codegen.model.drawing import LANGUAGES
from tests.codegen.targets.building import Built, compiles_cleanly

ROOT = Path(__file__).parents[3]
DRAWINGS = re.findall(
    r"```yaml\n(format: 1\nname: (.*?)\n.*?)```", (ROOT / "docs/language.md").read_text("utf-8"), re.S
)
ON_THREE_RANKS = {
    "shift": ["0 heard from 2", "1 heard from 0", "2 heard from 1"],
    "pi": ["pi is about 3.141593"],
    "squares": ["total 332833500"] * 3,
    "count down": ["worker 0 got 0", "worker 1 got 10"],
    "deal and add": ["total 10"],
}
pytestmark = pytest.mark.parametrize("language", LANGUAGES)


@pytest.mark.parametrize(("text", "name"), DRAWINGS, ids=[name for _, name in DRAWINGS])
def test_a_drawing_of_the_manual_runs(text, name, language, tmp_path):
    assert sorted(Built(text, language, tmp_path).lines(3)) == ON_THREE_RANKS[name]


def test_every_key_of_format_1_builds(language, tmp_path):
    compiles_cleanly((ROOT / "tests/codegen/storage/format-1.loom.yaml").read_text("utf-8"), language, tmp_path)
