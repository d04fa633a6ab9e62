/* The helper thread. It makes no MPI call: it empties the rings once a second, and notes what the process uses. */
#include <signal.h>

#define RL_MILLISECOND UINT64_C(1000000)

static struct {
    pid_t owner; /* 0 without a helper; a forked child has none either */
    pthread_t thread;
    pthread_cond_t wake;
    int status_file, queue_file;
} rl_helper = {.wake = PTHREAD_COND_INITIALIZER, .status_file = -1, .queue_file = -1};

static void rl_prepare_probes(void), rl_look_for_orders(void), rl_stop_probes(void);

/* The resident bytes, and the core of the main thread. Both are -1 without Linux's /proc. */
static void rl_read_status(long long *resident, long long *core)
{
    char text[1024];
    ssize_t length = pread(rl_helper.status_file, text, sizeof text - 1, 0);
    text[length > 0 ? length : 0] = 0;
    *resident = *core = -1;
    const char *at = strrchr(text, ')');
    for (int field = 3; at && (at = strchr(at + 1, ' ')); field++) {
        if (field == 24)
            *resident = atoll(at) * sysconf(_SC_PAGESIZE);
        if (field == 39)
            *core = atoll(at);
    }
}

/* The nanoseconds for which the main thread was ready to run but had no core, or -1. */
static long long rl_read_queued(void)
{
    char text[128];
    long long queued;
    ssize_t length = pread(rl_helper.queue_file, text, sizeof text - 1, 0);
    text[length > 0 ? length : 0] = 0;
    return sscanf(text, "%*s %lld", &queued) == 1 ? queued : -1;
}

/* This line is also the sign that the process lives. */
static void rl_note_usage_locked(void)
{
    uint64_t ticks = 0, ns = 0;
    long long resident, core;
    rl_read_status(&resident, &core);
    rl_read_clocks(&ticks, &ns);
    rl_note_locked("usage\t%lld\t%lld\t%lld\t%lld\t%lld\t%lld\t%lld", (long long)ticks, (long long)ns,
                   (long long)rl_clock_ns(CLOCK_PROCESS_CPUTIME_ID), resident, core, (long long)rl_port.spent_ticks,
                   rl_read_queued());
}

static void rl_drain_all_locked(void)
{
    for (rl_thread *thread = rl_port.threads; thread; thread = thread->next) {
        const volatile rl_header *header = thread->stream.header;
        rl_drain_locked(thread);
        if (header->polls)
            rl_note_locked("polling\t%u\t%lld\t%lld", header->thread, (long long)header->polls,
                           (long long)header->polled_until);
    }
}

static void rl_flush(void)
{
    pthread_mutex_lock(&rl_port_lock);
    rl_note_usage_locked();
    rl_drain_all_locked();
    pthread_mutex_unlock(&rl_port_lock);
}

/* The line says that all words up to now have been written. Whoever watches the run counts these. */
static void rl_beat_locked(void)
{
    int files[64], count = 0;
    struct stat unused;
    pthread_mutex_unlock(&rl_port_lock);
    int may_act = rl_stranger_may_act();
    pthread_mutex_lock(&rl_port_lock);
    if (!rl_port.recording)
        return;
    rl_drain_all_locked();
    rl_note_locked("beat\t%d", may_act);
    for (rl_thread *thread = rl_port.threads; thread && count < 63; thread = thread->next)
        files[count++] = thread->events;
    files[count++] = rl_port.notes;
    /* Linux keeps what is written to NFS for half a minute, unless it is asked for the file's times. */
    pthread_mutex_unlock(&rl_port_lock);
    for (int at = 0; at < count; at++)
        fstat(files[at], &unused);
    pthread_mutex_lock(&rl_port_lock);
}

/* Short runs get a curve too, and long ones no flood of lines. */
static void *rl_help(void *unused)
{
    pthread_mutex_lock(&rl_port_lock);
    for (uint64_t age_ms = 0; rl_port.recording;) {
        uint64_t pause_ms = age_ms < 1000 ? 20 : 100, due = rl_clock_ns(CLOCK_REALTIME) + pause_ms * RL_MILLISECOND;
        struct timespec until = {(time_t)(due / 1000000000u), (long)(due % 1000000000u)};
        pthread_cond_timedwait(&rl_helper.wake, &rl_port_lock, &until);
        if (!rl_port.recording)
            break;
        age_ms += pause_ms;
        for (rl_thread *thread = rl_port.threads; thread; thread = thread->next)
            thread->stream.header->alive_ticks = rl_port_ticks();
        if (age_ms < 60000 || age_ms % 1000 == 0)
            rl_note_usage_locked();
        if (age_ms % 1000 == 0)
            rl_beat_locked();
        if (age_ms % 1000 == 0 || age_ms == 100 || age_ms == 400) {
            pthread_mutex_unlock(&rl_port_lock);
            rl_look_for_orders();
            pthread_mutex_lock(&rl_port_lock);
        }
    }
    pthread_mutex_unlock(&rl_port_lock);
    if (rl_port.header.stopped)
        rl_look_for_orders();
    return unused;
}

static void rl_start_helper(void)
{
    sigset_t all, before;
    rl_helper.status_file = open("/proc/self/stat", O_RDONLY | O_CLOEXEC);
    rl_helper.queue_file = open("/proc/self/schedstat", O_RDONLY | O_CLOEXEC);
    rl_note("cores\t%ld", sysconf(_SC_NPROCESSORS_ONLN));
    rl_prepare_probes();
    /* The program's signals must not be delivered to our thread. */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    rl_helper.owner = pthread_create(&rl_helper.thread, NULL, rl_help, NULL) ? 0 : getpid();
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

/* The rings stay mapped: another thread may be in the middle of a mark. */
static void rl_stop_recording(void)
{
    pthread_mutex_lock(&rl_port_lock);
    __atomic_store_n(&rl_port.recording, 0, __ATOMIC_RELAXED);
    rl_note_usage_locked();
    rl_drain_all_locked();
    for (rl_thread *thread = rl_port.threads; thread; thread = thread->next)
        rl_close_files_locked(thread);
    pthread_cond_signal(&rl_helper.wake);
    pthread_mutex_unlock(&rl_port_lock);
    if (rl_helper.owner == getpid())
        pthread_join(rl_helper.thread, NULL);
    rl_helper.owner = 0;
    rl_stop_probes();
}
