# Make a file by running a command, or take it from the host's earlier builds. Prints what the command printed.
# Expects: product, command, builds, key (empty when the result must not be kept).

kept=$builds/$key
take_kept() {
    if [ -n "$key" ] && cp "$kept" "$product" 2>/dev/null && cat "$kept.log" 2>/dev/null; then
        touch "$kept" "$kept.log"
        exit 0
    fi
}
take_kept
[ -n "$command" ] || exit 1

# Of jobs that start together, one builds and the others wait for it. Where there are no locks, all build.
if [ -n "$key" ] && command -v flock >/dev/null && { command exec 9>"$kept.lock"; } 2>/dev/null; then
    flock -w 300 9 2>/dev/null
    take_kept
fi

(export LC_ALL=C GCC_COLORS= && eval "$command") </dev/null >"$product.log" 2>&1 9>&-
code=$?
cat "$product.log"
if [ "$code" = 0 ] && [ -n "$key" ]; then
    # Renaming is atomic, so jobs that build the same thing together never see half a file.
    new=$kept.$RANKLOOM_JOB
    cp "$product.log" "$new" && mv "$new" "$kept.log" && cp "$product" "$new" && mv "$new" "$kept"
    find "$builds" -type f -name 'rankloom-*' -mtime +30 -exec rm -f {} +
fi
exit "$code"
