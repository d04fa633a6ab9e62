# Boots a node, inside its namespaces. Arguments: its name, its address, and a command that gives up our privileges.
set -e
name=$1 address=$2
shift 2

echo unwired
read -r _
hostname "$name"
ip link set lo up
ip address add "$address/24" dev eth0
ip link set eth0 up
echo 0 >/proc/sys/net/ipv4/ip_unprivileged_port_start
mount -t sysfs sys /sys || : # it lists the network devices, for UCX
mount -t tmpfs shm /dev/shm

tmp=/run/cluster/nodes/$name/tmp
rm -rf "$tmp"
mkdir -p "$tmp/slurmd"
printf '%s\n' "$KEPT" | while IFS= read -r path; do
    [ -z "$path" ] || { mkdir -p "$tmp${path#/tmp}" && mount --bind "$path" "$tmp${path#/tmp}"; }
done
mount --rbind "$tmp" /tmp
cd /

exec "$@" sh /run/cluster/etc/services.sh "$name"
