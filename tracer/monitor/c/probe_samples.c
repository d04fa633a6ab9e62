/* What the rank's main thread is doing, within which probes, and where.
 *
 * The probe thread looks at it from outside. That cannot tell where a running thread is, nor whether it is copying a
 * file's data in the kernel, so on request a timer on the thread's own CPU time adds a signal. */
#include <ucontext.h>

#define RL_SPOTS 256 /* a power of two */

typedef struct {
    uintptr_t address;
    uint32_t why, call;
} rl_spot;

static struct {
    rl_thread *main;
    pthread_t thread;
    long task, timer;
    int memory, system_call; /* files of /proc */
    int is_on, has_timer;
    volatile uint32_t samples[RL_SAMPLE_KINDS], signalled;
    volatile rl_spot of_signals[RL_SPOTS];
    uint32_t taken, count;
    rl_spot spots[RL_SPOTS]; /* since the last report */
} rl_sampler;

/* Memory that may have been unmapped. Gives the bytes that could be read. */
static size_t rl_peek(uintptr_t address, void *into, size_t size)
{
    ssize_t length = pread64(rl_sampler.memory, into, size, (off64_t)address);
    return length > 0 ? (size_t)length : 0;
}

static int rl_is_file_call(long number)
{
    static const long calls[] = {SYS_read,  SYS_write,     SYS_pread64, SYS_pwrite64, SYS_readv,     SYS_writev, SYS_preadv,
                                 SYS_fsync, SYS_fdatasync, SYS_openat,  SYS_close,    SYS_ftruncate, SYS_msync,  SYS_pwritev};
    for (size_t at = 0; at < sizeof calls / sizeof *calls; at++)
        if (calls[at] == number)
            return 1;
    return 0;
}

static void rl_credit(const rl_prober *prober, int kind)
{
    rl_sampler.samples[kind]++;
    for (int index = 0; prober && index < RL_MOST_PROBES; index++)
        if (rl_is_open(prober, index) && prober->timers[index].gone != prober->timers[index].since)
            rl_probes[index].samples[kind]++;
}

/* The program's own instruction, or else its nearest call into a library that the stack shows. */
static uintptr_t rl_own_spot(uintptr_t counter, uintptr_t stack)
{
    uintptr_t words[256];
    if (rl_image_at(counter))
        return counter;
    for (int piece = 0; RL_X86 && piece < 8; piece++, stack += sizeof words) {
        size_t count = rl_peek(stack, words, sizeof words) / sizeof *words;
        for (size_t at = 0; at < count; at++) {
            const unsigned char *after = (const void *)words[at];
            int32_t distance;
            if (!rl_image_at(words[at]) || !rl_image_at(words[at] - 6))
                continue;
            memcpy(&distance, after - 4, sizeof distance);
            const unsigned char *target = after + distance;
            int by_table = after[-5] == 0xe8 && rl_image_at((uintptr_t)target) && rl_image_at((uintptr_t)target + 8) &&
                           memmem(target, 7, "\xff\x25", 2);
            if (by_table || (after[-6] == 0xff && after[-5] == 0x15))
                return words[at] - 1;
        }
    }
    return 0;
}

#if RL_X86
static void rl_on_signal(int number, siginfo_t *about, void *context)
{
    const greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    const unsigned char *next = (const void *)registers[REG_RIP];
    int saved = errno;
    (void)number, (void)about;
    if (!rl_this_thread || rl_this_thread->stream.in_call)
        return;
    /* It has just made a system call, and the instruction before that does not name one for something else. */
    int in_io = ((uintptr_t)next & 4095) >= 7 && next[-2] == 0x0f && next[-1] == 0x05 &&
                (next[-7] != 0xb8 || rl_is_file_call(next[-6] | next[-5] << 8));
    rl_credit(rl_this_prober, RL_ON_CORE);
    if (in_io)
        rl_credit(rl_this_prober, RL_ON_CORE_IN_IO);
    volatile rl_spot *spot = &rl_sampler.of_signals[rl_sampler.signalled % RL_SPOTS];
    spot->address = rl_python.length ? 0 : rl_own_spot((uintptr_t)next, (uintptr_t)registers[REG_RSP]);
    spot->why = in_io ? RL_IN_IO : RL_COMPUTING;
    rl_sampler.signalled++;
    errno = saved;
}

/* A program that handles the signal itself keeps it. Our handler stays, since a signal may be on its way. */
RL_SELDOM void rl_set_signals(long period_ns)
{
    struct sigaction ours = {.sa_sigaction = rl_on_signal, .sa_flags = SA_SIGINFO | SA_RESTART}, before;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGPROF};
    struct itimerspec every = {{0, period_ns}, {0, period_ns}};
    clockid_t clock = (clockid_t)(~(unsigned)rl_sampler.task << 3 | 6); /* that thread's CPU time */
    int timer;
    event._sigev_un._tid = (pid_t)rl_sampler.task;
    sigaction(SIGPROF, NULL, &before);
    if (period_ns && !rl_sampler.has_timer && before.sa_handler == SIG_DFL && !sigaction(SIGPROF, &ours, NULL) &&
        !syscall(SYS_timer_create, clock, &event, &timer))
        rl_sampler.timer = timer, rl_sampler.has_timer = 1, before = ours;
    if (rl_sampler.has_timer && (!period_ns || before.sa_sigaction == rl_on_signal))
        syscall(SYS_timer_settime, rl_sampler.timer, 0, &every, NULL);
}
#else
#define rl_set_signals(period_ns) ((void)(period_ns))
#endif

