/* Rankloom's trace for programs without MPI: tasks, regions, marks, counters, and messages through queues.
 * -DRANKLOOM_OFF compiles it all away. Names that end in an underscore are private. No call is for interrupt handlers.
 *
 *   rankloom_start(buffer, size)           records into this memory until it is full; 0, or -1 if it cannot start
 *   rankloom_stop()                        ends that, and hands the trace to the port; 0, or -1 if that fails
 *   rankloom_save()                        hands over the trace so far, and goes on; 0, or -1
 *
 *   rankloom_task_begin(name)              the calling task gets a row of this name
 *   rankloom_task_end()                    its row ends
 *
 *   rankloom_begin(name), rankloom_end()   around a region; regions nest
 *   rankloom_mark(name)                    something happens now
 *   rankloom_counter(name, value, unit)    a quantity has this value now; the unit may be ""
 *
 *   rankloom_send_begin(queue, id, bytes), rankloom_send_end()       around a send to the queue of this name
 *   rankloom_receive_begin(queue), rankloom_receive_end(id, bytes)   around a receive; the id tells which message
 *   rankloom_wait_begin(what), rankloom_wait_end()                   around a wait for anything else
 *   rankloom_cancel()                      in place of one of these ends: the call failed or timed out
 */
#ifndef RANKLOOM_TASKS_H
#define RANKLOOM_TASKS_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What a port supplies. */
uint64_t rankloom_port_start(void); /* prepares the rest; returns the ticks in a second, or 0 if it cannot */
uint64_t rankloom_port_ticks(void); /* the same clock for all tasks; it never goes back or wraps around */
uintptr_t rankloom_port_task(void); /* differs between tasks that exist at the same time */
void rankloom_port_lock(void);      /* held briefly, and never twice by one task */
void rankloom_port_unlock(void);
int rankloom_port_write(const void *trace, size_t size); /* the whole trace, in place of an earlier one; 0, or -1 */

typedef struct {
    const char *file, *function;
    uint32_t line;
} rankloom_site_;

#ifdef RANKLOOM_OFF

static inline int rankloom_nothing_(size_t unused)
{
    (void)unused;
    return 0;
}

#define rankloom_start(buffer, size) rankloom_nothing_(sizeof((void)(buffer), (size)))
#define rankloom_stop() rankloom_nothing_(0)
#define rankloom_save() rankloom_nothing_(0)
#define rankloom_task_begin(name) ((void)sizeof(name))
#define rankloom_task_end() ((void)0)
#define rankloom_begin(name) ((void)sizeof(name))
#define rankloom_end() ((void)0)
#define rankloom_mark(name) ((void)sizeof(name))
#define rankloom_counter(name, value, unit) ((void)sizeof(name), (void)sizeof(value), (void)sizeof(unit))
#define rankloom_send_begin(queue, id, bytes) ((void)sizeof(queue), (void)sizeof(id), (void)sizeof(bytes))
#define rankloom_send_end() ((void)0)
#define rankloom_receive_begin(queue) ((void)sizeof(queue))
#define rankloom_receive_end(id, bytes) ((void)sizeof(id), (void)sizeof(bytes))
#define rankloom_wait_begin(what) ((void)sizeof(what))
#define rankloom_wait_end() ((void)0)
#define rankloom_cancel() ((void)0)

#else

int rankloom_start(void *buffer, size_t size);
int rankloom_stop(void);
int rankloom_save(void);
void rankloom_task_begin(const char *name);
void rankloom_task_end(void);
void rankloom_begin(const char *name);
void rankloom_end(void);
void rankloom_mark(const char *name);
void rankloom_counter(const char *name, double value, const char *unit);
void rankloom_send_end(void);
void rankloom_receive_end(uint32_t id, size_t bytes);
void rankloom_wait_end(void);
void rankloom_cancel(void);

enum { RANKLOOM_SEND_ = 1, RANKLOOM_RECEIVE_, RANKLOOM_WAIT_ };
void rankloom_enter_(const rankloom_site_ *site, int call, const char *name, uint32_t id, size_t bytes);

#define RANKLOOM_ENTER_(call, name, id, bytes)                                                                         \
    do {                                                                                                               \
        static const rankloom_site_ rankloom_here_ = {__FILE__, __func__, __LINE__};                                   \
        rankloom_enter_(&rankloom_here_, call, name, id, bytes);                                                       \
    } while (0)

#define rankloom_send_begin(queue, id, bytes) RANKLOOM_ENTER_(RANKLOOM_SEND_, queue, id, bytes)
#define rankloom_receive_begin(queue) RANKLOOM_ENTER_(RANKLOOM_RECEIVE_, queue, 0, 0)
#define rankloom_wait_begin(what) RANKLOOM_ENTER_(RANKLOOM_WAIT_, what, 0, 0)

#endif

#ifdef __cplusplus
}
#endif
#endif
