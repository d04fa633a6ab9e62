"""The first process inside the cluster's namespaces. It wires and boots the nodes, and passes connections in.

It reads requests, and writes answers, as lines of JSON.
"""

import json
import os
import select
import signal
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

FOLDER, PACKAGES, DOOR, ADDRESSES = sys.argv[1], sys.argv[2], int(sys.argv[3]), json.loads(sys.argv[4])
AS_USER = ["setpriv", "--inh-caps=-all", "--ambient-caps=-all"]

# The packages are laid over /usr, where they expect to be.
PREPARE = """
mount -t tmpfs run /run
mkdir /run/cluster /run/packages /run/munge
mount --bind "$1" /run/cluster
mount --bind "$2/usr" /run/packages
mount -t overlay overlay -o lowerdir=/run/packages:/usr /usr
for file in passwd group hosts; do mount --bind /run/cluster/etc/$file /etc/$file; done
mount -t tmpfs -o size=4m small /run/cluster/small
ip link add name switch type bridge
ip address add 10.77.0.1/24 dev switch
ip link set switch up
"""

nodes = {}


def shell(script, *arguments):
    subprocess.run(["sh", "-ec", script, "sh", *map(str, arguments)], check=True, stdout=sys.stderr)


def start(name):
    number = list(ADDRESSES).index(name)
    namespaces = f"--net --uts --ipc --mount --pid --fork --kill-child --mount-proc --time --monotonic {number * 5000}"
    with Path(f"/run/cluster/logs/{name}").open("a") as log:
        command = ["unshare", *namespaces.split(), "sh", "/run/cluster/etc/node.sh", name, ADDRESSES[name], *AS_USER]
        node = nodes[name] = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log)
    expect(node, b"unwired\n")
    # A fixed hardware address keeps the others' caches right when a node comes back.
    wire = f"ip link add name to{node.pid} type veth peer name eth0 address 02:00:00:00:00:0{number} netns {node.pid}"
    shell(f"{wire}; ip link set to{node.pid} master switch up")
    node.stdin.write(b"wired\n")
    node.stdin.flush()


def expect(node, line):
    if node.stdout.readline() != line:
        sys.exit("A node did not boot.")


def first_process(name):
    return int(Path(f"/proc/{nodes[name].pid}/task/{nodes[name].pid}/children").read_text())


def boot(*names):
    for name in names:
        start(name)
    for name in names:
        expect(nodes[name], b"up\n")


def kill(name):
    os.kill(first_process(name), signal.SIGKILL)
    nodes.pop(name).communicate()


def run(name, command):
    enter = ["nsenter", f"--target={first_process(name)}", "--net", "--uts", "--ipc", "--mount", "--pid", *AS_USER]
    script = f". /run/cluster/etc/environment; export HOME=/run/cluster/home; cd\n{command}"
    done = subprocess.run([*enter, "sh", "-c", script], stdin=subprocess.DEVNULL, capture_output=True, text=True)
    return done.stdout + done.stderr


def pump(source, target):
    source.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with suppress(OSError):
        while data := source.recv(1 << 16):
            target.sendall(data)
    with suppress(OSError):
        target.shutdown(socket.SHUT_RDWR)


def relay(visitor):
    with suppress(OSError), visitor, socket.create_connection((ADDRESSES["login"], 22)) as sshd:
        back = threading.Thread(target=pump, args=(sshd, visitor), daemon=True)
        back.start()
        pump(visitor, sshd)
        back.join()


def admit():
    """The door was opened outside, so it still listens on the machine's loopback."""
    door = socket.socket(fileno=DOOR)
    while True:
        threading.Thread(target=relay, args=(door.accept()[0],), daemon=True).start()


def end_with_owner():
    """When the first process ends, the kernel ends all others."""
    poll = select.poll()
    poll.register(sys.stdin, select.POLLHUP)
    poll.poll()
    os._exit(0)


threading.Thread(target=end_with_owner, daemon=True).start()
shell(PREPARE, FOLDER, PACKAGES)
boot("login")
boot(*list(ADDRESSES)[1:])
threading.Thread(target=admit, daemon=True).start()
print("null", flush=True)
for request in sys.stdin:
    action, *arguments = json.loads(request)
    print(json.dumps({"run": run, "kill": kill, "boot": boot}[action](*arguments)), flush=True)
