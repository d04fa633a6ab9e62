# Describe the tools for programs without MPI, in the form of probe.sh. Expects: cc, cxx, runner (may be empty).

say() { printf '%s\0%s\0' "$1" "$2"; }

find_program() {
    case $1 in "~/"*) set -- "$HOME${1#"~"}" ;; esac
    found=$(command -v "$1") && [ -x "$found" ] || return 1
    case $found in /*) printf %s "$found" ;; *) printf %s "$PWD/$found" ;; esac
}

describe() {
    compiler=$(find_program "$2") || return 0
    say "$1.wrapper" "$compiler"
    say "$1.version" "$("$compiler" --version 2>&1 || echo "$compiler")"
}

cd 2>/dev/null
describe c "$cc"
describe cpp "$cxx"
[ -z "$runner" ] || say runner "$(find_program "$runner")"
