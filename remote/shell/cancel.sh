# Ask the job to stop. The folder "started" goes to whoever makes it first: the job, or this, and then it never starts.
# Expects: folder, command (which takes it out of the queue).

cd "$folder" || exit
true >cancel
if mkdir started 2>/dev/null; then
    echo '- cancelled' >exit.new && mv exit.new exit
    eval "$command"
elif [ ! -e cancel ]; then # the disk is full
    eval "$command"
elif [ "$command" != : ]; then
    # A job that is suspended, or whose first node has died, cannot stop itself.
    (
        trap '' HUP
        waited=0
        while [ -e cancel ] && [ ! -e exit ] && [ "$waited" -lt 60 ]; do
            sleep 1
            waited=$((waited + 1))
        done
        [ "$waited" -lt 60 ] || eval "$command"
    ) </dev/null >/dev/null 2>&1 &
fi
