"""Real jobs to probe. Each runs until it is told to end, so a slow machine only makes it longer."""

import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from groundwork.progress import Progress
from ide.workflows.jobs.open_jobs import collect_job, discard_job
from ide.workflows.own_code.running import Launch, SourcesRequest, run_sources
from ide.workflows.probing.listening import listening
from rankloom.cli import app
from remote.attending import Detached
from remote.job import Observer, Recording
from tests.support import need
from viz.analysis.probes import Courses, figures_of

PROGRAMS = Path(__file__).parent / "programs"


class Running:
    def __init__(self, job, flag):
        self.job, self.flag, self.id = job, flag, job.record.handle

    def listening(self, budget=0.05):
        return listening(self.job, Observer(), Progress(), budget)

    def end(self):
        self.flag.touch()
        result = collect_job(self.job, Observer(), Progress())
        assert result.manifest.status == "succeeded", result.folder.stderr.read_text()
        return result


@contextmanager
def running(tmp_path, source, ranks, flags=(), probes="auto", host="local", arguments=None):
    need("mpicc", "mpiexec")
    observer, flag = Observer(), tmp_path / "enough"
    observer.leaving = True
    launch = Launch(ranks, host, tmp_path / "run", 170, recording=Recording(probes=probes))
    with pytest.raises(Detached) as left:
        request = SourcesRequest([PROGRAMS / source], launch, tmp_path, arguments or [str(flag)], flags)
        pytest.fail(str(run_sources(request, observer, Progress()).manifest.findings))
    try:
        yield Running(left.value.job, flag)
    finally:
        with suppress(Exception):
            if left.value.job.run.job_file.exists():
                discard_job(left.value.job, Observer(), Progress())


def measure(listener, wishes, is_enough):
    """The courses, once `is_enough` is content with them."""
    courses, deadline = Courses(), time.monotonic() + 60
    while not is_enough(courses):
        assert time.monotonic() < deadline, (courses.dropped, courses.by_function.keys())
        courses.take(listener.exchange(wishes))
    return courses


def total(courses, function, rank=0):
    course = courses.by_function.get(function.id, {}).get(rank)
    return course and figures_of(course.sums.values())


def command(capfd, *words):
    """Its exit code, stdout and stderr."""
    capfd.readouterr()
    code = app(list(map(str, words)), standalone_mode=False)
    return code or 0, *capfd.readouterr()
