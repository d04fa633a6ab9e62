/* Tasks played by one thread, on a port whose clock the script moves. Arguments: the size of the buffer, and the scene. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "rankloom_tasks.h"

static uint64_t now = 5000000000u, memory[4096];
static uintptr_t task;
static int locked;

uint64_t rankloom_port_start(void) { return 1000000; }
uint64_t rankloom_port_ticks(void) { return now; }
uintptr_t rankloom_port_task(void) { return task; }
void rankloom_port_lock(void) { if (locked++) abort(); }
void rankloom_port_unlock(void) { locked--; }

int rankloom_port_write(const void *trace, size_t size)
{
    FILE *file = fopen(getenv("RANKLOOM_TRACE"), "wb");
    return file && fwrite(trace, 1, size, file) == size && !fclose(file) ? 0 : -1;
}

static void at(int milliseconds, uintptr_t who)
{
    now = 5000000000u + 1000u * milliseconds, task = who;
}

static void send(const char *queue, uint32_t id, size_t bytes)
{
    rankloom_send_begin(queue, id, bytes);
    rankloom_send_end();
}

static void everything(void)
{
    at(0, 1), rankloom_task_begin("sensor");
    at(0, 2), rankloom_task_begin("filter é");
    rankloom_receive_begin("samples");
    at(1, 2), rankloom_receive_end(7, 4); /* from an interrupt handler */
    rankloom_receive_begin("samples");
    at(2, 2), rankloom_cancel();
    rankloom_receive_begin("samples");
    at(2, 1), rankloom_begin("read rank 1");
    at(100, 1), rankloom_counter("level", -2.5, "V");
    rankloom_end();
    rankloom_end();
    send("samples", 7, 4);
    send("samples", 0xfffffffe, 8);
    rankloom_send_begin("samples", 9, 1);
    rankloom_cancel();
    send("log", 0, 2);
    rankloom_task_end();
    at(101, 2), rankloom_receive_end(0xfffffffe, 8); /* it overtook the first */
    rankloom_receive_begin("samples");
    at(102, 2), rankloom_receive_end(7, 4);
    at(102, 1), rankloom_mark("another task with the same identity");
    at(103, 2);
    rankloom_wait_begin("the timer");
    at(110, 2);
}

static void full_queue(void)
{
    at(0, 1), rankloom_task_begin("camera");
    at(0, 2), rankloom_task_begin("encoder");
    at(0, 1), send("frames", 0, 64);
    for (int frame = 0; frame < 10; frame++) {
        at(20 * frame, 1);
        rankloom_send_begin("frames", 0, 64);
        at(20 * frame + 20, 2);
        rankloom_receive_begin("frames");
        rankloom_receive_end(0, 64);
        at(20 * frame + 20, 1), rankloom_send_end();
    }
}

static void endless(void)
{
    for (int turn = 0; turn < 10000; turn++) {
        at(turn, 1), send("jobs", turn, 4);
        at(turn, 2), rankloom_begin("job");
        rankloom_receive_begin("jobs");
        rankloom_receive_end(turn, 4);
        rankloom_counter("turn", turn, "");
        rankloom_end();
    }
}

int main(int argc, char **argv)
{
    size_t size = argc > 2 ? (size_t)atol(argv[1]) : 8192;
    const char *scene = argc > 2 ? argv[2] : "";
    unsigned char *buffer = (unsigned char *)memory + 3;
    memset(memory, 0xaa, sizeof memory);
    rankloom_mark("too early");
    if (rankloom_stop() != -1 || rankloom_start(buffer, 100) != -1 || rankloom_start(buffer, size))
        return 1;
    if (rankloom_start(buffer, size) != -1)
        return 2;
    (!strcmp(scene, "full") ? endless : !strcmp(scene, "queue") ? full_queue : everything)();
    if (!strcmp(scene, "dump"))
        return rankloom_port_write(buffer, size);
    if (rankloom_stop())
        return 3;
    rankloom_mark("too late");
    return buffer[-1] != 0xaa || buffer[size] != 0xaa;
}
