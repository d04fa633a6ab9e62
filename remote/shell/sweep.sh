# End whatever this job started and left behind. Ranks leave their process group and even their session,
# but all carry the job's id in their environment. Expects: job_id.
sweep() {
    for _ in 1 2 3 4 5 6 7 8 9 10; do
        left=$(grep -lsF "RANKLOOM_JOB=$job_id" /proc/[0-9]*/environ)
        [ -n "$left" ] || break
        for file in $left; do
            file=${file#/proc/}
            kill -9 "${file%/environ}" 2>/dev/null
        done
        sleep 0.02
    done
}
