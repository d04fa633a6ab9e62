/* The recorder: one ring of words for each thread. It knows neither MPI nor the operating system.
 * docs/records.md describes what the words mean. */
#ifndef RL_CORE_H
#define RL_CORE_H

#include <stdint.h>

#define RL_MAGIC "RANKLOOM"
#define RL_FORMAT 1
#define RL_BYTE_ORDER 0x01020304u
#define RL_MOST_ARGUMENT 0xffffffu
#ifndef RL_KNOWN_FACTS
#define RL_KNOWN_FACTS 512 /* a power of two */
#endif
#define RL_DEEPEST_REGION 1000

#ifdef __ATOMIC_ACQUIRE
#ifndef RL_HOT
#define RL_HOT static inline __attribute__((always_inline))
#endif
#define RL_COLD static __attribute__((noinline))
#define RL_RARELY(condition) __builtin_expect(!!(condition), 0)
#define RL_LOAD(number) __atomic_load_n(number, __ATOMIC_ACQUIRE)
#define RL_STORE(number, value) __atomic_store_n(number, value, __ATOMIC_RELEASE)
#else /* Plain C99 has no atomics. These do for one core. */
#undef RL_HOT
#define RL_HOT static
#define RL_COLD static
#define RL_RARELY(condition) (condition)
#define RL_LOAD(number) (*(volatile uint32_t *)(number))
#define RL_STORE(number, value) (*(volatile uint32_t *)(number) = (value))
#endif

/* The kinds of word. Those up to RL_EXIT hold the ticks since the one before. */
enum {
    RL_ENTER = 1, RL_LEAVE, RL_STEP, RL_BEGIN, RL_END, RL_MARK, RL_COUNT, RL_START, RL_FINISH, RL_EXIT,
    RL_SKIP, RL_TELL, RL_AWAIT, RL_DONE, RL_POLLS, RL_DEFINE, RL_MORE
};
/* What a fact tells: first what a call begins, then how that ends. */
enum {
    RL_NOTHING, RL_SEND, RL_POST, RL_PROBE, RL_FETCH, RL_COLLECTIVE, RL_PUT, RL_GET, RL_READ, RL_WRITE,
    RL_RECEIVED, RL_FOUND, RL_COMPLETED, RL_CANCELLED, RL_FREED, RL_FAILED
};
enum { RL_LATER = 0x80, RL_POLLED = 0x40 }; /* in `detail`: another call ends it; it opens a run of failed polls */
enum { RL_ANY = -1, RL_NOBODY = -2 };
enum { RL_STOPPED_AT_LIMIT = 1, RL_STOPPED_BY_DISK };

typedef struct {
    uint32_t value, head; /* the head is 8 bits of kind, then 24 of argument */
} rl_word;

/* Programs repeat themselves, so a fact is written out once and then referred to. */
typedef struct {
    uintptr_t caller;
    uint64_t bytes;
    int64_t tag; /* of a collective, the bytes that it gets */
    uint32_t communicator;
    int32_t peer;
    uint16_t code, datatype, thread;
    uint8_t what, detail;
} rl_fact;

typedef struct {
    uint64_t caller, bytes, tag, parties, rest;
    uint32_t number; /* 0 in an empty slot */
} rl_known;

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
    uint64_t polls, polled_until; /* of the run of failed polls that is still open */
    char host[144];
} rl_header;

typedef struct {
    rl_header *header;
    rl_word *words;
    uint64_t last_time;
    uint32_t drained, facts, operations, regions;
    uint16_t thread;
    uint8_t in_call;
    rl_known known[RL_KNOWN_FACTS];
} rl_stream;

/* What a port supplies. */
RL_HOT uint64_t rl_port_ticks(void);
RL_HOT rl_stream *rl_port_stream(void);         /* the calling thread's, or NULL while nothing is recorded */
static void rl_port_drain(rl_stream *stream);   /* empties the ring, and advances `drained` */
static uint32_t rl_port_site(uintptr_t caller); /* numbers a place in the program, from 1 */
static uint16_t rl_port_name(const char *text); /* numbers a text, from 1; 0 when there are too many */

RL_HOT void rl_append(rl_stream *stream, unsigned kind, uint32_t argument, uint32_t value)
{
    rl_header *header = stream->header;
    uint32_t written = header->written;
    if (RL_RARELY(written - RL_LOAD(&stream->drained) == header->capacity))
        rl_port_drain(stream);
    stream->words[written & (header->capacity - 1)] = (rl_word){value, (uint32_t)kind << 24 | argument};
    RL_STORE(&header->written, written + 1);
}

RL_COLD void rl_append_wide(rl_stream *stream, unsigned kind, uint64_t value)
{
    rl_append(stream, kind, (uint32_t)(value >> 32) & RL_MOST_ARGUMENT, (uint32_t)value);
}

