#!/bin/sh
# Turns the addresses that the ranks noted into files and lines, while the program is still at hand.
# Paths below the folder "$1" become relative. Without addr2line, calls have no sites.
cd "$RANKLOOM_RAW" 2>/dev/null || exit 0
export LC_ALL=C
tab=$(printf '\t')
printf 'root\t%s\n' "$1" "$(cd "$1" 2>/dev/null && pwd -P)" >places
command -v addr2line >/dev/null || exit 0
addresses=$(find . -name '*.notes' -exec cat {} + | grep -a "^address$tab" | cut -f 3- | sort -u)
printf '%s\n' "$addresses" | cut -f 2- | sort -u | while IFS= read -r module; do
    [ -f "$module" ] || continue
    printf 'module\t%s\n' "$module"
    printf '%s\n' "$addresses" | while IFS=$tab read -r address owner; do
        [ "$owner" != "$module" ] || echo "0x$address"
    done | DEBUGINFOD_URLS= addr2line -a -f -i -C -e "$module" 2>/dev/null
done >>places
exit 0
