# Starts a node's daemons, says "up" when they serve, and stays as its first process. Argument: the node's name.
set -e
. /run/cluster/etc/environment
exec 3>&1 >&2 </dev/null

soon() {
    deadline=$(($(date +%s) + 90))
    until eval "$1" >/dev/null 2>&1; do
        [ "$(date +%s)" -lt $deadline ] || { echo "Gave up waiting for: $1" && exit 1; }
        sleep 0.1
    done
}

# Debian names them so, and gives them their usual names only when they are installed. Slurm 24 insists on those.
daemon() { mkdir -p /tmp/bin && ln -sf "$(command -v "$1-wlm" || command -v "$1")" "/tmp/bin/$1" && echo "/tmp/bin/$1"; }

/usr/sbin/sshd -D -e -f /run/cluster/etc/sshd_config 3>&- &
if [ "$1" = login ]; then
    munged --force --key-file=/run/cluster/etc/munge.key --seed-file=/tmp/munge.seed --log-file=/tmp/munge.log 3>&-
    "$(daemon slurmctld)" -D 3>&- &
    . /run/cluster/etc/gridengine.sh
    soon 'scontrol ping | grep UP'
else
    "$(daemon slurmd)" -D -d "$(daemon slurmstepd)" 3>&- &
    SGE_ND=1 sge_execd 3>&- &
    soon "sinfo -h -n $1 -o %t | grep -E '^(idle|mix|alloc)$'"
    soon "qstat -f -q '*@$1' | grep -E 'lx-[a-z0-9]+ *$'"
fi
echo up >&3
wait
