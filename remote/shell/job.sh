# The job. It needs nobody to watch it: it owns the time limit, the output and the file "exit".
# Expects: job_id, folder, scratch, launch, ranks, source_root, fed and seconds (may be empty), output_limit,
# and the function sweep.

cd "$folder" || exit

ranks_have_gone() {
    [ "$(wc -l <"$scratch/ranks")" -ge "$ranks" ] || return 1
    while read -r pid; do
        if kill -0 "$pid" && ! grep -qs '^State:.Z' "/proc/$pid/status"; then return 1; fi
    done <"$scratch/ranks"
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
    ticks=0 idle=0 written=
    while :; do
        [ -e cancel ] && reason=cancelled && break
        [ -n "$timer" ] && ! kill -0 "$timer" && reason=timed_out && break
        ticks=$((ticks + 1))
        [ $((ticks % 5)) = 0 ] && [ -n "$(find stdout stderr -size "+${output_limit}c")" ] && reason=flooded && break
        [ $((ticks % 5)) = 0 ] && lingers && reason=lingered && break
        sleep 0.2
    done
    echo "$reason" >stopped
    kill "$launcher"
    sleep 3
    kill -9 "$launcher"
}

if mkdir -m 700 "$scratch" "$scratch/buffers" 2>>stderr; then
    input=/dev/null feeder=
    if [ -n "$fed" ] && mkfifo "$scratch/input"; then
        input=$scratch/input
        (export RANKLOOM_JOB="$job_id" && feed) >"$input" 2>/dev/null &
        feeder=$!
    fi
    (cd work && export RANKLOOM_JOB="$job_id" && eval "$launch") <"$input" >>stdout 2>>stderr &
    launcher=$!
    timer=
    if [ -n "$seconds" ]; then
        RANKLOOM_JOB=$job_id sleep "$seconds" &
        timer=$!
    fi
    guard 2>/dev/null &
    guard=$!
    trap ': >cancel' TERM INT
    # A trapped signal ends the wait early.
    until wait "$launcher"; code=$?; ! kill -0 "$launcher" 2>/dev/null; do :; done
    kill -9 "$guard" $timer $feeder 2>/dev/null
    sweep
    if [ -d monitor ]; then
        RANKLOOM_RAW=$folder/raw RANKLOOM_BUFFERS=$scratch/buffers sh monitor/salvage.sh
        RANKLOOM_RAW=$folder/raw sh monitor/locate.sh "$source_root"
    fi
    rm -rf "$scratch"
else
    code=1
fi

reason=ended
[ ! -s stopped ] || read -r reason <stopped
echo "$code $reason" >exit.new && mv exit.new exit
