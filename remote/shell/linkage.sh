# Find out how a command is linked with MPI. Prints fields that each end with a NUL: a name, then its value.
# Expects: start (may be empty), mpicc, and the command in "$@".

say() { printf '%s\0%s\0' "$1" "$2"; }
job=$PWD
cd "$start" 2>/dev/null || cd || exit
say start "$PWD"
export LC_ALL=C

program_named() {
    case $1 in -*) return 1 ;; esac
    if [ -f "./$1" ] && [ -x "./$1" ]; then found=./$1; else found=$(command -v "$1") || return 1; fi
    [ -f "$found" ] && [ -x "$found" ] && printf %s "$found"
}
is_binary() { [ "$(head -c 4 "$1" | tr -dc A-Z)" = ELF ]; }
mpi_of() { ldd "$1" 2>/dev/null | grep -E '^.(libmpi|libmpich|libmpi_abi|libmpi_cray|libmpi_ibm)\.so' | head -n 1; }
path_in() { path=${1#*=> } && readlink -f "${path% (0x*}"; }
name_in() { name=${1%% =>*} && printf %s "${name#?}"; }

# Succeeds for a file that has MPI in it, one way or the other.
examine() {
    is_binary "$1" || return 1
    library=$(mpi_of "$1")
    if [ -n "$library" ]; then
        kind=shared
    elif grep -q PMPI_Comm_rank "$1" && grep -q PMPI_Type_commit "$1"; then
        kind=static
    else
        return 1
    fi
    program=$1
}

# The program may stand behind `env`, an interpreter or a script.
examine_word() {
    case ${1##*/} in python | python[0-9]*)
        python=$(program_named "$1") || return 1
        package=$("$python" -c 'import mpi4py; print(mpi4py.__path__[0])' 2>/dev/null </dev/null) || return 1
        # Only an mpi4py that was built for one MPI has this file.
        for module in "$package"/MPI.cpython*.so; do [ -f "$module" ] && examine "$module" && return; done
        return 1
        ;;
    esac
    file=$(program_named "$1") && examine "$file"
}
examine_script() {
    [ -f "$1" ] && ! is_binary "$1" || return 1
    case $1 in *.sh) ;; *) [ "$(head -c 2 "$1" | tr -d '\000')" = '#!' ] || return 1 ;; esac
    for word in $(head -c 20000 "$1" | tr -cs 'A-Za-z0-9_./+-' '\n' | grep -E '/|^python' | sort -u | head -n 50); do
        examine_word "$word" || examine_word "$(dirname "$1")/${word#*/}" && return
    done
    return 1
}

first=$(program_named "$1")
case $1 in */*) [ -n "$first" ] || { [ -f "$1" ] && say kind forbidden || say kind absent; exit; } ;; *)
    command -v "$1" >/dev/null || { [ -n "$first" ] && say kind here || say kind absent; exit; } ;;
esac
kind=unknown program=$1 library=
if command -v ldd >/dev/null; then
    [ -n "$first" ] && is_binary "$first" && kind=none
    case ${1##*/} in python* | env | sh | bash | time | nice | taskset | numactl) kind=unknown ;; esac
    examine_script "$first" || for each; do examine_word "$each" || examine_script "$each" && break; done
fi
say kind "$kind"
say program "$program"
[ "$kind" = shared ] || exit 0
say name "$(name_in "$library")"
case $library in *"not found"*) exit 0 ;; esac
wanted=$(path_in "$library")
say library "$wanted"

# An mpicc belongs to the program's MPI if what it links loads the same library.
echo 'int MPI_Finalize(void); int main(void) { return MPI_Finalize(); }' >"$job/sample.c"
for candidate in "$mpicc" "${wanted%/*}/../bin/mpicc" "${wanted%/*}/../../bin/mpicc" mpicc.mpich mpicc.openmpi mpicc; do
    candidate=$(command -v "$candidate") && [ -x "$candidate" ] || continue
    PATH=$PATH:${candidate%/*} "$candidate" -o "$job/sample" "$job/sample.c" >/dev/null 2>&1 || continue
    loaded=$(mpi_of "$job/sample")
    [ "$candidate" != "$mpicc" ] || say hosts_name "$(name_in "$loaded")"
    if [ "$(path_in "$loaded")" = "$wanted" ]; then
        say mpicc "$candidate"
        break
    fi
done
