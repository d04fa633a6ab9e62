/* Rankloom's recorder in one buffer, which is the trace file as it stands: a head, and then blocks, each taken once.
 * Tasks take blocks for their words as they need them, so all stop at the same moment when the buffer is full. */
#include "rankloom_tasks.h"

#ifndef RANKLOOM_OFF
#include <string.h>

#define RL_KNOWN_FACTS 8
#ifdef __GNUC__
#pragma GCC diagnostic ignored "-Wunused-function" /* the core has more than tasks need */
#endif
#ifdef __OPTIMIZE_SIZE__
#define RL_HOT static
#endif
#include "rankloom_core.h"

#define RL_BLOCK_WORDS 32 /* a power of two */
#define RL_CHAINS 32
#define RL_LONGEST_TEXT 255
#define RL_MOST_NUMBERS 65535u
#define RL_LEAST_BUFFER 2048u
#define RL_MOST_BUFFER 0x7ffffff8u

enum { RL_TASK_BLOCK = 1, RL_WORDS_BLOCK, RL_NAME_BLOCK, RL_SITE_BLOCK };
enum { RL_RUNNING, RL_STOPPED, RL_FULL };

typedef struct {
    char magic[8];
    uint32_t byte_order, format;
    uint32_t used, size, state, unused;
    uint64_t ticks_per_second, first_ticks, last_ticks;
} rl_head;

typedef struct {
    uint32_t size; /* of the whole block, a multiple of 8 */
    uint16_t kind, number;
} rl_block;

/* A block that is looked up. Chains only ever grow at their start, so they are read without the lock. */
typedef struct {
    rl_block block;
    uint32_t next, detail; /* the offset of an older one; a task's name, or a site's line */
    uint64_t key;
} rl_entry;

typedef struct {
    rl_entry entry;
    rl_stream stream;
    rl_header header;
    uint32_t queue; /* of the call that it is in */
    uint32_t has_ended;
    rl_word waste;
} rl_task;

static struct {
    rl_head *head;    /* stays after the stop, for a task that is in the middle of an event */
    rl_head *current; /* from start to stop */
    uint32_t recording;
    uint32_t chains[RL_SITE_BLOCK + 1][RL_CHAINS];
    uint16_t counts[RL_SITE_BLOCK + 1];
} rl;

static rl_task *rl_task_of(rl_stream *stream)
{
    return (rl_task *)(void *)((char *)stream - offsetof(rl_task, stream));
}

RL_HOT uint64_t rl_port_ticks(void)
{
    return rankloom_port_ticks();
}

static void rl_halt(uint32_t state)
{
    if (rl.head->state == RL_RUNNING)
        rl.head->last_ticks = rankloom_port_ticks(), rl.head->state = state;
    RL_STORE(&rl.recording, 0);
}

/* Call it with the lock held. The block is all zeros. NULL when nothing more is recorded. */
static rl_block *rl_take(unsigned kind, unsigned number, size_t size)
{
    if (!RL_LOAD(&rl.recording))
        return NULL;
    size = (size + 7) / 8 * 8;
    if (size > rl.head->size - rl.head->used || number > RL_MOST_NUMBERS) {
        rl_halt(RL_FULL);
        return NULL;
    }
    rl_block *block = (rl_block *)(void *)((char *)rl.head + rl.head->used);
    block->size = (uint32_t)size, block->kind = (uint16_t)kind, block->number = (uint16_t)number;
    RL_STORE(&rl.head->used, rl.head->used + (uint32_t)size);
    return block;
}

RL_HOT uint32_t *rl_chain(unsigned kind, uintptr_t key)
{
    return &rl.chains[kind][(uint32_t)((uint32_t)key * 2654435761u) / (UINT32_MAX / RL_CHAINS + 1)];
}

/* The latest with this key, and with this text if one is given. */
RL_HOT rl_entry *rl_find(unsigned kind, uintptr_t key, const char *text)
{
    for (uint32_t at = RL_LOAD(rl_chain(kind, key)); at;) {
        rl_entry *entry = (rl_entry *)(void *)((char *)rl.head + at);
        if (entry->key == key && (!text || !strncmp((char *)(entry + 1), text, RL_LONGEST_TEXT)))
            return entry;
        at = entry->next;
    }
    return NULL;
}

