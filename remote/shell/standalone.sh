# A program without MPI, as the job's only rank. Expects: folder, scratch, start, trace (may be empty), and in "$@"
# the runner and the program.

echo $$ >>"$scratch/ranks"
cd "$start" || exit 1
[ -z "$trace" ] || export RANKLOOM_TRACE="$trace"

# The signal that stops the job must reach the program, which then saves its trace.
exec 3<&0
"$@" <&3 3<&- &
program=$!
trap 'kill "$program"' TERM
until wait "$program"; code=$?; ! kill -0 "$program"; do :; done 2>/dev/null

signal=
[ "$code" -le 128 ] || [ "$code" -ge 160 ] || signal=$(kill -l "$code")
echo "0 $code $signal" >>"$folder/rank_exits"
exit "$code"
