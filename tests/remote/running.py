"""Running small programs through the pipeline, and seeing what came of it."""

import tempfile
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from groundwork.progress import Progress
from remote.hosts.settings import Host
from remote.job import Job, Observer, Outcome, Program
from remote.pipeline import run_job
from tracer.assemble import assemble_trace
from tracer.runs import Manifest, RunFolder


def in_c(body, files=None, flags=(), language="c"):
    headers = "".join(f"#include <{name}.h>\n" for name in ("mpi", "signal", "stdio", "stdlib", "unistd"))
    source = f"""{headers}int main(int argc, char **argv) {{
        int rank, size;
        MPI_Init(&argc, &argv); setvbuf(stdout, NULL, _IOLBF, BUFSIZ);
        MPI_Comm_rank(MPI_COMM_WORLD, &rank); MPI_Comm_size(MPI_COMM_WORLD, &size);
        {body}
        return MPI_Finalize();
    }}\n"""
    name = f"main.{language}"
    return Program("test", language, {name: source.encode(), **(files or {})}, (name,), flags)


def in_python(body):
    source = f"from mpi4py import MPI\nworld = MPI.COMM_WORLD\nrank, size = world.rank, world.size\n{body}\n"
    return Program("test", "python", {"main.py": source.encode()}, ("main.py",))


SIZE_IN_C = in_c('MPI_Barrier(MPI_COMM_WORLD); if (!rank) printf("%d ranks\\n", size);')
SIZE_IN_PYTHON = in_python('world.Barrier()\nif not rank: print(size, "ranks")')


@dataclass
class Person(Observer):
    """Answers as told, and remembers what they saw and were asked."""

    trusting: bool = False
    secret: str | None = None
    on_output: object = None
    questions: list = field(default_factory=list)
    seen: dict = field(default_factory=lambda: {"stdout": b"", "stderr": b""})

    def output(self, stream, data):
        self.seen[stream] += data
        if self.on_output:
            self.on_output(self.seen["stdout"])

    def confirm(self, question):
        self.questions.append(question)
        return self.trusting

    def ask_secret(self, prompt):
        self.questions.append(prompt)
        return self.secret


@dataclass
class Result:
    outcome: Outcome
    run: RunFolder
    stages: list

    @property
    def stdout(self):
        return self.run.stdout.read_text()

    @property
    def message(self):
        return self.outcome.finding.message


@dataclass
class Runner:
    host: Host
    folder: Path

    def on(self, host):
        return replace(self, host=host)

    def having(self, **settings):
        return self.on(self.host.model_copy(update=settings))

    def __call__(self, program, ranks=2, person=None, progress=None, **options):
        run, stages = RunFolder(Path(tempfile.mkdtemp(prefix="a 'rün' ", dir=self.folder))), []
        progress = progress or Progress(lambda stage, fraction: stages.append(stage))
        outcome = run_job(Job(program, ranks, **options), self.host, run, person or Person(), progress)
        return Result(outcome, run, stages)


def trace_of(result, ranks):
    result.run.write_manifest(Manifest(name="test", language="c", ranks=ranks, host="test", started=""))
    return assemble_trace(result.run, Progress())


def is_running(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    return False
