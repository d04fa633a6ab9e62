/* Prints the nanoseconds and the bytes that each kind of event takes, and the nanoseconds of reading the clock. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "rankloom_tasks.h"

enum { TURNS = 1000, REPEATS = 300 }; /* short, so that some are not interrupted */

static char trace[128 << 10];

static void clock_alone(uint32_t turn) { (void)turn, rankloom_port_ticks(); }
static void mark(uint32_t turn) { (void)turn, rankloom_mark("tick"); }
static void region(uint32_t turn) { (void)turn, rankloom_begin("work"), rankloom_end(); }
static void counter(uint32_t turn) { rankloom_counter("level", turn, "V"); }

static void send_new_id(uint32_t turn)
{
    rankloom_send_begin("jobs", turn, 8);
    rankloom_send_end();
}

static void send_same_id(uint32_t turn) { (void)turn, send_new_id(0); }

static void measure(const char *name, void (*record)(uint32_t))
{
    uint64_t least = UINT64_MAX;
    struct stat file;
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        rankloom_start(trace, sizeof trace);
        rankloom_task_begin("bench");
        uint64_t start = rankloom_port_ticks();
        for (uint32_t turn = 0; turn < TURNS; turn++)
            record(turn);
        uint64_t taken = rankloom_port_ticks() - start;
        least = taken < least ? taken : least;
        if (rankloom_stop() || stat("trace.rltasks", &file))
            exit(1);
    }
    printf("%s\t%f\t%f\n", name, (double)least / TURNS, (double)file.st_size / TURNS);
}

int main(void)
{
    measure("reading the clock", clock_alone);
    measure("a mark", mark);
    measure("a region, both ends", region);
    measure("a counter", counter);
    measure("a send, both ends", send_same_id);
    measure("a send with a new id", send_new_id);
    return 0;
}