/* The call in progress, from the thread's last words. It writes on meanwhile, so a sample may be wrong. */
RL_SELDOM void rl_find_open_call(const volatile rl_stream *stream, rl_spot *spot)
{
    uint32_t written = stream->header->written, facts = stream->facts;
    for (uint32_t back = 1; back <= 512 && back <= written; back++) {
        uint32_t head = stream->words[(written - back) % RL_CAPACITY].head;
        facts -= head >> 24 == RL_DEFINE;
        if (head >> 24 == RL_LEAVE)
            return;
        if (head >> 24 != RL_ENTER)
            continue;
        for (const volatile rl_known *known = stream->known; known < stream->known + RL_KNOWN_FACTS; known++)
            if (known->number == facts + 1 - (head & RL_MOST_ARGUMENT))
                spot->address = (uintptr_t)known->caller - 1, spot->call = (uint16_t)known->rest;
        return;
    }
}

RL_SELDOM rl_spot rl_look_at_main(void)
{
    rl_spot spot = {0, RL_COMPUTING, 0};
    unsigned class = 0;
    char text[256];
    pthread_mutex_lock(&rl_port_lock);
    for (rl_thread *thread = rl_port.threads; thread; thread = thread->next)
        if (thread == rl_sampler.main && (class = *(volatile uint8_t *)&thread->stream.in_call) && rl_sampler.is_on)
            rl_find_open_call(&thread->stream, &spot);
    pthread_mutex_unlock(&rl_port_lock);
    if (class)
        return spot.why = class == RL_CLASS_IO ? RL_IN_IO : RL_WAITING, spot;
    ssize_t length = pread(rl_sampler.system_call, text, sizeof text - 1, 0);
    text[length > 0 ? length : 0] = 0;
    long number;
    unsigned long stack, counter;
    if (sscanf(text, "%ld %*x %*x %*x %*x %*x %*x %lx %lx", &number, &stack, &counter) != 3)
        return spot;
    spot.why = rl_is_file_call(number) ? RL_IN_IO : RL_ASLEEP;
    spot.address = rl_sampler.is_on && !rl_python.length ? rl_own_spot(counter, stack) : 0;
    return spot;
}

/* A call may be left in a way that nothing tells us of. Sooner or later the stub's address is overwritten then. */
RL_SELDOM void rl_look_at_timers(rl_prober *prober)
{
    for (int index = 0; prober->open && index < RL_MOST_PROBES; index++) {
        volatile rl_timer *timer = &prober->timers[index];
        uint64_t since = timer->since, now = rl_probe_ticks();
        uintptr_t back;
        if (!rl_is_open(prober, index) || timer->gone == since)
            continue;
        if (rl_probes[index].site && rl_peek(timer->place, &back, sizeof back) && !rl_is_stub(back))
            timer->gone = since;
        else if (rl_is_open(prober, index))
            timer->seen_at = now, timer->seen_since = since;
    }
}

RL_SELDOM void rl_keep_spot(rl_spot spot)
{
    if (rl_sampler.is_on && !rl_python.length && rl_sampler.count < RL_SPOTS)
        rl_sampler.spots[rl_sampler.count++] = spot;
}

RL_SELDOM void rl_take_sample(void)
{
    const rl_prober *main = NULL;
    for (rl_prober *prober = rl_probers; prober < rl_probers + rl_prober_count; prober++) {
        rl_look_at_timers(prober);
        main = prober->task == rl_sampler.task ? prober : main;
    }
    rl_spot spot = rl_look_at_main();
    rl_credit(main, (int)spot.why);
    if (spot.why != RL_COMPUTING)
        rl_keep_spot(spot);
    for (; rl_sampler.taken != rl_sampler.signalled; rl_sampler.taken++) {
        const volatile rl_spot *signalled = &rl_sampler.of_signals[rl_sampler.taken % RL_SPOTS];
        rl_keep_spot((rl_spot){signalled->address, signalled->why, 0});
    }
    /* The caller from which most of a function's time is spent, by a majority vote. */
    for (int index = 0; main && index < RL_MOST_PROBES; index++) {
        rl_probe *probe = &rl_probes[index];
        if (!rl_is_open(main, index))
            continue;
        probe->caller = probe->votes ? probe->caller : main->timers[index].caller;
        probe->votes += probe->caller == main->timers[index].caller ? 1 : -1;
    }
}
