/* The POSIX port: clocks, the files of a process, and rings in mapped files that outlive it when it is killed. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/syscall.h>
#endif

#define RL_CAPACITY 32768
#define RL_MAPPED (sizeof(rl_header) + RL_CAPACITY * sizeof(rl_word))
#define RL_PATH 4096
#define RL_RUN_LIMIT ((uint64_t)512 << 20)
#define RL_LEAST_RANK_LIMIT ((uint64_t)8 << 20)
#define RL_MOST_THREADS 65535

typedef struct rl_thread {
    rl_stream stream;
    struct rl_thread *next;
    int events, core; /* the core that it was started on, or -1 */
    long task; /* its id in /proc */
    uint64_t file_size;
    char buffer_path[RL_PATH];
} rl_thread;

static struct {
    int recording, notes;
    rl_header header; /* what all threads share of it */
    char *raw, *buffers, stem[64];
    uint64_t room, largest_file, notes_size;
    uint64_t spent_ticks; /* on writing, by the program's own threads */
    rl_thread *threads;
    pthread_key_t exit_key;
} rl_port = {.notes = -1};

/* Guards rl_port and the files. The hot path takes it only when a ring is full. */
static pthread_mutex_t rl_port_lock = PTHREAD_MUTEX_INITIALIZER;
static __thread rl_thread *rl_this_thread __attribute__((tls_model("initial-exec")));

static void rl_take_core_locked(rl_thread *thread);
static void rl_leave_core_locked(rl_thread *thread);

static long rl_own_task(void)
{
#ifdef __linux__
    return syscall(SYS_gettid);
#else
    return 0;
#endif
}

static uint64_t rl_clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000u + (uint64_t)now.tv_nsec;
}

RL_HOT uint64_t rl_port_ticks(void)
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
    char line[] = "\nstopped\t0\n";
    line[sizeof line - 3] += (char)reason;
    __atomic_store_n(&rl_port.recording, 0, __ATOMIC_RELAXED);
    rl_port.header.stopped = reason;
    for (rl_thread *thread = rl_port.threads; thread; thread = thread->next)
        thread->stream.header->stopped = reason;
    if (rl_port.notes_size + sizeof line <= rl_port.largest_file)
        rl_write_all(rl_port.notes, line, sizeof line - 1);
}

static void rl_store(int file, uint64_t *file_size, const void *data, size_t size)
{
    if (rl_port.header.stopped || file < 0)
        return;
    /* Passing the user's limit on file sizes would kill the program with SIGXFSZ. */
    uint64_t fits = rl_port.largest_file > *file_size + 16 ? rl_port.largest_file - *file_size - 16 : 0;
    fits = fits < rl_port.room ? fits : rl_port.room;
    size_t taken = size < fits ? size : (size_t)fits;
    if (!rl_write_all(file, data, taken)) {
        rl_give_up(RL_STOPPED_BY_DISK);
        return;
    }
    rl_port.room -= taken, *file_size += taken;
    if (taken < size)
        rl_give_up(RL_STOPPED_AT_LIMIT);
}

/* A line of the process's notes. It is written at once, so it is there before any word that refers to it. */
static void rl_note_list_locked(const char *format, va_list values)
{
    char line[RL_PATH + 512];
    int length = vsnprintf(line, sizeof line - 1, format, values);
    length = length < 0 ? 0 : length < (int)sizeof line - 2 ? length : (int)sizeof line - 2;
    for (int at = 0; at < length; at++)
        line[at] = line[at] == '\n' ? ' ' : line[at];
    line[length] = '\n';
    rl_store(rl_port.notes, &rl_port.notes_size, line, (size_t)length + 1);
}

static __attribute__((format(printf, 1, 2))) void rl_note_locked(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    rl_note_list_locked(format, values);
    va_end(values);
}

static __attribute__((format(printf, 1, 2))) void rl_note(const char *format, ...)
{
    int saved = errno;
    uint64_t start = rl_port_ticks();
    va_list values;
    va_start(values, format);
    pthread_mutex_lock(&rl_port_lock);
    rl_note_list_locked(format, values);
    rl_port.spent_ticks += rl_port_ticks() - start;
    pthread_mutex_unlock(&rl_port_lock);
    va_end(values);
    errno = saved;
}

static void rl_drain_locked(rl_thread *thread)
{
    rl_stream *stream = &thread->stream;
    uint32_t written = __atomic_load_n(&stream->header->written, __ATOMIC_ACQUIRE);
    uint32_t first = stream->drained % RL_CAPACITY, count = written - stream->drained;
    uint32_t before_wrap = count < RL_CAPACITY - first ? count : RL_CAPACITY - first;
    rl_store(thread->events, &thread->file_size, stream->words + first, before_wrap * sizeof(rl_word));
    rl_store(thread->events, &thread->file_size, stream->words, (count - before_wrap) * sizeof(rl_word));
    __atomic_store_n(&stream->drained, written, __ATOMIC_RELEASE);
}

