"""Stand-ins for the commands of OpenPBS, written from its manual pages: no PBS is packaged for Debian.

They take only the options that Rankloom uses, and refuse others. Jobs really run, on the cluster's nodes.
There is one queue, workq. The queue "closed" takes jobs and never starts them.
"""

import json
import os
import re
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

JOBS = Path("/run/cluster/pbs/jobs")
NODES, CORES = ("node1", "node2"), 4
QUEUES = ("closed", "workq")


def jobs():
    return [json.loads(path.read_text()) for path in sorted(JOBS.glob("*/attributes"))]


def save(job, **changes):
    job.update(changes)
    fresh = JOBS / job["id"] / str(os.getpid())
    fresh.write_text(json.dumps(job))
    fresh.replace(fresh.with_name("attributes"))


def directives(script):
    """qsub reads them up to the first command."""
    options, resources = {}, {}
    for line in script.splitlines():
        if line.startswith("#PBS"):
            option, value = shlex.split(line)[1:]
            if option not in ("-N", "-S", "-o", "-j", "-r", "-l", "-q", "-A"):
                sys.exit(f"qsub: directive error: {option} {value}")
            options[option] = value
            if option == "-l":
                resources.update([value.split("=", 1)])
        elif line.strip() and not line.startswith("#"):
            break
    return options, resources


def place(resources):
    """The lines of the node file: one for each MPI process."""
    chunks = []
    for chunk in resources["select"].split("+"):
        if not re.fullmatch(r"\d+(:(ncpus|mpiprocs|ompthreads)=\d+|:mem=\d+[kmg]b)+", chunk):
            sys.exit("qsub: Illegal attribute or resource value select")
        count, *pairs = chunk.split(":")
        chunks += [dict(pair.split("=") for pair in pairs)] * int(count)
    lines, used = [], dict.fromkeys(NODES, 0)
    for chunk in chunks:
        free = [node for node in NODES if used[node] + int(chunk["ncpus"]) <= CORES]
        free = [node for node in free if not (used[node] and resources.get("place") == "scatter")]
        if not free:
            sys.exit("qsub: Job violates queue and/or server resource limits")
        used[free[0]] += int(chunk["ncpus"])
        lines += free[:1] * int(chunk.get("mpiprocs", 1))
    return lines


def qsub(path):
    script = Path(path).read_text()
    options, resources = directives(script)
    queue = options.get("-q", "workq")
    if queue not in QUEUES:
        sys.exit("qsub: Unknown queue")
    nodes = place(resources)
    folder = JOBS / f"{time.time_ns() // 1000 % 10**9}.login"
    folder.mkdir()
    (folder / "script").write_text(script)
    (folder / "nodes").write_text("".join(f"{node}\n" for node in nodes))
    job = {
        "id": folder.name,
        "Job_Name": options["-N"],
        "queue": queue,
        "Output_Path": str(Path(options["-o"]).resolve()),
    }
    job |= {f"Resource_List.{name}": value for name, value in resources.items()}
    if queue == "closed":
        save(
            job, job_state="Q", comment="Not Running: Queue not started. Ask the administrator when it will open again."
        )
    else:
        save(job, job_state="R")
        start = f"{Path(__file__).parent}/bin/stand-in {folder.name} </dev/null >/dev/null 2>&1 &"
        subprocess.run(["ssh", nodes[0], start], check=True)
    print(folder.name)


def mom(number):
    """Runs the job in the home folder, and delivers its output when it has ended."""
    job, folder = next(job for job in jobs() if job["id"] == number), JOBS / number
    limit = sum(int(part) * 60**n for n, part in enumerate(job.get("Resource_List.walltime", "9999").split(":")[::-1]))
    environment = os.environ | {"PBS_JOBID": number, "PBS_NODEFILE": str(folder / "nodes")}
    with (folder / "output").open("ab") as output:
        shell = subprocess.Popen(
            ["/bin/sh", folder / "script"], env=environment, stdout=output, stderr=output, start_new_session=True
        )
        began, ending = time.monotonic(), None
        while shell.poll() is None:
            used = time.monotonic() - began
            if not ending and (used > limit or (folder / "deleted").exists()):
                ending = -29 if used > limit else 271
                if used > limit:
                    os.write(output.fileno(), b"=>> PBS: job killed: walltime %d exceeded limit %d\n" % (used, limit))
                os.killpg(shell.pid, signal.SIGTERM)
            time.sleep(0.05)
    if Path(job["Output_Path"]).parent.is_dir():
        Path(job["Output_Path"]).write_bytes((folder / "output").read_bytes())
    save(job, job_state="F", Exit_status=ending or shell.returncode)


def qselect(*words):
    options = dict(zip(words[::2], words[1::2], strict=True))
    if set(options) - {"-u", "-N"}:
        sys.exit("qselect: invalid option")
    for job in jobs():
        if job["job_state"] != "F" and options.get("-N", job["Job_Name"]) == job["Job_Name"]:
            print(job["id"])


def qstat(*words):
    if words == ("-B", "-f"):
        return print("Server: login\n    default_queue = workq\n")
    if words == ("-Q", "-f"):
        return print("".join(f"Queue: {name}\n    queue_type = Execution\n\n" for name in QUEUES))
    known = {job.pop("id"): job for job in jobs()}
    for number in words[words.index("-f") + 1 :]:
        if number not in known:
            sys.exit(f"qstat: Unknown Job Id {number}")
        if known[number]["job_state"] == "F" and "-x" not in words:
            sys.exit(f"qstat: {number} Job has finished, use -x or -H to obtain historical job information")
        lines = (f"    {name} = {value}" for name, value in known[number].items())
        print(f"Job Id: {number}", *("\n\t".join(re.findall(".{1,78}", line)) for line in lines), "", sep="\n")
    return None


def qdel(*numbers):
    for job in jobs():
        if job["id"] in numbers:
            (JOBS / job["id"] / "deleted").touch()
            if job["job_state"] == "Q":
                save(job, job_state="F")


def pbsdsh(option, line, dashes, *command):
    assert (option, dashes) == ("-n", "--")
    node = Path(os.environ["PBS_NODEFILE"]).read_text().split()[int(line)]
    sys.exit(subprocess.call(["ssh", node, shlex.join(command)]))


def pbsnodes(*_):
    print(*NODES, sep="\n")


commands = {each.__name__: each for each in (qsub, qselect, qstat, qdel, pbsdsh, pbsnodes)}
commands.get(sys.argv[1], mom)(*sys.argv[2:])
