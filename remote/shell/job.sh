# The job. It needs nobody to watch it: it owns the time limit, the output and the file "exit".
# That file holds the launcher's exit code and the reason, of which outcomes.py makes a message.
# Expects: job_id, folder, scratch, ranks, source_root, output_limit, output_blocks, what node.sh defines, and the launcher in "$@";
# and, each of which may be empty: fed, direct_input, seconds and overtime (the reason then), checked, queued, visit, machines,
# time_granted.

cd "$folder" || exit
mkdir started 2>/dev/null || [ ! -d started ] || exit 0 # it was cancelled in the queue, or has been run before
printf '%65536s' '' >reserve 2>/dev/null                # room for the file "exit" on a full disk

# A rank that fails should end them all, but MPICH 4.0's mpiexec may miss one on another node.
ranks_have_gone() {
    if [ -n "$visit" ] && grep -qv '^[^ ]* 0 ' rank_exits; then return 0; fi
    [ "$(wc -l <"$scratch/ranks")" -ge "$ranks" ] && ! any_alive "$scratch/ranks"
}

# Open MPI 4.1's mpiexec may hang after an abort. One that still passes output on is left to finish.
lingers() {
    ranks_have_gone || return 1
    before=$written written=$(ls -ln stdout stderr)
    if [ "$written" = "$before" ]; then idle=$((idle + 1)); else idle=0; fi
    [ "$idle" -ge 3 ]
}

flooded() { [ -n "$(find stdout stderr -size "+${output_limit}c")" ]; }

# Passes the file stdin on as it grows.
feed() {
    last=
    until [ -n "$last" ]; do
        [ ! -e stdin.end ] || last=yes
        cat || break
        [ -n "$last" ] || sleep 0.1
    done <stdin
}

# Waits for a reason to stop the program, writes it down, and stops it: politely at first.
guard() {
    trap '' TERM USR1 USR2 XCPU
    ticks=0 idle=0 written=
    while :; do
        [ -e cancel ] && reason=cancelled && break
        [ -e "$scratch/signalled" ] && reason=signalled && break
        [ -n "$timer" ] && ! kill -0 "$timer" && reason=$overtime && break
        ticks=$((ticks + 1))
        # If the job itself has been killed, its program must not go on with nobody to limit it.
        [ $((ticks % 5)) = 0 ] && ! is_alive $$ && { tidy; exit; }
        [ $((ticks % 5)) = 0 ] && flooded && reason=flooded && break
        [ $((ticks % 5)) = 0 ] && lingers && reason=lingered && break
        RANKLOOM_JOB=$job_id sleep 0.2
    done
    echo "$reason" >"$scratch/stopped"
    # Grid Engine may kill the job for the tasks that are about to die. Then the keeper makes this the file "exit".
    [ -z "$queued" ] || echo "- $reason" >"exit.$node"
    kill "$launcher"
    RANKLOOM_JOB=$job_id sleep 3
    kill -9 "$launcher"
}

launch() {
    cd work || exit
    export RANKLOOM_JOB="$job_id"
    if [ -n "$checked" ]; then
        "$@" /bin/sh ../rank.sh check </dev/null >/dev/null 2>&1
        [ ! -e ../alone ] || exit 1
    fi
    # The guard looks once a second. This holds between its looks, and without it.
    [ "$(ulimit -S -f)" != unlimited ] || ulimit -S -f "$output_blocks" 2>/dev/null
    exec "$@" /bin/sh ../rank.sh
}

elsewhere() { [ "${1%%.*}" != "${node%%.*}" ]; }

# Prints the nodes on which ranks ran and which did not answer.
tidy_other_nodes() {
    (eval "$visit"; wait) </dev/null >visits 2>&1 &
    visitor=$! waited=0
    while [ "$waited" -lt 100 ] && { kill -0 "$visitor" || [ -n "$(silent_nodes)" ]; } 2>/dev/null; do
        # Where the visit has failed, the keepers get a moment.
        if kill -0 "$visitor" 2>/dev/null; then waited=$((waited + 1)); else waited=$((waited + 5)); fi
        sleep 0.1
    done
    end_family "$visitor" 2>/dev/null
    silent_nodes
}

silent_nodes() {
    for mark in nodes/*; do
        [ ! -e "$mark" ] || [ "$mark" = "nodes/$node" ] || grep -qFx "tidied ${mark#nodes/}" visits || printf '%s ' "${mark#nodes/}"
    done
}

end_family() {
    for child in $(cat /proc/"$1"/task/*/children); do (end_family "$child"); done
    kill -9 "$1"
}

granted=
[ -z "$time_granted" ] || granted=$(eval "$time_granted" 2>/dev/null)
if [ "${granted:-0}" -gt 1 ]; then
    usable=$((granted > 135 ? granted - 30 : granted > 5 ? granted * 4 / 5 - 3 : 1))
    if [ -z "$seconds" ] || [ "$usable" -lt "${seconds%.*}" ]; then seconds=$usable overtime="out_of_time $granted"; fi
fi

reason=ended signalled=
if mkdir -m 700 "$scratch" "$scratch/buffers" 2>>stderr; then
    if [ -n "$visit" ]; then
        mkdir nodes
        leave_keeper $$
    fi
    input=/dev/null feeder=
    if [ -n "$fed" ] && mkfifo "$scratch/input"; then
        input=$scratch/input
        (export RANKLOOM_JOB="$job_id" && feed) >"$input" 2>/dev/null &
        feeder=$!
    fi
    [ -z "$direct_input" ] || input=/dev/null
    launch "$@" <"$input" >>stdout 2>>stderr &
    launcher=$!
    timer=
    if [ -n "$seconds" ]; then
        RANKLOOM_JOB=$job_id sleep "$seconds" &
        timer=$!
    fi
    guard 2>/dev/null &
    guard=$!
    trap 'signalled=yes; true 2>/dev/null >"$scratch/signalled"' TERM INT USR1 USR2 XCPU
    # A trapped signal ends the wait early.
    until wait "$launcher"; code=$?; ! kill -0 "$launcher" 2>/dev/null; do :; done
    kill -9 "$guard" $timer $feeder 2>/dev/null
    [ ! -s "$scratch/stopped" ] || read -r reason <"$scratch/stopped"
    [ "$reason" != ended ] || [ "$code" = 0 ] || ! flooded || reason=flooded
    lost=
    [ -z "$visit" ] || lost=$(trap '' TERM && tidy_other_nodes)
    tidy # last, since it ends this node's keeper
    [ ! -d monitor ] || RANKLOOM_RAW=$folder/raw sh monitor/locate.sh "$source_root"

    if [ "$reason" = cancelled ] || { [ -n "$signalled" ] && [ -z "$queued" ]; }; then
        reason=cancelled
    elif [ -n "$signalled" ]; then
        reason="signalled $lost"
    elif [ -e alone ]; then
        reason=alone
    elif [ -n "$lost" ] && [ "$code $reason" != "0 ended" ]; then
        reason="node_lost $lost"
    fi
else
    code=1 reason="no_scratch $node"
fi

head -c 65536 /dev/zero 2>/dev/null >room || [ "$reason" != ended ] || reason=disk_full
rm -f room reserve
echo "$code $reason" >exit.new && mv exit.new exit
