/* The POSIX port: rings in mapped files that outlive a killed process, and a helper thread that empties them. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define RL_CAPACITY 16384
#define RL_MAPPED (sizeof(rl_header) + RL_CAPACITY * sizeof(rl_record))
#define RL_PATH 4096
#define RL_BEAT_NS 100000000L
#define RL_BEATS_PER_DRAIN 10
#define RL_RUN_LIMIT ((uint64_t)1 << 30)
#define RL_LEAST_RANK_LIMIT ((uint64_t)32 << 20)

typedef struct rl_thread {
    rl_stream stream;
    struct rl_thread *next;
    int events;
    uint64_t file_size;
    char buffer_path[RL_PATH];
} rl_thread;

static struct {
    int recording, has_helper;
    rl_header header; /* what all threads share of it */
    char *raw, *buffers;
    uint64_t room, largest_file;
    rl_thread *threads;
    pthread_key_t exit_key;
    pthread_t helper;
} rl_port;

/* Guards rl_port and the files. The hot path takes it only when a ring is full. */
static pthread_mutex_t rl_port_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t rl_port_wake = PTHREAD_COND_INITIALIZER;
static __thread rl_thread *rl_this_thread __attribute__((tls_model("initial-exec")));

static uint64_t rl_clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000u + (uint64_t)now.tv_nsec;
}

static inline uint64_t rl_port_ticks(void)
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

/* Linux offers the cycle counter as a clock source only while it is steady and the same on all cores. */
static int rl_cycles_are_steady(void)
{
    int steady = 0;
#if defined(__x86_64__)
    char name[32];
    const char *wanted = getenv("RANKLOOM_CLOCK");
    if (wanted && !strcmp(wanted, "portable"))
        return 0;
    FILE *sources = fopen("/sys/devices/system/clocksource/clocksource0/available_clocksource", "r");
    if (!sources)
        return 0;
    while (fscanf(sources, "%31s", name) == 1)
        steady |= !strcmp(name, "tsc");
    fclose(sources);
#endif
    return steady;
}

/* Both clocks at one instant: of a few tries, the one that was interrupted least. */
static void rl_read_clocks(uint64_t *ticks, uint64_t *ns)
{
    uint64_t shortest = UINT64_MAX;
    for (int attempt = 0; attempt < 4; attempt++) {
        uint64_t before = rl_port_ticks(), now = rl_clock_ns(CLOCK_MONOTONIC), span = rl_port_ticks() - before;
        if (span <= shortest)
            shortest = span, *ticks = before + span / 2, *ns = now;
    }
}

static int rl_write_all(int file, const void *data, size_t size)
{
    for (const char *rest = data; size;) {
        ssize_t done = write(file, rest, size);
        if (done < 0 && errno == EINTR)
            continue;
        if (done <= 0)
            return 0;
        rest += done, size -= (size_t)done;
    }
    return 1;
}

/* Tracing ends here, and the program goes on. The reason is left in the buffers too, for a disk that takes no more. */
static void rl_give_up(uint32_t reason)
{
    rl_record record = {.time = rl_port_ticks(), .value = reason, .kind = RL_STOPPED};
    __atomic_store_n(&rl_port.recording, 0, __ATOMIC_RELAXED);
    rl_port.header.stopped = reason;
    for (rl_thread *thread = rl_port.threads; thread; thread = thread->next) {
        thread->stream.header->stopped = reason;
        if (reason == RL_STOPPED_AT_LIMIT)
            rl_write_all(thread->events, &record, sizeof record);
    }
}

static void rl_store(rl_thread *thread, const rl_record *records, size_t count)
{
    size_t size = count * sizeof *records;
    if (rl_port.header.stopped || thread->events < 0)
        return;
    /* Passing the user's limit on file sizes would kill the program with SIGXFSZ. */
    if (size > rl_port.room || thread->file_size + size + sizeof *records > rl_port.largest_file)
        rl_give_up(RL_STOPPED_AT_LIMIT);
    else if (!rl_write_all(thread->events, records, size))
        rl_give_up(RL_STOPPED_BY_DISK);
    else
        rl_port.room -= size, thread->file_size += size;
}

static void rl_drain_locked(rl_thread *thread)
{
    rl_stream *stream = &thread->stream;
    uint32_t written = __atomic_load_n(&stream->header->written, __ATOMIC_ACQUIRE);
    uint32_t first = stream->drained % RL_CAPACITY, count = written - stream->drained;
    uint32_t before_wrap = count < RL_CAPACITY - first ? count : RL_CAPACITY - first;
    rl_store(thread, stream->records + first, before_wrap);
    rl_store(thread, stream->records, count - before_wrap);
    __atomic_store_n(&stream->drained, written, __ATOMIC_RELEASE);
}

