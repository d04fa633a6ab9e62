# The set-up that scripts/start and scripts/test share. They source this from the checkout's top folder.
#
# With root or sudo, Debian packages are installed. Without, they are unpacked into .venv/system, and MPI comes
# from the "mpi" extra. PYTHON names the interpreter for a new environment; RANKLOOM_SUDO=yes or no answers
# the question about sudo beforehand.

venv=$PWD/.venv
unpacked=$venv/system

COMPILER="gcc libc6-dev"
MPI="openmpi-bin libopenmpi-dev"
QT="libegl1 libgl1 libglib2.0-0 libdbus-1-3 libfontconfig1 libfreetype6 libxkbcommon0 libx11-6 fonts-dejavu-core
    libx11-xcb1 libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-randr0
    libxcb-render0 libxcb-render-util0 libxcb-shape0 libxcb-shm0 libxcb-sync1 libxcb-util1 libxcb-xfixes0 libxcb-xkb1"

say() { printf '%s\n' "$*" >&2; }
die() { say "$@"; exit 2; }
have() { command -v "$1" >/dev/null; }

# Runs a command quietly, and shows what it printed only if it fails.
quietly() {
    said=$("$@" 2>&1 </dev/null) && return
    printf '%s\n' "$said" | tail -n 25 >&2
    return 1
}

# Prints those of the named packages that are neither installed nor unpacked.
lacking() {
    have dpkg-query || return 0
    installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p')
    for package; do
        # Newer releases have renamed some libraries.
        [ -e "$unpacked/.have/$package" ] || printf '%s\n' "$installed" | grep -qFx -e "$package" -e "${package}t64" ||
            printf '%s ' "$package"
    done
}

may_be_root() {
    [ "$(id -u)" = 0 ] && as_root= && return
    have sudo || return 1
    answer=${RANKLOOM_SUDO:-}
    if [ -z "$answer" ] && [ -t 0 ]; then
        printf 'These packages are missing: %s\nInstall them with sudo? If not, they go into .venv. [y/N] ' "$*" >&2
        read -r answer || :
    fi
    case $answer in [yY]*) sudo true && as_root=sudo ;; *) return 1 ;; esac
}

install_packages() {
    say "Installing $*"
    # One unreachable source fails the update, though the others may serve.
    quietly $as_root apt-get update || :
    quietly $as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y --no-install-recommends -o DPkg::Lock::Timeout=300 "$@" ||
        die "apt could not install these packages. Check the network and apt's sources, and try again."
}

# Unpacks packages, and those that they need, into the environment. That needs no root and starts no service.
unpack_packages() {
    [ $# != 0 ] || return 0
    say "Unpacking into .venv: $*"
    state=$(mktemp -d)
    mkdir -p "$state/lists/partial" "$state/archives/partial" "$unpacked/.have"
    # Hooks in the machine's configuration would act on the machine's own cache.
    printf '%s\n' "Dir::State::Lists \"$state/lists\"; Dir::Cache \"$state\"; Debug::NoLocking true;" \
        "APT::Sandbox::User \"$(id -un)\";" '#clear APT::Update::Post-Invoke;' \
        '#clear APT::Update::Post-Invoke-Success;' '#clear APT::Update::Pre-Invoke;' >"$state/apt.conf"
    quietly apt-get -c "$state/apt.conf" update || :
    quietly apt-get -c "$state/apt.conf" install -y --download-only --no-install-recommends "$@" || {
        rm -rf "$state"
        die "These packages could not be fetched. Check the network, or ask for: sudo apt install $*"
    }
    for archive in "$state"/archives/*.deb; do
        [ -e "$archive" ] || continue
        package=${archive##*/}
        # A newer copy of an installed library, above all of libc, must not come before the machine's own.
        [ -z "$(lacking "${package%%_*}")" ] || dpkg-deb -x "$archive" "$unpacked"
    done
    rm -rf "$state"
    mend_unpacked_links
    for package; do : >"$unpacked/.have/$package"; done
}

# The throw-away cluster lays this folder over /usr, in its own namespaces. Nothing else uses it.
unpack_cluster() (
    unpacked=$venv/cluster
    mkdir -p "$unpacked/usr"
    unpack_packages $(lacking iproute2 openssh-server munge slurmctld slurmd slurm-client slurm-wlm-basic-plugins \
        gridengine-common gridengine-client gridengine-master gridengine-exec mpich libmpich-dev)
    # Debian 12 packs some programs and libraries into /bin, /sbin and /lib, which are links into /usr.
    for folder in bin sbin lib; do
        if [ -d "$unpacked/$folder" ] && [ ! -L "$unpacked/$folder" ]; then
            cp -an "$unpacked/$folder" "$unpacked/usr/" && rm -r "${unpacked:?}/$folder"
        fi
    done
)

# Unpacked files point at each other by the full paths that they would have had, and at files of the machine.
mend_unpacked_links() {
    find "$unpacked" -xtype l | while IFS= read -r link; do
        target=$(readlink "$link")
        case $target in /*) ;; *) target=$(realpath -ms "$(dirname "${link#"$unpacked"}")/$target") ;; esac
        if [ -e "$unpacked$target" ]; then target=$unpacked$target; fi
        ln -sfn "$target" "$link"
    done
    # Installing would have made these.
    [ ! -e "$unpacked/usr/bin/gcc" ] || ln -sf gcc "$unpacked/usr/bin/cc"
    [ ! -e "$unpacked/usr/bin/g++" ] || ln -sf g++ "$unpacked/usr/bin/c++"
    for linker_script in "$unpacked"/usr/lib/*/libc.so; do
        if [ -f "$linker_script" ]; then sed -i 's|/usr/lib/[^ ]*/libc_nonshared.a|libc_nonshared.a|' "$linker_script"; fi
    done
}

