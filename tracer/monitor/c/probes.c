/* Probes in a running program. docs/probes.md has what they do, and docs/records.md the two files. */
#if defined(__linux__)

#if defined(__x86_64__) && !defined(__ILP32__) && !defined(RL_PORTABLE_PROBES) && \
    (__GNUC__ >= 8 || __clang_major__ >= 13)
#define RL_X86 1
/* A probe runs between a call and its arguments' use, so it must leave all vector and x87 registers alone. */
#define RL_IN_PROBE __attribute__((target("general-regs-only")))
#else
#define RL_X86 0
#define RL_IN_PROBE
#endif
/* The rest runs seldom, and is quicker to compile for size. */
#define RL_SELDOM static __attribute__((cold))

#include "probe_symbols.c"
#include "probe_timers.c"
#include "probe_patches.c"
#include "probe_jumps.c"
#include "probe_samples.c"
#include "probe_reports.c"
#include "probe_python.c"
#include "probe_control.c"

#else

static void rl_prepare_probes(void) {}
static void rl_look_for_orders(void) {}
static void rl_stop_probes(void) {}

#endif