RL_COLD void rl_port_drain(rl_stream *stream)
{
    int saved = errno;
    uint64_t start = rl_port_ticks();
    pthread_mutex_lock(&rl_port_lock);
    rl_drain_locked((rl_thread *)stream);
    rl_port.spent_ticks += rl_port_ticks() - start;
    pthread_mutex_unlock(&rl_port_lock);
    errno = saved;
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

static int rl_create(const char *path)
{
    return open(path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0666);
}

static rl_thread *rl_open_thread_locked(void)
{
    const rl_header *shared = &rl_port.header;
    char path[RL_PATH];
    rl_thread *thread = calloc(1, sizeof *thread);
    if (!thread)
        return NULL;
    snprintf(path, sizeof path, "%s/%s-%u.events", rl_port.raw, rl_port.stem, shared->thread);
    if (rl_port.buffers) {
        mkdir(rl_port.buffers, 0700);
        snprintf(thread->buffer_path, RL_PATH, "%s/%s-%u.buffer", rl_port.buffers, rl_port.stem, shared->thread);
    }
    thread->events = rl_create(path);
    if (thread->events < 0 || !rl_write_all(thread->events, shared, sizeof *shared) ||
        !(thread->stream.header = rl_map_buffer(thread->buffer_path))) {
        fprintf(stderr, "rankloom: rank %u is not traced: %s: %s\n", shared->rank, path, strerror(errno));
        if (thread->events >= 0)
            close(thread->events);
        free(thread);
        return NULL;
    }
    *thread->stream.header = *shared;
    thread->stream.words = (rl_word *)(thread->stream.header + 1);
    thread->stream.last_time = shared->start_ticks;
    thread->stream.thread = (uint16_t)shared->thread;
    thread->file_size = sizeof *shared;
    thread->task = rl_own_task();
    rl_take_core_locked(thread);
    thread->next = rl_port.threads;
    rl_port.header.thread++;
    pthread_setspecific(rl_port.exit_key, thread);
    return rl_port.threads = thread;
}

RL_COLD rl_stream *rl_open_thread(void)
{
    int saved = errno;
    pthread_mutex_lock(&rl_port_lock);
    if (rl_port.recording && rl_port.header.thread == RL_MOST_THREADS)
        rl_give_up(RL_STOPPED_AT_LIMIT);
    if (rl_port.recording && !(rl_this_thread = rl_open_thread_locked()))
        rl_give_up(RL_STOPPED_BY_DISK);
    pthread_mutex_unlock(&rl_port_lock);
    errno = saved;
    return (rl_stream *)rl_this_thread;
}

RL_HOT rl_stream *rl_port_stream(void)
{
    if (!__atomic_load_n(&rl_port.recording, __ATOMIC_RELAXED))
        return NULL;
    return rl_this_thread ? &rl_this_thread->stream : rl_open_thread();
}

static void rl_close_files_locked(rl_thread *thread)
{
    if (thread->events >= 0)
        rl_leave_core_locked(thread);
    /* NFS may report a failed write only now. The buffer is then kept for what it can still tell. */
    if (thread->events >= 0 && !close(thread->events) && rl_port.header.stopped != RL_STOPPED_BY_DISK)
        unlink(thread->buffer_path);
    thread->events = -1;
}

static void rl_thread_exits(void *exiting)
{
    rl_thread *thread = exiting, **link = &rl_port.threads;
    rl_mark(&thread->stream, RL_EXIT, 0);
    pthread_mutex_lock(&rl_port_lock);
    rl_drain_locked(thread);
    rl_close_files_locked(thread);
    while (*link != thread)
        link = &(*link)->next;
    *link = thread->next;
    pthread_mutex_unlock(&rl_port_lock);
    munmap(thread->stream.header, RL_MAPPED);
    free(thread);
    rl_this_thread = NULL;
}

/* A forked child shares the mapped rings and has no helper, so it records nothing and touches no file. */
static void rl_forked(void)
{
    rl_port.recording = 0;
    rl_port.notes = -1;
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
    char path[RL_PATH];
    struct rlimit files;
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
    snprintf(rl_port.stem, sizeof rl_port.stem, "%d-%u-%llx", rank, header->process, (unsigned long long)header->wall_ns);
    snprintf(path, sizeof path, "%s/%s.notes", rl_port.raw, rl_port.stem);
    rl_port.notes = rl_create(path);
    rl_port.recording = 1;
    rl_open_thread();
}