static size_t rl_length(const char *text)
{
    size_t length = 0;
    while (length < RL_LONGEST_TEXT && text[length])
        length++;
    return length;
}

/* Two tasks may add the same text at once. The reader goes by the text, so that does no harm. */
static rl_entry *rl_add(unsigned kind, uintptr_t key, uint32_t detail, const char *text, const char *more)
{
    size_t length = rl_length(text), rest = rl_length(more);
    size_t size = kind == RL_TASK_BLOCK ? sizeof(rl_task) : sizeof(rl_entry) + length + rest + 2;
    rankloom_port_lock();
    rl_entry *entry = (rl_entry *)(void *)rl_take(kind, rl.counts[kind] + 1u, size);
    if (entry) {
        uint32_t *chain = rl_chain(kind, key);
        rl.counts[kind]++;
        entry->key = key, entry->detail = detail, entry->next = *chain;
        memcpy(entry + 1, text, length);
        memcpy((char *)(entry + 1) + length + 1, more, rest);
        RL_STORE(chain, (uint32_t)((char *)entry - (char *)rl.head));
    }
    rankloom_port_unlock();
    return entry;
}

static uint16_t rl_port_name(const char *text)
{
    uint32_t key = 0;
    text = text ? text : "";
    for (size_t at = 0; at < RL_LONGEST_TEXT && text[at]; at++)
        key = key * 33 + (unsigned char)text[at];
    rl_entry *entry = rl_find(RL_NAME_BLOCK, key, text);
    entry = entry ? entry : rl_add(RL_NAME_BLOCK, key, 0, text, "");
    return entry ? entry->block.number : 0;
}

static uint32_t rl_port_site(uintptr_t caller)
{
    const rankloom_site_ *site = (const rankloom_site_ *)caller;
    rl_entry *entry = rl_find(RL_SITE_BLOCK, caller, NULL);
    entry = entry ? entry : rl_add(RL_SITE_BLOCK, caller, site->line, site->file, site->function);
    return entry ? entry->block.number : 0;
}

/* A full ring stays where it is, and the task goes on in a new one. Without that, the rest of its event is lost. */
static void rl_port_drain(rl_stream *stream)
{
    rl_task *task = rl_task_of(stream);
    rankloom_port_lock();
    rl_block *block = rl_take(RL_WORDS_BLOCK, task->entry.block.number, sizeof *block + RL_BLOCK_WORDS * sizeof(rl_word));
    rankloom_port_unlock();
    stream->words = block ? (rl_word *)(void *)(block + 1) : &task->waste;
    stream->drained = task->header.written;
    task->header.capacity = block ? RL_BLOCK_WORDS : 1;
}

static rl_stream *rl_new_task(const char *name)
{
    rl_task *task = (rl_task *)(void *)rl_add(RL_TASK_BLOCK, rankloom_port_task(), name ? rl_port_name(name) : 0, "", "");
    if (!task)
        return NULL;
    task->stream.header = &task->header;
    task->stream.last_time = rl.head->first_ticks;
    rl_mark(&task->stream, RL_START, 0);
    return &task->stream;
}

/* NULL for a task that has no row. */
RL_HOT rl_stream *rl_own_stream(void)
{
    rl_entry *found = RL_LOAD(&rl.recording) ? rl_find(RL_TASK_BLOCK, rankloom_port_task(), NULL) : NULL;
    rl_task *task = (rl_task *)(void *)found;
    return task && !task->has_ended ? &task->stream : NULL;
}

static void rl_leave(rl_stream *stream, unsigned what, uint32_t id, size_t bytes)
{
    rl_fact fact = {.what = (uint8_t)what, .communicator = rl_task_of(stream)->queue, .tag = id, .bytes = bytes};
    rl_append_at(stream, RL_LEAVE, what ? rl_refer(stream, fact) : 0, rl_port_ticks());
    stream->in_call = 0;
}

/* Calls do not nest, so whatever a task records next cancels one that it has left open. */
RL_HOT rl_stream *rl_port_stream(void)
{
    rl_stream *stream = rl_own_stream();
    if (RL_RARELY(!stream))
        return RL_LOAD(&rl.recording) ? rl_new_task(NULL) : NULL;
    if (RL_RARELY(stream->in_call))
        rl_leave(stream, RL_FAILED, 0, 0);
    return stream;
}

