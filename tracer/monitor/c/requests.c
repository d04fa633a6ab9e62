/* Receives that one call posts and another completes, and persistent requests.
 * Plain sends are not looked up by their request: MPI gives several of them one and the same handle. */

#define RL_FEW 8

static rl_table rl_requests, rl_probed;

static inline void rl_expect(rl_call *call, rl_table *table, uintptr_t handle, uint64_t posted)
{
    if (posted)
        rl_put(table, (rl_entry){.handle = handle, .communicator = rl_hold(call->on), .posted = posted});
}

/* A matched probe takes its message out of MPI's queue, so it counts as the posting of the receive. */
static void rl_probe_matched(rl_call *call, MPI_Message message, const MPI_Status *status)
{
    if (message != MPI_MESSAGE_NO_PROC)
        rl_expect(call, &rl_probed, (uintptr_t)message, rl_announce(call, RL_POST, status->MPI_SOURCE, status->MPI_TAG, 0));
}

static rl_entry rl_take_probed(const MPI_Message *message)
{
    return message ? rl_take(&rl_probed, (uintptr_t)*message) : (rl_entry){0};
}

static void rl_keep_request(rl_entry entry, MPI_Request request)
{
    entry.handle = (uintptr_t)request;
    if (entry.communicator)
        rl_put(&rl_requests, entry);
}

static void rl_persist(rl_call *call, MPI_Request request, uint8_t kind, int peer, int tag, uint64_t bytes)
{
    if (peer != MPI_PROC_NULL)
        rl_keep_request((rl_entry){.communicator = rl_hold(call->on), .starts = kind, .peer = peer, .tag = tag,
                                   .bytes = bytes}, request);
}

static void rl_start_requests(rl_call *call, int count, rl_entry *entries)
{
    for (int at = 0; at < count; at++) {
        rl_entry *entry = &entries[at];
        if (entry->starts) {
            call->on = entry->communicator;
            uint64_t time = rl_announce(call, entry->starts, entry->peer, entry->tag, entry->bytes);
            entry->posted = entry->starts == RL_POST ? time : 0;
        }
    }
}

static void rl_forget_request(const MPI_Request *request)
{
    if (request)
        rl_release(rl_take(&rl_requests, (uintptr_t)*request).communicator);
}

/* The requests given to one call. They leave the table for its duration: MPI may hand a completed one's handle to
 * another thread before we see the call return. */
typedef struct {
    int count, known;
    rl_entry *entries, few_entries[RL_FEW];
    MPI_Status *statuses, few_statuses[RL_FEW];
} rl_batch;

static inline void rl_open_batch(rl_batch *batch, int count, const MPI_Request *requests)
{
    batch->entries = batch->few_entries, batch->statuses = batch->few_statuses;
    if (count > RL_FEW) {
        batch->entries = malloc((size_t)count * sizeof(rl_entry));
        batch->statuses = malloc((size_t)count * sizeof(MPI_Status));
    }
    batch->count = requests && batch->entries && batch->statuses ? count : 0;
    batch->known = 0;
    for (int at = 0; at < batch->count; at++) {
        batch->entries[at] = rl_take(&rl_requests, (uintptr_t)requests[at]);
        batch->known += batch->entries[at].communicator != NULL;
    }
}

static inline MPI_Status *rl_statuses(rl_batch *batch, MPI_Status *statuses)
{
    return statuses == MPI_STATUSES_IGNORE && batch->known ? batch->statuses : statuses;
}

static inline void rl_completed(rl_call *call, rl_batch *batch, int index, const MPI_Status *status)
{
    int cancelled = 0;
    if (index < 0 || index >= batch->count || !batch->entries[index].posted)
        return;
    rl_entry *entry = &batch->entries[index];
    PMPI_Test_cancelled(status, &cancelled);
    if (cancelled)
        rl_tell(call, (rl_record){.time = entry->posted, .kind = RL_CANCELLED});
    else
        rl_received(call, entry->communicator, entry->posted, status);
    entry->posted = 0;
}

/* `indices` is NULL where every request has its own status. */
static inline void rl_completed_many(rl_call *call, rl_batch *batch, int count, const int *indices,
                                     const MPI_Status *statuses, int result)
{
    for (int at = 0; batch->known && count != MPI_UNDEFINED && at < count; at++)
        if (result == MPI_SUCCESS || rl_took_place(statuses[at].MPI_ERROR))
            rl_completed(call, batch, indices ? indices[at] : at, &statuses[at]);
}

static inline void rl_close_batch(rl_batch *batch, const MPI_Request *requests)
{
    for (int at = 0; batch->known && at < batch->count; at++) {
        if (requests[at] == MPI_REQUEST_NULL)
            rl_release(batch->entries[at].communicator);
        else
            rl_keep_request(batch->entries[at], requests[at]);
    }
    if (batch->entries != batch->few_entries)
        free(batch->entries), free(batch->statuses);
}
