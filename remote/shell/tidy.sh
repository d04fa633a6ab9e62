# Tidies the node that it is run on: at once, or with "later" as its keeper. Expects what node.sh defines.

if [ "$1" = later ]; then
    for open in /proc/$$/fd/*; do
        case ${open##*/} in 0 | 1 | 2 | 255) ;; *) eval "exec ${open##*/}>&-" ;; esac
    done
    cd /
    # A scheduler that ends the job may kill the keeper soon after it has warned it.
    trap '' HUP TERM
    while any_alive "$scratch/parents"; do sleep 0.5; done
    unset RANKLOOM_JOB # so that the sweep spares it
    exec /bin/sh "$folder/tidy.sh" keeper
fi
tidy
if [ "$1" = keeper ] && [ -s "$folder/exit.$node" ] && [ ! -e "$folder/exit" ]; then
    sleep 1 # for the keepers of the other nodes
    mv "$folder/exit.$node" "$folder/exit"
fi
echo "tidied $node"
