"""Running sources in this process."""

from pathlib import Path

from groundwork.progress import Progress
from ide.workflows.own_code.running import Launch, SourcesRequest, run_sources
from remote.job import Observer
from viz.analysis.diagnosis import diagnose
from viz.analysis.index import Index

PROGRAMS = Path(__file__).parent / "programs"
STRICT = ["-Wall", "-Wextra", "-Werror"]


def run(path, folder, *arguments, ranks=1, flags=STRICT, input_file=None, **launch):
    launch = Launch(ranks, folder=folder / "run", **{"timeout": 60} | launch)
    request = SourcesRequest([path], launch, folder, list(map(str, arguments)), flags, input_file=input_file)
    return run_sources(request, Observer(), Progress())


def output(result):
    assert result.manifest.status == "succeeded", (result.manifest.findings, result.folder.stderr.read_text())
    return result.folder.stdout.read_text()


def findings(trace):
    return diagnose(Index(trace)).findings


def line_of(path, text):
    return next(number for number, line in enumerate(path.read_text("utf-8").splitlines(), 1) if text in line)
