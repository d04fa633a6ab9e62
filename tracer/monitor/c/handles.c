/* What we remember about MPI's handles: a hash table with linear probing. Handles are integers or pointers. */

typedef struct rl_communicator rl_communicator;

typedef struct {
    uintptr_t handle;
    rl_communicator *communicator; /* NULL in an empty slot */
    uint64_t posted;               /* of a receive under way; otherwise 0 */
    uint64_t bytes;                /* this and the rest: what each start of a persistent request does */
    int32_t peer, tag;
    uint8_t starts;
} rl_entry;

typedef struct {
    rl_entry *slots;
    size_t capacity, count;
} rl_table;

static int rl_threaded; /* whether MPI lets several threads call it at once */
static pthread_mutex_t rl_tables_lock = PTHREAD_MUTEX_INITIALIZER;

static inline void rl_lock(void)
{
    if (rl_threaded)
        pthread_mutex_lock(&rl_tables_lock);
}

static inline void rl_unlock(void)
{
    if (rl_threaded)
        pthread_mutex_unlock(&rl_tables_lock);
}

static inline size_t rl_home(const rl_table *table, uintptr_t handle)
{
    return (size_t)(handle * UINT64_C(0x9e3779b97f4a7c15) >> 32) & (table->capacity - 1);
}

/* The handle's slot, or the empty one where it would go. */
static inline rl_entry *rl_slot(const rl_table *table, uintptr_t handle)
{
    size_t at = rl_home(table, handle);
    while (table->slots[at].communicator && table->slots[at].handle != handle)
        at = (at + 1) & (table->capacity - 1);
    return &table->slots[at];
}

static int rl_grow(rl_table *table)
{
    rl_table larger = {NULL, table->capacity ? 2 * table->capacity : 64, table->count};
    if (!(larger.slots = calloc(larger.capacity, sizeof *larger.slots)))
        return 0;
    for (size_t at = 0; at < table->capacity; at++)
        if (table->slots[at].communicator)
            *rl_slot(&larger, table->slots[at].handle) = table->slots[at];
    free(table->slots);
    *table = larger;
    return 1;
}

static void rl_put(rl_table *table, rl_entry entry)
{
    rl_lock();
    if (2 * table->count < table->capacity || rl_grow(table)) {
        rl_entry *slot = rl_slot(table, entry.handle);
        table->count += !slot->communicator;
        *slot = entry;
    }
    rl_unlock();
}

static inline rl_entry rl_find(rl_table *table, uintptr_t handle)
{
    rl_lock();
    rl_entry entry = table->count ? *rl_slot(table, handle) : (rl_entry){0};
    rl_unlock();
    return entry;
}

/* Removes the entry and returns it. Later entries move up, so that no probe meets a gap. */
static rl_entry rl_take(rl_table *table, uintptr_t handle)
{
    rl_entry entry = {0}, *slot;
    rl_lock();
    if (table->count && (slot = rl_slot(table, handle))->communicator) {
        size_t mask = table->capacity - 1, gap = (size_t)(slot - table->slots);
        entry = *slot;
        for (size_t at = (gap + 1) & mask; table->slots[at].communicator; at = (at + 1) & mask)
            if (((at - rl_home(table, table->slots[at].handle)) & mask) >= ((at - gap) & mask))
                table->slots[gap] = table->slots[at], gap = at;
        table->slots[gap] = (rl_entry){0};
        table->count--;
    }
    rl_unlock();
    return entry;
}
