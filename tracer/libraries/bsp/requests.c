/* Puts, gets and sends wait in a buffer for each process until the superstep ends. Then the messages form a queue. */

enum { PUT, GET, SEND };

/* Followed by a put's data, or by a message's tag and payload, each padded. */
typedef struct {
    int64_t bytes, offset;
    int64_t kind, area;
} request;

typedef struct {
    void *into;
    size_t bytes;
} wish;

typedef struct {
    buffer out, in;        /* requests */
    buffer given, gotten;  /* the data of its gets, and of ours */
    buffer wishes;         /* where ours go */
    size_t awaited;        /* their bytes */
} peer;

static peer *peers;
static struct {
    size_t queued, sent, next; /* the tag size of the last superstep, of this one, and of the next */
    place last_change;
} tags;
static struct {
    buffer messages; /* pointers to requests */
    size_t taken, bytes;
} queue;

static char *add_request(long pid, int kind, size_t index, long offset, long bytes, size_t following)
{
    request *added = extend(&peers[pid].out, sizeof *added + following);
    *added = (request){bytes, offset, kind, (int64_t)index};
    return (char *)(added + 1);
}

static void put(long pid, const void *src, const void *dst, long offset, long nbytes)
{
    require_size(nbytes, "length");
    if (nbytes) {
        require_process(pid);
        require_pointer(src, "source");
        size_t index = index_of(dst, pid, offset, nbytes, "destination");
        memcpy(add_request(pid, PUT, index, offset, nbytes, padded(nbytes)), src, nbytes);
    }
    leave();
}

static void get(long pid, const void *src, long offset, void *dst, long nbytes)
{
    require_size(nbytes, "length");
    if (nbytes) {
        require_process(pid);
        require_pointer(dst, "destination");
        add_request(pid, GET, index_of(src, pid, offset, nbytes, "source"), offset, nbytes, 0);
        *(wish *)extend(&peers[pid].wishes, sizeof(wish)) = (wish){dst, (size_t)nbytes};
        peers[pid].awaited += nbytes;
    }
    leave();
}

void bsp_put_(long pid, const void *src, const void *dst, long offset, long nbytes, const char *file, int line)
{
    now_in("bsp_put", file, line);
    enter(CODE_bsp_put, CALLER, RL_BSP_PUTS, nbytes ? pid : -1, nbytes);
    put(pid, src, dst, offset, nbytes);
}

void bsp_hpput_(long pid, const void *src, const void *dst, long offset, long nbytes, const char *file, int line)
{
    now_in("bsp_hpput", file, line);
    enter(CODE_bsp_hpput, CALLER, RL_BSP_PUTS, nbytes ? pid : -1, nbytes);
    put(pid, src, dst, offset, nbytes);
}

void bsp_get_(long pid, const void *src, long offset, void *dst, long nbytes, const char *file, int line)
{
    now_in("bsp_get", file, line);
    enter(CODE_bsp_get, CALLER, RL_BSP_GETS, nbytes ? pid : -1, nbytes);
    get(pid, src, offset, dst, nbytes);
}

void bsp_hpget_(long pid, const void *src, long offset, void *dst, long nbytes, const char *file, int line)
{
    now_in("bsp_hpget", file, line);
    enter(CODE_bsp_hpget, CALLER, RL_BSP_GETS, nbytes ? pid : -1, nbytes);
    get(pid, src, offset, dst, nbytes);
}

void bsp_send_(long pid, const void *tag, const void *payload, long nbytes, const char *file, int line)
{
    now_in("bsp_send", file, line);
    enter(CODE_bsp_send, CALLER, RL_BSP_PUTS, nbytes < 0 ? -1 : pid, nbytes + (long)tags.sent);
    require_process(pid);
    require_size(nbytes, "length");
    char *room = add_request(pid, SEND, 0, 0, nbytes, padded(tags.sent) + padded(nbytes));
    if (tag)
        memcpy(room, tag, tags.sent);
    else
        memset(room, 0, tags.sent);
    if (nbytes) {
        require_pointer(payload, "payload");
        memcpy(room + padded(tags.sent), payload, nbytes);
    }
    leave();
}

static void store_number(void *into, size_t width, int64_t number, const char *what)
{
    int32_t narrow = (int32_t)number;
    require_pointer(into, what);
    if (width != sizeof number && width != sizeof narrow)
        fail("The %s is a variable of %zu bytes. Make it an int.", what, width);
    if (width == sizeof narrow && narrow != number)
        fail("The %s is %lld, which no int holds. Make it a size_t.", what, (long long)number);
    memcpy(into, width == sizeof narrow ? (void *)&narrow : (void *)&number, width);
}

void bsp_set_tagsize_(void *tag_nbytes, size_t width, const char *file, int line)
{
    int64_t wide = 0;
    int32_t narrow = 0;
    now_in("bsp_set_tagsize", file, line);
    require_pointer(tag_nbytes, "tag size");
    if (width == sizeof wide || width == sizeof narrow)
        memcpy(width == sizeof wide ? (void *)&wide : (void *)&narrow, tag_nbytes, width);
    require_size((long)(wide + narrow), "tag size");
    store_number(tag_nbytes, width, (int64_t)tags.next, "tag size");
    tags.next = (size_t)(wide + narrow), tags.last_change = self.call;
}

static size_t queue_length(void)
{
    return queue.messages.used / sizeof(request *) - queue.taken;
}

static request *first_message(void)
{
    return queue_length() ? ((request **)queue.messages.bytes)[queue.taken] : NULL;
}

/* Returns its payload. */
static char *take_message(request *first)
{
    queue.taken++, queue.bytes -= (size_t)first->bytes;
    return (char *)(first + 1) + padded(tags.queued);
}

void bsp_qsize_(void *nmessages, void *accum_nbytes, size_t width, size_t accum_width, const char *file, int line)
{
    now_in("bsp_qsize", file, line);
    store_number(nmessages, width, (int64_t)queue_length(), "number of messages");
    store_number(accum_nbytes, accum_width, (int64_t)queue.bytes, "number of bytes");
}

void bsp_get_tag_(void *status, void *tag, size_t width, const char *file, int line)
{
    now_in("bsp_get_tag", file, line);
    request *first = first_message();
    store_number(status, width, first ? first->bytes : -1, "status");
    if (first && tags.queued) {
        require_pointer(tag, "tag");
        memcpy(tag, first + 1, tags.queued);
    }
}

void bsp_move_(void *payload, long reception_nbytes, const char *file, int line)
{
    now_in("bsp_move", file, line);
    require_size(reception_nbytes, "length");
    request *first = first_message();
    if (!first)
        fail("The queue is empty. Ask bsp_qsize first: a message can be taken only in the superstep after its send.");
    const char *data = take_message(first);
    if (reception_nbytes && first->bytes) {
        require_pointer(payload, "payload");
        memcpy(payload, data, (size_t)(first->bytes < reception_nbytes ? first->bytes : reception_nbytes));
    }
}

int bsp_hpmove_(void *tag_ptr, void *payload_ptr, const char *file, int line)
{
    now_in("bsp_hpmove", file, line);
    require_pointer(tag_ptr, "pointer for the tag");
    require_pointer(payload_ptr, "pointer for the payload");
    request *first = first_message();
    if (!first)
        return -1;
    if (first->bytes > INT_MAX)
        fail("The message has %lld bytes, which no int holds. Take it with bsp_move.", (long long)first->bytes);
    void *tag = first + 1, *payload = take_message(first);
    memcpy(tag_ptr, &tag, sizeof tag);
    memcpy(payload_ptr, &payload, sizeof payload);
    return (int)first->bytes;
}
