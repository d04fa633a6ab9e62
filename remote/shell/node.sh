# Leaving a node as it was found. Expects: job_id, folder, scratch, and the function sweep.

node=$(uname -n)

is_alive() { kill -0 "$1" && ! grep -qs '^State:.Z' "/proc/$1/status"; }

any_alive() {
    while read -r pid; do
        if is_alive "$pid"; then return 0; fi
    done <"$1"
    return 1
} 2>/dev/null

# Ends what is left of the job here, saves the buffers of dead ranks, and removes the scratch folder.
tidy() {
    sweep
    if [ -O "$scratch" ] && mkdir "$scratch/tidying" 2>/dev/null; then
        [ ! -d "$folder/monitor" ] ||
            RANKLOOM_RAW=$folder/raw RANKLOOM_BUFFERS=$scratch/buffers sh "$folder/monitor/salvage.sh"
        rm -rf "$scratch"
    else
        for _ in 1 2 3 4 5 6 7 8 9 10; do [ ! -d "$scratch/tidying" ] || sleep 1; done
    fi
    rm -f "$folder/nodes/$node"
}

# Leaves a keeper, who tidies the node once the given process has gone, in case the job cannot come to do it.
# Only bash can close the launcher's descriptors, which are how it learns that a rank has died.
leave_keeper() {
    echo "$1" >>"$scratch/parents"
    mkdir "$scratch/kept" 2>/dev/null || return 0
    true >"$folder/nodes/$node"
    { command -v setsid && command -v bash; } >/dev/null || return 0
    (RANKLOOM_JOB=$job_id setsid bash "$folder/tidy.sh" later </dev/null >/dev/null 2>&1 &)
}
