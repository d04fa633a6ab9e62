/* Operations that one call begins and another ends. MPI gives one and the same handle to many requests that are
 * complete at once, so each handle has a ring of them, and the program's variable tells them apart where it can. */

#define RL_FEW 16
#define RL_MOST_ALIKE 65536 /* more than these under one handle have been leaked, and the oldest are forgotten */

typedef struct rl_request {
    struct rl_request *next, *previous;
    const void *variable;
    rl_communicator *on;
    uint32_t operation, receive; /* under way, by their numbers in `thread`; 0 for none */
    uint32_t alike;              /* in the first of a ring: its length */
    uint16_t thread;
    rl_fact each_start; /* of a persistent request */
} rl_request;

static rl_table rl_requests, rl_probed;
static rl_request *rl_spare_requests;
static int rl_has_cancelled;

RL_HOT void rl_discard_locked(rl_request *request)
{
    rl_release(request->on);
    request->next = rl_spare_requests, rl_spare_requests = request;
}

RL_HOT rl_request *rl_take_locked(rl_table *table, uintptr_t handle, const void *variable)
{
    rl_request *first = rl_find(table, handle), *found = first;
    if (!first || first->next == first) {
        rl_remove(table, handle);
        return first;
    }
    /* A variable that was used again holds its latest request. Without a match, the oldest is taken. */
    if (variable && (first->variable != variable || first->previous->variable == variable)) {
        rl_request *other = first->previous;
        for (int tried = 0; tried < 4 * RL_FEW && other != first && other->variable != variable; tried++)
            other = other->previous;
        found = other->variable == variable ? other : first;
    }
    found->previous->next = found->next, found->next->previous = found->previous;
    if (found == first) {
        first->next->alike = first->alike;
        rl_put(table, handle, first = first->next);
    }
    first->alike--;
    return found;
}

RL_HOT void rl_keep_locked(rl_table *table, uintptr_t handle, rl_request *request)
{
    rl_request *first = rl_find(table, handle);
    if (!first) {
        request->next = request->previous = request, request->alike = 1;
        rl_put(table, handle, request);
        return;
    }
    request->next = first, request->previous = first->previous;
    first->previous = first->previous->next = request;
    if (RL_RARELY(++first->alike > RL_MOST_ALIKE))
        rl_discard_locked(rl_take_locked(table, handle, NULL));
}

/* Keeps what the call has begun under this handle. Even nothing is kept, lest it pass for another of its handle. */
static void rl_remember(rl_call *call, rl_table *table, uintptr_t handle, const void *variable, const rl_fact *each_start)
{
    rl_lock();
    rl_request *request = rl_spare_requests;
    if (request)
        rl_spare_requests = request->next;
    if (request || (request = malloc(sizeof *request))) {
        request->variable = variable, request->on = rl_hold(call->on), request->thread = call->stream->thread;
        request->operation = call->operation, request->receive = call->receive;
        request->each_start.what = RL_NOTHING;
        if (each_start)
            request->each_start = *each_start;
        rl_keep_locked(table, handle, request);
    }
    rl_unlock();
}

static void rl_requested(rl_call *call, const MPI_Request *request)
{
    rl_remember(call, &rl_requests, (uintptr_t)*request, rl_variable_of(request, 0), NULL);
}

static void rl_persist(rl_call *call, const MPI_Request *request, uint8_t what, uint8_t mode, int peer, int tag, rl_data data)
{
    rl_fact fact = rl_envelope(what, call->on, peer, tag, data);
    fact.detail = RL_LATER | (what == RL_SEND ? mode : rl_wildcards(peer, tag));
    rl_remember(call, &rl_requests, (uintptr_t)*request, rl_variable_of(request, 0), rl_is_message(&fact) ? &fact : NULL);
}

/* A matched probe takes its message out of MPI's queue, so it counts as the posting of the receive. */
static void rl_probe_matched(rl_call *call, int source, int tag, MPI_Message message, const MPI_Status *status)
{
    if (message == MPI_MESSAGE_NO_PROC)
        return;
    rl_fact fact = rl_envelope(RL_POST, call->on, status->MPI_SOURCE, status->MPI_TAG, RL_NO_DATA);
    fact.detail = RL_LATER | rl_wildcards(source, tag);
    call->receive = rl_tell(call, &fact);
    rl_remember(call, &rl_probed, (uintptr_t)message, NULL, NULL);
}

/* The requests given to one call. They leave the table for its duration: MPI may hand a completed one's handle to
 * another thread before we see the call return. */
typedef struct {
    int count, known;
    rl_request **requests, *few_requests[RL_FEW];
    MPI_Status *statuses, few_statuses[RL_FEW];
} rl_batch;