static void rl_port_drain(rl_stream *stream)
{
    int saved = errno;
    pthread_mutex_lock(&rl_port_lock);
    rl_drain_locked((rl_thread *)stream);
    pthread_mutex_unlock(&rl_port_lock);
    errno = saved;
}

/* Each drain ends with a reading of the clocks, which is also the sign that the process lives. */
static void rl_drain_all_locked(void)
{
    rl_record clock = {.kind = RL_CLOCK};
    rl_read_clocks(&clock.time, &clock.value);
    for (rl_thread *thread = rl_port.threads; thread; thread = thread->next) {
        rl_drain_locked(thread);
        rl_store(thread, &clock, 1);
    }
}

static void rl_port_flush(void)
{
    pthread_mutex_lock(&rl_port_lock);
    rl_drain_all_locked();
    pthread_mutex_unlock(&rl_port_lock);
}

/* The file is filled first: touching a page for which a full disk has no room would kill the program. */
static void *rl_map_buffer(const char *path)
{
    void *mapped = MAP_FAILED, *zeros = calloc(1, RL_MAPPED);
    int file = *path && zeros ? open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600) : -1;
    if (file >= 0) {
        if (RL_MAPPED <= rl_port.largest_file && rl_write_all(file, zeros, RL_MAPPED))
            mapped = mmap(NULL, RL_MAPPED, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        if (mapped == MAP_FAILED)
            unlink(path);
        close(file);
    }
    free(zeros);
    if (mapped == MAP_FAILED)
        mapped = mmap(NULL, RL_MAPPED, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED)
        return NULL;
    return memset(mapped, 0, RL_MAPPED); /* takes the page faults now, not within the first calls */
}

static rl_thread *rl_open_thread_locked(void)
{
    const rl_header *shared = &rl_port.header;
    char name[96], path[RL_PATH];
    rl_thread *thread = calloc(1, sizeof *thread);
    if (!thread)
        return NULL;
    snprintf(name, sizeof name, "%u-%u-%llx-%u", shared->rank, shared->process, (unsigned long long)shared->wall_ns,
             shared->thread);
    snprintf(path, sizeof path, "%s/%s.events", rl_port.raw, name);
    if (rl_port.buffers) {
        mkdir(rl_port.buffers, 0700);
        snprintf(thread->buffer_path, RL_PATH, "%s/%s.buffer", rl_port.buffers, name);
    }
    thread->events = open(path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0666);
    if (thread->events < 0 || !rl_write_all(thread->events, shared, sizeof *shared) ||
        !(thread->stream.header = rl_map_buffer(thread->buffer_path))) {
        fprintf(stderr, "rankloom: rank %u is not traced: %s: %s\n", shared->rank, path, strerror(errno));
        if (thread->events >= 0)
            close(thread->events);
        free(thread);
        return NULL;
    }
    *thread->stream.header = *shared;
    thread->stream.records = (rl_record *)(thread->stream.header + 1);
    thread->file_size = sizeof *shared;
    thread->next = rl_port.threads;
    rl_port.header.thread++;
    pthread_setspecific(rl_port.exit_key, thread);
    return rl_port.threads = thread;
}

static rl_stream *rl_open_thread(void)
{
    int saved = errno;
    pthread_mutex_lock(&rl_port_lock);
    if (rl_port.recording && !(rl_this_thread = rl_open_thread_locked()))
        rl_give_up(RL_STOPPED_BY_DISK);
    pthread_mutex_unlock(&rl_port_lock);
    errno = saved;
    return (rl_stream *)rl_this_thread;
}

static inline rl_stream *rl_port_stream(void)
{
    if (!__atomic_load_n(&rl_port.recording, __ATOMIC_RELAXED))
        return NULL;
    return rl_this_thread ? &rl_this_thread->stream : rl_open_thread();
}

static void rl_close_files_locked(rl_thread *thread)
{
    /* NFS may report a failed write only now. The buffer is then kept for what it can still tell. */
    if (thread->events >= 0 && !close(thread->events) && rl_port.header.stopped != RL_STOPPED_BY_DISK)
        unlink(thread->buffer_path);
    thread->events = -1;
}

