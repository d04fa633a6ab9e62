# One rank: the launcher starts this, and this starts the program. So only the program is monitored,
# and the first rank to fail is known whatever the launcher.
# Expects: folder, scratch, start, trace and rank_limit (may be empty), classes, libmpi (candidates, one a line),
# and the program in "$@".

mkdir -p -m 700 "$scratch" "$scratch/buffers" && [ -O "$scratch" ] || exit 1
echo $$ >>"$scratch/ranks"
cd "$start" || exit 1

# PYTHONPATH splits at colons, and LD_PRELOAD at spaces too. The scratch folder's path has neither.
ln -s "$folder/api/rankloom_trace.py" "$scratch/rankloom_trace.py" 2>/dev/null
export PYTHONPATH="${PYTHONPATH:+$PYTHONPATH:}$scratch"

# mpi4py's wheels fit several MPIs and would load the first that they find.
while IFS= read -r library; do
    [ -z "$MPI4PY_LIBMPI" ] && [ -e "$library" ] || continue
    export MPI4PY_LIBMPI="$library"
    case $library in */libmpich.so) # Debian's name for it
        ln -s "$library" "$scratch/libmpi.so.12" 2>/dev/null
        export LD_LIBRARY_PATH="$scratch${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        ;;
    esac
done <<END
$libmpi
END

if [ -n "$trace" ]; then
    ln -s "$folder/monitor/librankloom.so" "$scratch/librankloom.so" 2>/dev/null
    RANKLOOM_RAW=$folder/raw RANKLOOM_BUFFERS=$scratch/buffers RANKLOOM_CLASSES=$classes RANKLOOM_RANK_LIMIT=$rank_limit \
        LD_PRELOAD=$scratch/librankloom.so${LD_PRELOAD:+:$LD_PRELOAD} "$@"
else
    "$@"
fi
code=$?

signal=
[ "$code" -le 128 ] || [ "$code" -ge 160 ] || signal=$(kill -l "$code")
echo "${OMPI_COMM_WORLD_RANK:-${PMIX_RANK:-${PMI_RANK:-?}}} $code $signal" >>"$folder/rank_exits"
exit "$code"
