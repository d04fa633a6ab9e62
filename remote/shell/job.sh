# The job. It needs nobody to watch it: it owns the time limit, the output and the file "exit".
# That file holds the launcher's exit code and the reason, of which outcomes.py makes a message.
# Expects: job_id, folder, scratch, ranks, source_root, output_limit, what node.sh defines, and the launcher in "$@";
# and, each of which may be empty: fed, seconds and overtime (the reason then), checked, queued, visit, machines.

cd "$folder" || exit
mkdir started 2>/dev/null || [ ! -d started ] || exit 0 # it was cancelled in the queue, or has been run before
printf '%65536s' '' >reserve 2>/dev/null                # room for the file "exit" on a full disk

# Of the ranks on other nodes we know only if one has failed, which should have ended them all.
ranks_have_gone() {
    [ "$(wc -l <"$scratch/ranks")" -ge "$ranks" ] || { [ -n "$visit" ] && grep -qv '^[^ ]* 0 ' rank_exits; } || return 1
    ! any_alive "$scratch/ranks"
}

# Open MPI 4.1's mpiexec may hang after an abort. One that still passes output on is left to finish.
lingers() {
    ranks_have_gone || return 1
    before=$written written=$(ls -ln stdout stderr)
    if [ "$written" = "$before" ]; then idle=$((idle + 1)); else idle=0; fi
    [ "$idle" -ge 3 ]
}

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
    export RANKLOOM_JOB="$job_id"
    trap '' TERM USR1 USR2 XCPU
    ticks=0 idle=0 written=
    while :; do
        [ -e cancel ] && reason=cancelled && break
        [ -e "$scratch/signalled" ] && reason=signalled && break
        [ -n "$timer" ] && ! kill -0 "$timer" && reason=$overtime && break
        ticks=$((ticks + 1))
        [ $((ticks % 5)) = 0 ] && [ -n "$(find stdout stderr -size "+${output_limit}c")" ] && reason=flooded && break
        [ $((ticks % 5)) = 0 ] && lingers && reason=lingered && break
        sleep 0.2
    done
    echo "$reason" >"$scratch/stopped"
    kill "$launcher"
    sleep 3
    kill -9 "$launcher"
}

launch() {
    cd work || exit
    export RANKLOOM_JOB="$job_id"
    if [ -n "$checked" ]; then
        "$@" /bin/sh ../rank.sh check </dev/null >/dev/null 2>&1
        [ ! -e ../alone ] || exit 1
    fi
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
        [ ! -e "$mark" ] || grep -qFx "tidied ${mark#nodes/}" visits || printf '%s ' "${mark#nodes/}"
    done
}

end_family() {
    for child in $(cat /proc/"$1"/task/*/children); do (end_family "$child"); done
    kill -9 "$1"
}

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
    tidy
    lost=
    [ -z "$visit" ] || lost=$(trap '' TERM && tidy_other_nodes)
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
