/* The recorder: one ring of records for each thread. It knows neither MPI nor the operating system. */
#ifndef RL_CORE_H
#define RL_CORE_H

#include <stdint.h>

#define RL_MAGIC "RANKLOOM"
#define RL_FORMAT 1
#define RL_BYTE_ORDER 0x01020304u

/* A record may open or close a call, and beside that tell one thing. docs/runs.md lists the fields of each kind. */
enum { RL_WITHIN, RL_ENTER, RL_LEAVE };
enum {
    RL_NOTHING, RL_CLOCK, RL_END, RL_STEP, RL_FAILED, RL_SEND, RL_POST, RL_RECEIVED, RL_CANCELLED, RL_PROBE,
    RL_COLLECTIVE, RL_COLLECTED, RL_COMMUNICATOR, RL_STOPPED, RL_START, RL_FINISH
};
enum { RL_ANY = -1, RL_NOBODY = -2 };
enum { RL_STOPPED_AT_LIMIT = 1, RL_STOPPED_BY_DISK };

typedef struct {
    uint64_t time, value;
    int32_t peer, tag;
    uint32_t communicator;
    uint16_t code;
    uint8_t edge, kind;
} rl_record;

/* Every field is aligned to its size, so the layout is the same on 32-bit and 64-bit targets. */
typedef struct {
    char magic[8];
    uint32_t byte_order, format;
    uint32_t rank, size, thread, process;
    uint32_t capacity; /* a power of two */
    uint32_t written;  /* wraps around; small targets have no 64-bit atomics */
    uint32_t counts_cycles, stopped;
    uint64_t first_ticks, first_ns, start_ticks, start_ns; /* two readings of both clocks give the rate of the ticks */
    uint64_t wall_ns, alive_ticks;
    char host[160];
} rl_header;

typedef struct {
    rl_header *header;
    rl_record *records;
    uint32_t drained;
    uint64_t last_time;
    int in_call;
} rl_stream;

/* What a port supplies. */
static inline uint64_t rl_port_ticks(void);
static inline rl_stream *rl_port_stream(void);   /* the calling thread's, or NULL while nothing is recorded */
static void rl_port_drain(rl_stream *stream);    /* empties the ring, and advances `drained` */

/* No two readings of a thread are equal, so a time also names a receive and orders it among the others. */
static inline uint64_t rl_now(rl_stream *stream)
{
    uint64_t now = rl_port_ticks();
    return stream->last_time = now > stream->last_time ? now : stream->last_time + 1;
}

static inline void rl_append(rl_stream *stream, rl_record record)
{
    rl_header *header = stream->header;
    uint32_t written = header->written;
    if (written - __atomic_load_n(&stream->drained, __ATOMIC_ACQUIRE) == header->capacity)
        rl_port_drain(stream);
    stream->records[written & (header->capacity - 1)] = record;
    __atomic_store_n(&header->written, written + 1, __ATOMIC_RELEASE);
}

static inline void rl_mark(rl_stream *stream, uint8_t kind, uint64_t value)
{
    rl_append(stream, (rl_record){.time = rl_now(stream), .value = value, .kind = kind});
}

#endif