int rankloom_start(void *buffer, size_t size)
{
    size_t skipped = (8 - (uintptr_t)buffer % 8) % 8;
    uint64_t rate = rl.current || !buffer || size < RL_LEAST_BUFFER ? 0 : rankloom_port_start();
    if (!rate)
        return -1;
    size = size - skipped < RL_MOST_BUFFER ? size - skipped : RL_MOST_BUFFER;
    rl_head *head = memset((char *)buffer + skipped, 0, size);
    memcpy(head->magic, "RANKTASK", sizeof head->magic);
    head->byte_order = RL_BYTE_ORDER, head->format = RL_FORMAT;
    head->used = sizeof *head, head->size = (uint32_t)size;
    head->ticks_per_second = rate, head->first_ticks = head->last_ticks = rankloom_port_ticks();
    memset(&rl, 0, sizeof rl);
    rl.head = rl.current = head;
    RL_STORE(&rl.recording, 1);
    return 0;
}

/* It takes no lock, so that a handler of faults may call it. */
int rankloom_save(void)
{
    rl_head *head = rl.current;
    if (!head)
        return -1;
    if (head->state == RL_RUNNING)
        head->last_ticks = rankloom_port_ticks();
    return rankloom_port_write(head, RL_LOAD(&head->used));
}

int rankloom_stop(void)
{
    if (!rl.current)
        return -1;
    rankloom_port_lock();
    rl_halt(RL_STOPPED);
    rankloom_port_unlock();
    int result = rankloom_save();
    rl.current = NULL;
    return result;
}

void rankloom_task_begin(const char *name)
{
    rankloom_task_end();
    if (RL_LOAD(&rl.recording))
        rl_new_task(name);
}

void rankloom_task_end(void)
{
    rl_stream *stream = rl_own_stream() ? rl_port_stream() : NULL;
    if (stream) {
        rl_mark(stream, RL_EXIT, 0);
        rl_task_of(stream)->has_ended = 1;
    }
}

void rankloom_begin(const char *name)
{
    rl_stream *stream = rl_port_stream();
    if (stream)
        rl_begin_region(stream, name);
}

void rankloom_end(void)
{
    rl_stream *stream = rl_port_stream();
    if (stream)
        rl_end_region(stream);
}

void rankloom_mark(const char *name)
{
    rl_stream *stream = rl_port_stream();
    if (stream)
        rl_mark(stream, RL_MARK, rl_port_name(name));
}

void rankloom_counter(const char *name, double value, const char *unit)
{
    rl_stream *stream = rl_port_stream();
    if (stream)
        rl_count(stream, name, value, unit);
}

void rankloom_enter_(const rankloom_site_ *site, int call, const char *name, uint32_t id, size_t bytes)
{
    rl_stream *stream = rl_port_stream();
    if (!stream)
        return;
    rl_fact fact = {.caller = (uintptr_t)site, .code = (uint16_t)call, .tag = id, .bytes = bytes};
    fact.what = call == RANKLOOM_SEND_ ? RL_SEND : call == RANKLOOM_RECEIVE_ ? RL_POST : RL_NOTHING;
    fact.communicator = rl_task_of(stream)->queue = rl_port_name(name);
    uint32_t reference = rl_refer(stream, fact);
    rl_append_at(stream, RL_ENTER, reference, rl_port_ticks());
    stream->in_call = (uint8_t)call;
}

/* An end without its beginning is passed over: the recording may have started in between. */
static void rl_end_call(int call, unsigned what, uint32_t id, size_t bytes)
{
    rl_stream *stream = rl_own_stream();
    if (stream && stream->in_call)
        rl_leave(stream, stream->in_call == call ? what : (unsigned)RL_FAILED, id, bytes);
}

void rankloom_send_end(void)
{
    rl_end_call(RANKLOOM_SEND_, RL_NOTHING, 0, 0);
}

void rankloom_receive_end(uint32_t id, size_t bytes)
{
    rl_end_call(RANKLOOM_RECEIVE_, RL_RECEIVED, id, bytes);
}

void rankloom_wait_end(void)
{
    rl_end_call(RANKLOOM_WAIT_, RL_NOTHING, 0, 0);
}

void rankloom_cancel(void)
{
    rl_end_call(0, RL_FAILED, 0, 0);
}

#endif