static void rl_thread_exits(void *exiting)
{
    rl_thread *thread = exiting, **link = &rl_port.threads;
    pthread_mutex_lock(&rl_port_lock);
    rl_drain_locked(thread);
    rl_store(thread, &(rl_record){.time = rl_now(&thread->stream), .kind = RL_END}, 1);
    rl_close_files_locked(thread);
    while (*link != thread)
        link = &(*link)->next;
    *link = thread->next;
    pthread_mutex_unlock(&rl_port_lock);
    munmap(thread->stream.header, RL_MAPPED);
    free(thread);
    rl_this_thread = NULL;
}

static void *rl_helper(void *unused)
{
    pthread_mutex_lock(&rl_port_lock);
    for (unsigned beat = 1; rl_port.recording; beat++) {
        uint64_t due = rl_clock_ns(CLOCK_REALTIME) + RL_BEAT_NS;
        struct timespec until = {(time_t)(due / 1000000000u), (long)(due % 1000000000u)};
        pthread_cond_timedwait(&rl_port_wake, &rl_port_lock, &until);
        for (rl_thread *thread = rl_port.threads; thread; thread = thread->next)
            thread->stream.header->alive_ticks = rl_port_ticks();
        if (beat % RL_BEATS_PER_DRAIN == 0)
            rl_drain_all_locked();
    }
    pthread_mutex_unlock(&rl_port_lock);
    return unused;
}

/* A forked child shares the mapped rings and has no helper, so it records nothing and touches no file. */
static void rl_forked(void)
{
    rl_port.recording = rl_port.has_helper = 0;
    rl_port.threads = NULL;
    pthread_setspecific(rl_port.exit_key, NULL);
    pthread_mutex_init(&rl_port_lock, NULL);
}

/* Says whether this run is traced. The longer before rl_port_start it is called, the better the first clock rate. */
static int rl_port_prepare(void)
{
    const char *raw = getenv("RANKLOOM_RAW"), *buffers = getenv("RANKLOOM_BUFFERS");
    if (!raw || !*raw || rl_port.raw)
        return 0;
    rl_port.raw = strdup(raw);
    rl_port.buffers = buffers && *buffers ? strdup(buffers) : NULL;
    rl_port.header.counts_cycles = (uint32_t)rl_cycles_are_steady();
    rl_read_clocks(&rl_port.header.first_ticks, &rl_port.header.first_ns);
    return 1;
}

static void rl_port_start(int rank, int size)
{
    rl_header *header = &rl_port.header;
    const char *limit = getenv("RANKLOOM_RANK_LIMIT");
    struct rlimit files;
    sigset_t all, before;
    memcpy(header->magic, RL_MAGIC, sizeof header->magic);
    header->byte_order = RL_BYTE_ORDER, header->format = RL_FORMAT, header->capacity = RL_CAPACITY;
    header->rank = (uint32_t)rank, header->size = (uint32_t)size, header->process = (uint32_t)getpid();
    header->wall_ns = rl_clock_ns(CLOCK_REALTIME);
    gethostname(header->host, sizeof header->host - 1);
    rl_read_clocks(&header->start_ticks, &header->start_ns);
    rl_port.room = RL_RUN_LIMIT / header->size > RL_LEAST_RANK_LIMIT ? RL_RUN_LIMIT / header->size : RL_LEAST_RANK_LIMIT;
    if (limit && atoll(limit) > 0)
        rl_port.room = (uint64_t)atoll(limit);
    rl_port.largest_file = getrlimit(RLIMIT_FSIZE, &files) ? UINT64_MAX : (uint64_t)files.rlim_cur;
    if (pthread_key_create(&rl_port.exit_key, rl_thread_exits))
        return;
    pthread_atfork(NULL, NULL, rl_forked);
    rl_port.recording = 1;
    rl_open_thread();
    /* The program's signals must not be delivered to our thread. */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    rl_port.has_helper = !pthread_create(&rl_port.helper, NULL, rl_helper, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

/* The rings stay mapped: another thread may be in the middle of a mark. */
static void rl_port_finish(void)
{
    pthread_mutex_lock(&rl_port_lock);
    __atomic_store_n(&rl_port.recording, 0, __ATOMIC_RELAXED);
    rl_drain_all_locked();
    for (rl_thread *thread = rl_port.threads; thread; thread = thread->next)
        rl_close_files_locked(thread);
    pthread_cond_signal(&rl_port_wake);
    pthread_mutex_unlock(&rl_port_lock);
    if (rl_port.has_helper)
        pthread_join(rl_port.helper, NULL);
    rl_port.has_helper = 0;
}
