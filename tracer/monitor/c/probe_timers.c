/* What a probe does in the program's own threads. It takes no lock, allocates nothing, and keeps errno. */

#define RL_MOST_PROBES 60
#define RL_REHEARSAL RL_MOST_PROBES /* a further one, on which the cost of a probe is measured */
#define RL_MOST_PROBED_THREADS 1024
#define RL_BUCKET(key) rl_buckets[((uint32_t)(key) * 2654435761u) >> 24]
#define RL_DORMANT 0xa9 /* test $..., %eax */
#define RL_ARMED 0xe8   /* call ... */

enum { RL_COMPUTING, RL_WAITING, RL_IN_IO, RL_ASLEEP, RL_ON_CORE, RL_ON_CORE_IN_IO, RL_SAMPLE_KINDS };

typedef struct {
    volatile uintptr_t key;       /* the address by which it is found */
    volatile unsigned char *site; /* NULL unless it is patched in */
    volatile uint32_t generation, grant; /* the calls that each thread may make until the next look */
    volatile int timed, tripped;
    volatile uint32_t samples[RL_SAMPLE_KINDS];
    /* The rest is the probe thread's. */
    unsigned long long id; /* 0 in a free one */
    volatile int ready;    /* 1 once it is in place; -1 if Python has no such function */
    int reported, votes;
    uint32_t told[RL_SAMPLE_KINDS];
    uint64_t calls, ticks, since_ns;
    uintptr_t caller;
} rl_probe;

/* Only the outermost call of a recursion is timed, so a thread needs no stack of these. */
typedef struct {
    uint64_t calls, ticks, since;
    uintptr_t place, caller; /* where the open call is on the stack, and whither it returns */
    uint32_t generation, depth;
    /* Written by the probe thread: the calls at its last look, and whether a longjmp has left the open call. */
    uint64_t looked, seen_since, seen_at, gone;
} rl_timer;

typedef struct {
    volatile long task; /* 0 in a free one, which keeps its sums */
    volatile uint64_t open;
    volatile rl_timer timers[RL_MOST_PROBES + 1];
} rl_prober;

static rl_probe rl_probes[RL_MOST_PROBES + 1];
static volatile uint64_t rl_buckets[256]; /* for each hash of a key, a bit for each probe that may have it */
static rl_prober *rl_probers;
static volatile int rl_prober_count;
static __thread rl_prober *rl_this_prober __attribute__((tls_model("initial-exec")));

static inline RL_IN_PROBE uint64_t rl_probe_ticks(void)
{
#if defined(__x86_64__)
    if (rl_port.header.counts_cycles) {
        uint32_t low, high;
        __asm__ volatile("rdtsc" : "=a"(low), "=d"(high));
        return (uint64_t)high << 32 | low;
    }
#endif
    return rl_clock_ns(CLOCK_MONOTONIC);
}

static inline RL_IN_PROBE int rl_probe_for(uintptr_t key)
{
    for (uint64_t left = RL_BUCKET(key); left; left &= left - 1)
        if (rl_probes[__builtin_ctzll(left)].key == key)
            return __builtin_ctzll(left);
    return -1;
}

RL_COLD RL_IN_PROBE rl_prober *rl_claim_prober(void)
{
    for (int at = 0; at < RL_MOST_PROBED_THREADS; at++) {
        if (rl_probers[at].task || !__sync_bool_compare_and_swap(&rl_probers[at].task, 0, rl_own_task()))
            continue;
        for (int count; (count = rl_prober_count) <= at;)
            (void)__sync_bool_compare_and_swap(&rl_prober_count, count, at + 1);
        return rl_this_prober = &rl_probers[at];
    }
    return NULL;
}

/* Counts a call, and gives the timer if it is to be timed. A probe that outruns its grant takes itself off at once:
 * on a busy node, the probe thread could be too late to keep the budget. */
static inline RL_IN_PROBE volatile rl_timer *rl_count_call(int index)
{
    rl_probe *probe = &rl_probes[index];
    rl_prober *own = rl_this_prober ? rl_this_prober : rl_claim_prober();
    if (own && probe->tripped)
        return NULL;
    if (RL_RARELY(!own || ++own->timers[index].calls - own->timers[index].looked > probe->grant)) {
        volatile unsigned char *site = probe->site;
        probe->tripped = 1, probe->key = 0;
        if (site)
            *site = RL_DORMANT;
        return NULL;
    }
    return probe->timed ? &own->timers[index] : NULL;
}

static inline RL_IN_PROBE int rl_is_open(const rl_prober *prober, int index)
{
    return prober->open >> index & 1 && prober->timers[index].generation == rl_probes[index].generation;
}

/* Of the open call, as far as the probe thread has seen it alive. */
static inline RL_IN_PROBE uint64_t rl_ticks_seen(const volatile rl_timer *timer)
{
    uint64_t since = timer->since, until = timer->seen_at;
    return timer->seen_since == since && until > since ? until - since : 0;
}

static inline RL_IN_PROBE void rl_open_timer(int index, uintptr_t place, uintptr_t caller)
{
    rl_prober *own = rl_this_prober;
    volatile rl_timer *timer = &own->timers[index];
    if (RL_RARELY(rl_is_open(own, index))) { /* its last call never returned */
        own->open &= ~(UINT64_C(1) << index);
        timer->ticks += rl_ticks_seen(timer);
    }
    timer->place = place, timer->caller = caller, timer->depth = 1, timer->generation = rl_probes[index].generation;
    timer->since = rl_probe_ticks();
    own->open |= UINT64_C(1) << index;
}

static inline RL_IN_PROBE void rl_close_timer(rl_prober *own, int index)
{
    volatile rl_timer *timer = &own->timers[index];
    uint64_t now = rl_probe_ticks();
    own->open &= ~(UINT64_C(1) << index);
    if (timer->generation == rl_probes[index].generation && now > timer->since)
        timer->ticks += now - timer->since;
}

/* Switches and Python tell both ends of a call. Python has no place on the stack, and no longjmp. */
static void rl_switched_enter(int index, uintptr_t place, uintptr_t caller)
{
    volatile rl_timer *timer = rl_count_call(index);
    if (timer && rl_is_open(rl_this_prober, index) && (!place || place < timer->place))
        timer->depth++;
    else if (timer)
        rl_open_timer(index, place, caller);
}

static void rl_switched_leave(int index, uintptr_t place)
{
    rl_prober *own = rl_this_prober;
    if (own && rl_is_open(own, index) && (!--own->timers[index].depth || (place && place >= own->timers[index].place)))
        rl_close_timer(own, index);
}

/* What -finstrument-functions calls. */
__attribute__((noinline)) void __cyg_profile_func_enter(void *function, void *caller)
{
    int index = rl_probe_for((uintptr_t)function);
    if (RL_RARELY(index >= 0))
        rl_switched_enter(index, (uintptr_t)__builtin_dwarf_cfa(), (uintptr_t)caller);
}

__attribute__((noinline)) void __cyg_profile_func_exit(void *function, void *caller)
{
    int index = rl_probe_for((uintptr_t)function);
    (void)caller;
    if (RL_RARELY(index >= 0))
        rl_switched_leave(index, (uintptr_t)__builtin_dwarf_cfa());
}
