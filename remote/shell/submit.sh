# Submit the job once, however often this is run. Prints "accepted", "failed" or "unknown", then the command's output,
# a NUL and its errors.
# Expects: folder, command.

cd "$folder" || exit
trap '' HUP PIPE # the connection may go at any time
if mkdir submission 2>/dev/null; then
    if (eval "$command") </dev/null >submission/out 2>submission/errors; then : >submission/accepted; else : >submission/failed; fi
elif [ ! -d submission ]; then
    mkdir submission # for its complaint
    exit 1
fi

# An earlier call may still be at it.
verdict=unknown waited=0
while [ "$waited" -lt 60 ]; do
    [ -e submission/accepted ] && verdict=accepted && break
    [ -e submission/failed ] && verdict=failed && break
    sleep 1
    waited=$((waited + 1))
done
echo "$verdict"
cat submission/out
printf '\0' # what login scripts print is on stderr
cat submission/errors
