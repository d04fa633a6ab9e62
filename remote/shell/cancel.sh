# Ask the job to stop. The folder "started" goes to whoever makes it first: the job, or this, and then it never starts.
# Expects: folder, command (which takes it out of the queue).

cd "$folder" || exit
true >cancel
if mkdir started 2>/dev/null; then
    echo '- cancelled' >exit.new && mv exit.new exit
    eval "$command"
elif [ ! -e cancel ]; then # the disk is full
    eval "$command"
fi
