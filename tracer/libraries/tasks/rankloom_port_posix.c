/* The port for POSIX threads. The trace goes to the file that RANKLOOM_TRACE names, or else to trace.rltasks. */
#ifndef _POSIX_C_SOURCE
#define _POSIX_C_SOURCE 200809L
#endif
#include "rankloom_tasks.h"

#ifndef RANKLOOM_OFF
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const char *path = "trace.rltasks";

static void save_and_die(int number)
{
    rankloom_save();
    signal(number, SIG_DFL);
    raise(number);
}

/* Whoever names a file wants it after a crash or a time-out too. The program's own handlers stay. */
static void save_on_death(void)
{
    static const int deadly[] = {SIGTERM, SIGINT, SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
    struct sigaction ours, theirs;
    memset(&ours, 0, sizeof ours);
    ours.sa_handler = save_and_die;
    sigfillset(&ours.sa_mask);
    for (size_t at = 0; at < sizeof deadly / sizeof *deadly; at++)
        if (!sigaction(deadly[at], NULL, &theirs) && theirs.sa_handler == SIG_DFL)
            sigaction(deadly[at], &ours, NULL);
}

uint64_t rankloom_port_start(void)
{
    const char *named = getenv("RANKLOOM_TRACE");
    if (named && *named) {
        path = named;
        save_on_death();
    }
    return 1000000000u;
}

uint64_t rankloom_port_ticks(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000u + (uint64_t)now.tv_nsec;
}

uintptr_t rankloom_port_task(void)
{
    return (uintptr_t)pthread_self();
}

void rankloom_port_lock(void)
{
    pthread_mutex_lock(&lock);
}

void rankloom_port_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

int rankloom_port_write(const void *trace, size_t size)
{
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0666);
    if (file < 0)
        return -1;
    for (const char *rest = trace; size;) {
        ssize_t done = write(file, rest, size);
        if (done > 0)
            rest += done, size -= (size_t)done;
        else if (!done || errno != EINTR)
            break;
    }
    return close(file) || size ? -1 : 0;
}

#endif
