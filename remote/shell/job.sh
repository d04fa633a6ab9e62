# The job. It needs nobody to watch it: it owns the time limit, the output and the file "exit".
# Expects: job_id, folder, scratch, launch, seconds (may be empty), output_limit, and the function sweep.

cd "$folder" || exit

# Waits for a reason to stop the program, writes it down, and stops it: politely at first.
guard() {
    export RANKLOOM_JOB="$job_id"
    ticks=0
    while :; do
        [ -e cancel ] && reason=cancelled && break
        [ -n "$timer" ] && ! kill -0 "$timer" && reason=timed_out && break
        ticks=$((ticks + 1))
        [ $((ticks % 5)) = 0 ] && [ -n "$(find stdout stderr -size "+${output_limit}c")" ] && reason=flooded && break
        sleep 0.2
    done
    echo "$reason" >stopped
    kill "$launcher"
    sleep 3
    kill -9 "$launcher"
}

if mkdir -m 700 "$scratch" "$scratch/buffers" 2>>stderr; then
    (cd work && export RANKLOOM_JOB="$job_id" && eval "$launch") </dev/null >>stdout 2>>stderr &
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
    kill -9 "$guard" $timer 2>/dev/null
    sweep
    if [ -d monitor ]; then
        RANKLOOM_RAW=$folder/raw RANKLOOM_BUFFERS=$scratch/buffers sh monitor/salvage.sh
        RANKLOOM_RAW=$folder/raw sh monitor/locate.sh "$folder/work"
    fi
    rm -rf "$scratch"
else
    code=1
fi

reason=ended
[ ! -s stopped ] || read -r reason <stopped
echo "$code $reason" >exit.new && mv exit.new exit