use_unpacked() {
    [ -d "$unpacked" ] || return 0
    PATH=$PATH:$unpacked/usr/bin
    for folder in "$unpacked"/usr/lib/*-linux-* "$unpacked"/lib/*-linux-*; do
        if [ -d "$folder" ]; then export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$folder"; fi
    done
    if [ -e "$unpacked/usr/include/stdio.h" ]; then
        for folder in "$unpacked"/usr/include/*-linux-*; do headers=$folder:$unpacked/usr/include; done
        export C_INCLUDE_PATH="$headers" LIBRARY_PATH="$LD_LIBRARY_PATH"
    fi
    if [ -d "$unpacked/usr/include/c++" ]; then
        # libstdc++'s headers must come before libc's, whose namesakes they include.
        for folder in "$unpacked"/usr/include/*-linux-*/c++/*; do
            export CPLUS_INCLUDE_PATH="$unpacked/usr/include/c++/${folder##*/}:$folder${headers:+:$headers}"
        done
    fi
    if [ -d "$unpacked/usr/include/tbb" ]; then
        export CPLUS_INCLUDE_PATH="${CPLUS_INCLUDE_PATH:+$CPLUS_INCLUDE_PATH:}$unpacked/usr/include"
        export LIBRARY_PATH="$LD_LIBRARY_PATH"
    fi
    if [ -d "$unpacked/usr/lib/git-core" ]; then export GIT_EXEC_PATH="$unpacked/usr/lib/git-core"; fi
    if [ -d "$unpacked/usr/share/X11/xkb" ]; then export XKB_CONFIG_ROOT="$unpacked/usr/share/X11/xkb"; fi
    if [ -d "$unpacked/etc/fonts" ]; then
        echo '<fontconfig><dir>/usr/share/fonts</dir><dir prefix="relative">usr/share/fonts</dir>
              <cachedir prefix="xdg">fontconfig</cachedir></fontconfig>' >"$unpacked/fonts.conf"
        export FONTCONFIG_FILE="$unpacked/fonts.conf"
    fi
}

find_python() {
    for python in "$venv/bin/python" ${PYTHON:+"$PYTHON"} python3 python3.13 python3.12 python3.11; do
        "$python" -c 'import sys, venv; sys.exit(not (3, 11) <= sys.version_info < (3, 14))' 2>/dev/null && return
    done
    return 1
}

has_mpi() {
    have mpicc && have mpiexec || return 1
    # Debian's mpicc comes with the launcher, but is of no use without the headers.
    [ "$(readlink -f "$(command -v mpicc)")" != /usr/bin/opal_wrapper ] || [ -z "$(lacking $MPI)" ]
}

# provide PACKAGE...: the packages of every run, and the named ones.
provide() {
    find_python || set -- "$@" python3 ca-certificates
    wanted=$(lacking $COMPILER $QT "$@")
    mpi=
    has_mpi || [ -x "$venv/bin/mpiexec" ] || mpi=$(lacking $MPI)
    if [ -n "$wanted$mpi" ]; then
        if may_be_root $wanted $mpi; then
            install_packages $wanted $mpi
        else
            find_python || die "Rankloom needs Python 3.11, 3.12 or 3.13. Ask for it, or name one with PYTHON=/its/path."
            # Xvfb and fish find their own files by full paths, so they work only when installed.
            unpack_packages $(printf '%s\n' $wanted | grep -vx -e xvfb -e fish)
        fi
    fi
}

make_environment() {
    find_python || die "Rankloom needs Python 3.11, 3.12 or 3.13. Install one, and name it with PYTHON=/its/path."
    [ ! -x "$venv/bin/pip" ] || [ "$python" != "$venv/bin/python" ] || return 0
    say "Making the environment .venv"
    if [ "$python" != "$venv/bin/python" ]; then
        rm -rf "$venv/bin" "$venv/lib" "$venv/installed" # those of a Python that has gone
        "$python" -m venv --without-pip "$venv"
    fi
    "$venv/bin/python" -m ensurepip --default-pip >/dev/null 2>&1 && return
    # Debian's Python has no ensurepip without python3-venv. pip's wheel can install itself.
    unpack_packages $(lacking python3-pip-whl)
    for wheel in "$unpacked"/usr/share/python-wheels/pip-*.whl /usr/share/python-wheels/pip-*.whl; do
        [ -f "$wheel" ] && quietly "$venv/bin/python" "$wheel/pip" install --no-index "$wheel" && return
    done
    die "pip could not be put into .venv. Install your Python's venv package, and try again."
}

# install_rankloom [EXTRA]: does nothing when the last installation still serves.
install_rankloom() {
    extras=${1:-}
    has_mpi || extras=${extras:+$extras,}mpi
    recipe="$(cat pyproject.toml constraints.txt | cksum) $PWD"
    grep -qsFx -e "$recipe $extras" -e "$recipe test${extras:+,$extras}" "$venv/installed" && return
    say "Installing Rankloom and its Python packages into .venv (this takes a minute or two)"
    quietly "$venv/bin/python" -m pip install --no-compile -c constraints.txt -e ".${extras:+[$extras]}" ||
        die "pip could not install them. Check the network and the free space, and try again."
    printf '%s\n' "$recipe $extras" >"$venv/installed"
}