static void rl_open_batch(rl_call *call, rl_batch *batch, int count, const MPI_Request *handles)
{
    batch->requests = batch->few_requests, batch->statuses = batch->few_statuses;
    if (count > RL_FEW) {
        batch->requests = malloc((size_t)count * sizeof *batch->requests);
        batch->statuses = malloc((size_t)count * sizeof *batch->statuses);
    }
    batch->count = handles && batch->requests && batch->statuses ? count : 0;
    batch->known = 0;
    rl_lock();
    for (int at = 0; at < batch->count; at++) {
        const void *variable = rl_variable_of(handles, at);
        rl_request *request = batch->requests[at] = rl_take_locked(&rl_requests, (uintptr_t)handles[at], variable);
        batch->known += request != NULL;
        /* What was recorded as it began is recorded as it ends, whatever the class of this call. */
        if (request && (request->operation || request->receive))
            call->muted = 0;
    }
    rl_unlock();
}

static void rl_close_batch(rl_batch *batch, const MPI_Request *handles)
{
    rl_lock();
    for (int at = 0; at < batch->count; at++) {
        if (batch->requests[at] && handles[at] == MPI_REQUEST_NULL)
            rl_discard_locked(batch->requests[at]);
        else if (batch->requests[at])
            rl_keep_locked(&rl_requests, (uintptr_t)handles[at], batch->requests[at]);
    }
    rl_unlock();
    if (batch->requests != batch->few_requests)
        free(batch->requests), free(batch->statuses);
}

/* A batch of the one receive that a matched probe posted. rl_close_batch makes it a request, or ends it. */
static void rl_open_fetch(rl_call *call, rl_batch *batch, const MPI_Message *message, rl_data room)
{
    batch->requests = batch->few_requests;
    rl_lock();
    batch->requests[0] = message ? rl_take_locked(&rl_probed, (uintptr_t)*message, NULL) : NULL;
    rl_unlock();
    batch->count = batch->known = batch->requests[0] != NULL;
    rl_tell(call, &(rl_fact){.what = RL_FETCH, .bytes = room.bytes, .datatype = room.element});
}

RL_HOT MPI_Status *rl_statuses(rl_batch *batch, MPI_Status *statuses)
{
    return statuses == MPI_STATUSES_IGNORE && batch->known ? batch->statuses : statuses;
}

/* Tells what the call needs all of, which matters if it never returns. */
static void rl_await(rl_call *call, const rl_batch *batch)
{
    rl_enter(call);
    for (int at = 0; at < batch->count; at++) {
        const rl_request *request = batch->requests[at];
        if (request && request->operation)
            rl_append(call->stream, RL_AWAIT, request->thread, request->operation);
        if (request && request->receive)
            rl_append(call->stream, RL_AWAIT, request->thread, request->receive);
    }
}

static void rl_start_requests(rl_call *call, const rl_batch *batch)
{
    for (int at = 0; at < batch->count; at++) {
        rl_request *request = batch->requests[at];
        if (request && request->each_start.what) {
            request->thread = call->stream->thread;
            *(request->each_start.what == RL_POST ? &request->receive : &request->operation) =
                rl_tell(call, &request->each_start);
        }
    }
}

/* `status` is NULL for a request that is freed. */
static void rl_completed(rl_call *call, const rl_batch *batch, int index, const MPI_Status *status)
{
    rl_request *request = index >= 0 && index < batch->count ? batch->requests[index] : NULL;
    if (!request || !(request->operation || request->receive))
        return;
    int cancelled = 0;
    if (RL_RARELY(rl_has_cancelled) && status)
        PMPI_Test_cancelled(status, &cancelled);
    rl_stream *stream = call->stream;
    rl_enter(call);
    /* MPICH leaves the status of MPI_Isendrecv empty, so a request for two operations is not asked what it got. */
    if (status && !cancelled && !request->operation) {
        rl_append(stream, RL_DONE, rl_arrival(call, RL_RECEIVED, request->on, request->thread, status), request->receive);
    } else {
        uint8_t what = !status ? RL_FREED : cancelled ? RL_CANCELLED : RL_COMPLETED;
        uint32_t reference = rl_refer(stream, (rl_fact){.what = what, .thread = request->thread});
        if (request->operation)
            rl_append(stream, RL_DONE, reference, request->operation);
        if (request->receive)
            rl_append(stream, RL_DONE, reference, request->receive);
    }
    request->operation = request->receive = 0;
}

/* `indices` is NULL where every request has its own status. */
static void rl_completed_many(rl_call *call, const rl_batch *batch, int count, const int *indices,
                              const MPI_Status *statuses, int result)
{
    for (int at = 0; batch->known && count != MPI_UNDEFINED && at < count; at++)
        if (result == MPI_SUCCESS || rl_took_place(statuses[at].MPI_ERROR))
            rl_completed(call, batch, indices ? indices[at] : at, &statuses[at]);
}