RL_HOT void rl_append_at(rl_stream *stream, unsigned kind, uint32_t argument, uint64_t time)
{
    uint64_t elapsed = time - stream->last_time;
    if (RL_RARELY(elapsed >> 32)) {
        if (time < stream->last_time) /* the thread has moved to a core whose counter lags */
            time = stream->last_time;
        else
            rl_append_wide(stream, RL_SKIP, elapsed);
        elapsed = 0;
    }
    stream->last_time = time;
    rl_append(stream, kind, argument, (uint32_t)elapsed);
}

RL_COLD void rl_close_polls(rl_stream *stream)
{
    rl_append_wide(stream, RL_POLLS, stream->header->polls);
    rl_append_at(stream, RL_LEAVE, 0, stream->header->polled_until);
    stream->header->polls = 0;
}

/* Whatever a thread does next ends its run of failed polls. */
RL_HOT void rl_settle(rl_stream *stream)
{
    if (RL_RARELY(stream->header->polls))
        rl_close_polls(stream);
}

#define RL_KEY uint64_t caller, uint64_t bytes, uint64_t tag, uint64_t parties, uint64_t rest

RL_HOT rl_known *rl_pair_for(rl_stream *stream, RL_KEY)
{
    uint64_t mixed = (caller + rest + (tag << 20) + (bytes << 9)) * UINT64_C(0x9e3779b97f4a7c15) +
                     parties * UINT64_C(0xc2b2ae3d27d4eb4f);
    return &stream->known[mixed >> 52 & (RL_KNOWN_FACTS - 2)];
}

/* 0 unless this is the fact, and near enough to be referred to. */
RL_HOT uint32_t rl_recall(const rl_stream *stream, const rl_known *known, RL_KEY)
{
    uint32_t distance = stream->facts - known->number;
    uint64_t differences = (known->caller ^ caller) | (known->bytes ^ bytes) | (known->tag ^ tag) |
                           (known->parties ^ parties) | (known->rest ^ rest);
    return differences || distance >= RL_MOST_ARGUMENT ? 0 : distance + 1;
}

RL_COLD uint32_t rl_recall_or_define(rl_stream *stream, RL_KEY)
{
    rl_known *pair = rl_pair_for(stream, caller, bytes, tag, parties, rest);
    uint32_t reference = rl_recall(stream, pair + 1, caller, bytes, tag, parties, rest);
    if (reference)
        return reference;
    uint32_t site = caller ? rl_port_site((uintptr_t)caller) : 0;
    rl_append(stream, RL_DEFINE, (uint32_t)rest & RL_MOST_ARGUMENT, site);
    rl_append(stream, RL_MORE, (uint32_t)(rest >> 24) & RL_MOST_ARGUMENT, (uint32_t)(parties >> 32));
    rl_append(stream, RL_MORE, (uint32_t)(rest >> 48), (uint32_t)parties);
    rl_append_wide(stream, RL_MORE, tag);
    rl_append_wide(stream, RL_MORE, bytes);
    pair[1] = pair[0];
    pair[0] = (rl_known){caller, bytes, tag, parties, rest, ++stream->facts};
    return 1;
}

/* How to refer to the fact in the next word: 1 is the one defined last. */
RL_HOT uint32_t rl_refer(rl_stream *stream, rl_fact fact)
{
    uint64_t parties = (uint64_t)fact.communicator << 32 | (uint32_t)fact.peer, tag = (uint64_t)fact.tag;
    uint64_t rest = fact.code | (uint64_t)fact.what << 16 | (uint64_t)fact.datatype << 24 |
                    (uint64_t)fact.detail << 40 | (uint64_t)fact.thread << 48;
    const rl_known *first = rl_pair_for(stream, fact.caller, fact.bytes, tag, parties, rest);
    uint32_t reference = rl_recall(stream, first, fact.caller, fact.bytes, tag, parties, rest);
    return RL_RARELY(!reference) ? rl_recall_or_define(stream, fact.caller, fact.bytes, tag, parties, rest) : reference;
}

static void rl_mark(rl_stream *stream, unsigned kind, uint32_t argument)
{
    rl_settle(stream);
    rl_append_at(stream, kind, argument, rl_port_ticks());
}

static void rl_begin_region(rl_stream *stream, const char *name)
{
    if (stream->regions++ < RL_DEEPEST_REGION)
        rl_mark(stream, RL_BEGIN, rl_port_name(name));
}

static void rl_end_region(rl_stream *stream)
{
    if (stream->regions && --stream->regions < RL_DEEPEST_REGION)
        rl_mark(stream, RL_END, 0);
}

/* Regions lie within steps, so a new step ends those that are open. */
static void rl_enter_step(rl_stream *stream, uint32_t step)
{
    while (stream->regions)
        rl_end_region(stream);
    rl_mark(stream, RL_STEP, step & RL_MOST_ARGUMENT);
}

static void rl_count(rl_stream *stream, const char *name, double value, const char *unit)
{
    union { double real; uint64_t bits; } same = {value};
    rl_mark(stream, RL_COUNT, rl_port_name(name));
    rl_append(stream, RL_MORE, rl_port_name(unit), (uint32_t)(same.bits >> 32));
    rl_append(stream, RL_MORE, 0, (uint32_t)same.bits);
}

#endif
