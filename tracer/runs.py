"""The run folder: everything about one run, in a form that opens anywhere after being copied."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from groundwork.errors import UserError
from groundwork.files import read_versioned_json, write_versioned_json
from groundwork.findings import Finding, Place

FORMAT = 1

Status = Literal["unfinished", "succeeded", "not_started", "build_failed", "failed", "timed_out", "cancelled"]


class MarkedStep(BaseModel):
    """A step of the drawing. The program marks it by its index in the manifest's list."""

    id: str
    label: str
    process: str


class Manifest(BaseModel):
    name: str
    language: str
    ranks: int
    threads: int | None = None  # that each rank was given; None where that was left to the program
    host: str = "local"
    started: str = ""  # ISO 8601
    parameters: dict[str, str] = {}
    sources: list[str] = []  # of code written by hand: the files or the one folder that were named, within source/
    program: str = ""  # which of that folder's programs
    flags: list[str] = []
    arguments: list[str] = []
    command: list[str] = []  # of a program that was built already
    strict: bool = False
    replay: str = ""  # the folder of the run whose wildcard matches it repeated
    steps: list[MarkedStep] = []
    processes: list[tuple[str, int]] = []  # name and number of ranks, in rank order
    status: Status = "unfinished"
    exit_code: int | None = None
    findings: list[Finding] = []  # why it did not succeed, and warnings


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def manifest_file(self) -> Path:
        return self.path / "run.json"

    @property
    def job_file(self) -> Path:
        """Where the job is, until it has been collected."""
        return self.path / "job.json"

    @property
    def drawing(self) -> Path:
        return self.path / "drawing.loom.yaml"

    @property
    def sources(self) -> Path:
        return self.path / "source"

    @property
    def build_log(self) -> Path:
        return self.path / "build.log"

    @property
    def stdout(self) -> Path:
        return self.path / "stdout.txt"

    @property
    def stderr(self) -> Path:
        return self.path / "stderr.txt"

    @property
    def rank_outputs(self) -> Path:
        """Each rank's share of stdout, as RANK.txt."""
        return self.path / "stdout-by-rank"

    @property
    def partial_files(self) -> Path:
        """What has come of the program's files, until all has."""
        return self.path / "files.part"

    @property
    def files(self) -> Path:
        """What the program wrote."""
        return self.path / "files"

    @property
    def search(self) -> Path:
        """What the last search for its bottleneck found."""
        return self.path / "search.json"

    @property
    def raw(self) -> Path:
        """The monitoring library's records, until they have become the trace."""
        return self.path / "raw"

    @property
    def trace(self) -> Path:
        return self.path / "trace"

    def read_manifest(self) -> Manifest:
        if not self.manifest_file.exists():
            advice = "Name the folder that 'rankloom run' made: it holds a file run.json."
            raise UserError("This is not a run folder.", advice, Place(str(self.path)))
        try:
            return Manifest.model_validate(read_versioned_json(self.manifest_file, FORMAT, "run"))
        except ValidationError as error:
            first = error.errors()[0]
            message = f"This run is damaged at '{'.'.join(map(str, first['loc']))}': {first['msg']}."
            raise UserError(message, "Copy the run folder again.", Place(str(self.manifest_file))) from None

    def write_manifest(self, manifest: Manifest) -> None:
        write_versioned_json(self.manifest_file, FORMAT, manifest.model_dump(mode="json"))
