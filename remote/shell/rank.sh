# One rank: the launcher starts this, and this starts the program. So only the program is monitored,
# and the first rank to fail is known whatever the launcher.
# Expects: job_id, folder, scratch, ranks, check, output_blocks, start, trace, strict, replay and rank_limit (may be empty), classes, libmpi (candidates, one a line),
# threads, spread, input and enter (may be empty), what node.sh defines, the program in "$@", and our own first argument in task.

# Open MPI starts ranks by ssh without the job's environment.
if [ "$RANKLOOM_JOB" != "$job_id" ]; then
    export RANKLOOM_JOB="$job_id" RANKLOOM_TASK="$task"
    [ -z "$enter" ] || eval "$enter"
fi
export RANKLOOM_RANKS="$ranks" RANKLOOM_ALONE="$folder/alone"
[ -z "$threads" ] || export OMP_NUM_THREADS="$threads"

mkdir -p -m 700 "$scratch" "$scratch/buffers" && [ -O "$scratch" ] || exit 1
if [ "$task" != check ]; then
    echo $$ >>"$scratch/ranks"
    [ -z "$enter" ] || leave_keeper "$PPID"
fi
cd "$start" || exit 1
# The limit that job.sh has set is for the output. The program's own files may have any size.
[ "$(ulimit -S -f)" != "$output_blocks" ] || ulimit -S -f "$(ulimit -H -f)"

# PYTHONPATH splits at colons, and LD_PRELOAD at spaces too. The scratch folder's path has neither.
ln -s "$folder/api/rankloom_trace.py" "$scratch/rankloom_trace.py" 2>/dev/null
export PYTHONPATH="${PYTHONPATH:+$PYTHONPATH:}$scratch"

# mpi4py's wheels fit several MPIs and would load the first that they find.
while IFS= read -r library; do
    [ -z "$MPI4PY_LIBMPI" ] && [ -e "$library" ] || continue
    # Open MPI's wheel can hold no link, so it has a linker script there.
    if [ "$(head -c 5 "$library" | tr -d '\000')" = INPUT ]; then library=${library%/*}/$(sed 's/.*( *//; s/ *).*//' "$library"); fi
    export MPI4PY_LIBMPI="$library"
    case $library in */libmpich.so) # Debian's name for it
        ln -s "$library" "$scratch/libmpi.so.12" 2>/dev/null
        export LD_LIBRARY_PATH="$scratch${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        ;;
    esac
done <<END
$libmpi
END

[ "$task" != check ] || eval "exec $check"

rank=${OMPI_COMM_WORLD_RANK:-${PMIX_RANK:-${PMI_RANK:-${SLURM_PROCID:-?}}}}
[ -z "$input" ] || [ "$rank" != 0 ] || exec <"$input"
traced() {
    RANKLOOM_RAW=$folder/raw RANKLOOM_BUFFERS=$scratch/buffers RANKLOOM_CLASSES=$classes RANKLOOM_RANK_LIMIT=$rank_limit \
        RANKLOOM_STRICT=$strict RANKLOOM_REPLAY=$replay RANKLOOM_SPREAD=$spread \
        LD_PRELOAD=$scratch/librankloom.so${LD_PRELOAD:+:$LD_PRELOAD} "$@"
}

# Starts the program on a core of its own, unbound. In a traced run the library does this better, after MPI_Init.
spread_out() {
    allowed=$(LC_ALL=C taskset -pc $$) || return 0
    core=$(echo "${allowed##* }" | awk -v RS=, -F - -v n="$rank" '{ for (c = $1 + 0; c <= $NF + 0; c++) if (!n--) print c }')
    [ -z "$core" ] || { taskset -pc "$core" $$ && taskset -pc "${allowed##* }" $$; }
}
[ -n "$trace" ] || [ -z "$spread" ] || [ "$ranks" = 1 ] || [ "$rank" = '?' ] || spread_out >/dev/null 2>&1

copier=
[ -z "$trace" ] || ln -s "$folder/monitor/librankloom.so" "$scratch/librankloom.so" 2>/dev/null
if [ -z "$trace" ]; then
    "$@"
elif [ "$ranks" -gt 1 ] && [ "$rank" != '?' ] && mkfifo "$scratch/output.$$" 2>/dev/null; then
    # The launcher gets the same bytes, also the last ones when it ends the job. The copy tells whose they are.
    [ ! -t 1 ] || export RANKLOOM_LINES=yes
    (trap '' TERM INT XFSZ && ulimit -S -f "$output_blocks"; exec tee -a "$folder/by_rank/$rank.txt") <"$scratch/output.$$" 2>/dev/null &
    copier=$!
    traced "$@" >"$scratch/output.$$"
else
    traced "$@"
fi
code=$?

signal=
[ "$code" -le 128 ] || [ "$code" -ge 160 ] || signal=$(kill -l "$code")
echo "$rank $code $signal" >>"$folder/rank_exits"
# Not for long: a child that the program left behind would keep the pipe open.
waited=0
while [ -n "$copier" ] && [ "$waited" -lt 200 ] && kill -0 "$copier" 2>/dev/null; do
    sleep 0.005
    waited=$((waited + 1))
done
exit "$code"
