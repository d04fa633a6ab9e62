# Describe the host's tools, as fields that each end with a NUL: a name, then its value.
# Expects: workdir, scheduler, python, mpicc, mpicxx, mpifort, mpiexec (each may be empty), own_bin, language.

say() { printf '%s\0%s\0' "$1" "$2"; }

at_home() {
    case $1 in
    "~" | "~/"*) printf %s "$HOME${1#"~"}" ;;
    *) printf %s "$1" ;;
    esac
}

find_program() {
    found=$(command -v "$(at_home "$1")") && [ -x "$found" ] || return 1
    case $found in /*) printf %s "$found" ;; *) printf %s "$PWD/$found" ;; esac
}

# The wrappers and the launcher must be of one MPI, so look beside mpicc first: mpicc.mpich has mpiexec.mpich.
beside_mpicc() {
    name=${mpicc##*/}
    case $name in mpicc*) find_program "${mpicc%/*}/$1${name#mpicc}" && return ;; esac
    find_program "$1"
}

# The machine's MPI comes before a wheel in Rankloom's own environment, even when that is activated.
if [ -n "$own_bin" ]; then
    rest=$PATH: PATH=
    while [ -n "$rest" ]; do
        [ "${rest%%:*}" = "$own_bin" ] || PATH=$PATH${rest%%:*}:
        rest=${rest#*:}
    done
    PATH=$PATH$own_bin
fi

cd 2>/dev/null
workdir=$(at_home "$workdir")
case $workdir in /*) ;; *) workdir=$PWD/$workdir ;; esac
say workdir "$workdir"
say workdir_error "$(mkdir -p "$workdir/jobs" "$workdir/builds" 2>&1)"
say cores "$(unset OMP_NUM_THREADS OMP_THREAD_LIMIT; nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)"
say threads "$OMP_NUM_THREADS"

named=$mpicc
mpicc=$(find_program "${mpicc:-mpicc}")
# Debian installs an mpicc with the launcher, which is of no use without the package of headers.
if [ -z "$named" ] && [ -n "$own_bin" ] && [ -x "$own_bin/mpicc" ] && [ "$mpicc" != "$own_bin/mpicc" ]; then
    echo '#include <mpi.h>' | "$mpicc" -E -x c - >/dev/null 2>&1 || mpicc=$own_bin/mpicc
fi
if [ -n "$mpiexec" ]; then mpiexec=$(find_program "$mpiexec"); else mpiexec=$(beside_mpicc mpiexec); fi
if [ -n "$mpicxx" ]; then mpicxx=$(find_program "$mpicxx"); else mpicxx=$(beside_mpicc mpicxx); fi
say mpiexec "$mpiexec"
[ -z "$mpiexec" ] || say mpi_version "$("$mpiexec" --version 2>&1)"
[ -z "$mpicc" ] || say open_mpi "$("$mpicc" -showme:version 2>&1)"

# Slurm may come with a qsub of its own, and both of the others have one.
has() { command -v "$1" >/dev/null; }
schedulers=
! has sbatch || schedulers=slurm
if has qsub && has qconf; then schedulers="$schedulers sge"; fi
if has qsub && has qselect && has pbsnodes; then schedulers="$schedulers pbs"; fi
say schedulers "$schedulers"
say in_job "$SLURM_JOB_ID$PBS_JOBID${SGE_ROOT:+$JOB_ID}"
case $scheduler:$schedulers in slurm:slurm* | :slurm*) say srun_plugins "$(srun --mpi=list 2>&1)" ;; esac
case $scheduler:$schedulers in sge:*sge* | :\ sge*)
    # Those that let a launcher start ranks on the job's nodes, each with its rule for laying them out.
    say parallel_environments "$(for name in $(qconf -spl); do qconf -sp "$name"; done | awk '
        $1 == "pe_name" { name = $2 }
        $1 == "allocation_rule" { rule = $2 }
        $1 == "control_slaves" && ($2 == "TRUE" || rule == "$pe_slots") { print name, rule }')"
    ;;
esac

describe_wrapper() {
    [ -n "$2" ] || return 0
    say "$1.wrapper" "$2"
    # A wrapper that cannot show its command is its own compiler.
    if shown=$("$2" -show 2>/dev/null) && [ -n "$shown" ]; then compiler=${shown%% *}; else compiler=$2; fi
    say "$1.command" "$shown"
    say "$1.compiler" "$compiler"
    ! command -v "$compiler" >/dev/null || say "$1.version" "$("$compiler" --version 2>&1 || echo "$compiler")"
}
describe_wrapper c "$mpicc"
case $language in cpp | fortran | any) describe_wrapper cpp "$mpicxx" ;; esac
case $language in fortran | any)
    if [ -n "$mpifort" ]; then mpifort=$(find_program "$mpifort"); else mpifort=$(beside_mpicc mpifort || beside_mpicc mpif90); fi
    describe_wrapper fortran "$mpifort"
    ;;
esac
say system "$(uname -srm) $CPATH $C_INCLUDE_PATH $CPLUS_INCLUDE_PATH $LIBRARY_PATH"

if [ "$language" = python ] && python=$(find_program "${python:-python3}"); then
    say python "$python"
    say mpi4py "$("$python" -c 'import mpi4py; print(mpi4py.__version__)' 2>/dev/null)"
fi
