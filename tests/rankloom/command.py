"""The real command, as a user's shell would start it."""

import json
import os
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

from tests.rankloom.forking import FORKER

COMMAND = [str(Path(sys.executable).with_name("rankloom"))]


@dataclass(frozen=True)
class Shell:
    folder: Path
    afresh: bool = False  # whether each call starts Python anew, as one about imports must

    def __call__(self, *words, code=0, **environment):
        """A variable that is set to None is removed."""
        environment = {name: str(value) for name, value in (os.environ | environment).items() if value is not None}
        command = [*COMMAND, *map(str, words)]
        done = (not self.afresh and FORKER.run(command, self.folder, environment)) or subprocess.run(
            command,
            cwd=self.folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
        )
        assert done.returncode == code, done.stdout + done.stderr
        assert "rankloom/cli" not in done.stderr, "a traceback of our own"
        return done

    def error(self, *words, code=2, **environment):
        """The one error that the command reports."""
        return only_error(self(*words, code=code, **environment))

    def start(self, *words):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([*COMMAND, *map(str, words)], cwd=self.folder, encoding="utf-8", **pipes)

    def manifest(self, run="run"):
        return json.loads((self.folder / run / "run.json").read_text("utf-8"))

    def write_code(self, language, code, head=""):
        """A drawing that prints "before" and then runs the code, which starts on line 11 if there is no head."""
        (self.folder / "work.loom.yaml").write_text(
            f"format: 1\nlanguage: {language}\n{head}processes:\n  node:\n    count: rest\n    steps:\n"
            '      - print: "before"\n      - barrier:\n'
            f"      - code: the work\n        {language}: |\n{textwrap.indent(code, ' ' * 10)}\n"
            "      - barrier:\n",
            "utf-8",
        )
        return "work.loom.yaml"


def only_error(done):
    errors = [line for line in done.stderr.splitlines() if line.startswith("error: ")]
    assert len(errors) == 1, done.stderr
    return errors[0].removeprefix("error: ")
