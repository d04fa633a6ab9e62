/* A process's state, its calls as the trace sees them, and how it ends on a misuse. */
#include <limits.h>
#include <mpi.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "bsp.h"

#ifdef __GNUC__
#define CALLER __builtin_return_address(0)
#else
#define CALLER NULL
#endif
#define ALIGNMENT 16 /* of each tag and payload, as bsp_hpmove hands out pointers to them */

typedef struct {
    char *bytes;
    size_t used, room;
} buffer;

typedef struct {
    const char *name, *file;
    int line;
} place;

static struct {
    enum { UNSTARTED, SEQUENTIAL, PARALLEL, ENDED } phase;
    int pid, nprocs, ranks, owns_mpi, was_initialised, is_failing;
    MPI_Comm team;
    double began;
    long superstep;
    place call;
    const void *caller; /* set only on the way in through a function that passes no place */
    const rl_bsp_recorder *recorder;
} self;

static BSP_ENDS_(1) void fail(const char *format, ...);

static void fail(const char *format, ...)
{
    char text[2048], at[512] = "";
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    for (size_t length = strlen(text); length && text[length - 1] == '\n';)
        text[--length] = 0;
    if (self.call.file)
        snprintf(at, sizeof at, " at %s:%d", self.call.file, self.call.line);
    self.is_failing = 1;
    fflush(NULL);
    fprintf(stderr, "BSP process %d failed in %s%s: %s\n", self.pid, self.call.name, at, text);
    if (self.phase == SEQUENTIAL || self.phase == PARALLEL) {
        const struct timespec for_the_output = {0, 50000000}; /* a launcher that aborts drops what it has not read */
        if (self.recorder)
            self.recorder->flush();
        nanosleep(&for_the_output, NULL);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    exit(1);
}

/* For a fault that all processes see, and another one tells. */
static void await_abort(void)
{
    const struct timespec second = {1, 0};
    for (int waited = 0; waited < 30; waited++)
        nanosleep(&second, NULL);
    fail("Another process has failed.");
}

static void now_in(const char *name, const char *file, int line)
{
    self.call = (place){name, file, line};
    if (self.phase != PARALLEL)
        fail("It is called outside the parallel part. Call it between bsp_begin and bsp_end.");
}

static void enter(unsigned code, const void *caller, int what, long peer, long bytes)
{
    if (self.recorder)
        self.recorder->enter(code, self.caller ? self.caller : caller, what,
                             peer >= 0 && peer < self.nprocs && bytes >= 0 ? (int)peer : -1, bytes);
    self.caller = NULL;
}

static void leave(void)
{
    if (self.recorder)
        self.recorder->leave();
}

static void *resized(void *memory, size_t size)
{
    if (!(memory = realloc(memory, size ? size : 1)))
        fail("There is no memory for %zu bytes. Spread the data over more supersteps.", size);
    return memory;
}

static void *zeroed(size_t count, size_t size)
{
    return memset(resized(NULL, count * size), 0, count * size);
}

/* The room for `size` more bytes. */
static void *extend(buffer *into, size_t size)
{
    if (size > into->room - into->used || !into->bytes) {
        size_t needed = into->used + size;
        into->room = needed > 2 * into->room ? needed : 2 * into->room;
        into->bytes = resized(into->bytes, into->room);
    }
    into->used += size;
    return into->bytes + into->used - size;
}

static size_t padded(size_t size)
{
    return (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static void require_process(long pid)
{
    if (pid < 0 || pid >= self.nprocs)
        fail("There is no process %ld. Name one from 0 to %d.", pid, self.nprocs - 1);
}

static void require_size(long size, const char *what)
{
    if (size < 0)
        fail("The %s is %ld. Give 0 or more, and look for an overflow.", what, size);
}

static void require_pointer(const void *pointer, const char *what)
{
    if (!pointer)
        fail("The %s is NULL. Give its address.", what);
}
