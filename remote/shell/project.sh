# Build work/$top with its own Makefile or CMakeLists.txt. Prints what the build printed.
# Expects: tool (make or cmake), top, wanted (may be empty), stand_ins, cores, missing_tool.
# Leaves "programs", the programs that it made, and "built", all that it made in work/.

for each in "$tool" make; do
    command -v "$each" >/dev/null || { echo "$each" >&2 && exit "$missing_tool"; }
done
job=$PWD
mkdir bin build

quoted() { printf "'%s'" "$(printf %s "$1" | sed "s/'/'\\\\''/g")"; }

# A build file may set its flags as it likes, so ours are added by compilers that stand in for the real ones.
stand_in() {
    real=$(command -v "$2") || return 0
    cat >"bin/$1" <<END
#!/bin/sh
PATH=$(quoted "$PATH")
case \$1 in -show* | --show* | -compile?info | -link?info | --version | -dump* | -print*) exec $(quoted "$real") "\$@" ;; esac
[ "\$*" != -v ] || exec $(quoted "$real") -v
exec $(quoted "$real") "\$@" $3
END
    chmod +x "bin/$1"
}
eval "$stand_ins"

made() { find work build -name CMakeFiles -prune -o -type f -newer uploaded "$@" -print; }

(
    export PATH="$job/bin:$PATH" LC_ALL=C GCC_COLORS=
    unset MAKEFLAGS MFLAGS MAKELEVEL
    cd "work/$top" || exit
    if [ "$tool" = cmake ]; then
        cmake -S . -B "$job/build" && cmake --build "$job/build" --parallel "$cores"
    else
        # One job at a time: many Makefiles do not state all that their targets depend on.
        if [ -n "$wanted" ] && make -n "$wanted" >/dev/null 2>&1; then make "$wanted" || exit; fi
        { [ -n "$wanted" ] && [ -f "$wanted" ]; } || make
    fi
) </dev/null 2>&1 || exit 1

made -perm -100 ! -name '*.so' ! -name '*.so.*' ! -name '*.dylib' | while IFS= read -r file; do
    if [ "$(head -c 2 "$file" | tr -d '\000')" = '#!' ]; then continue; fi
    if grep -qi mpi_init "$file"; then echo "mpi $file"; else echo "other $file"; fi
done >programs
find work -type f -newer uploaded -print -exec touch -r uploaded {} + >built
