/* From handles and addresses to what we remember about them: a hash table with linear probing. It takes no lock. */

typedef struct {
    uintptr_t handle;
    void *value; /* NULL in an empty slot */
} rl_entry;

typedef struct {
    rl_entry *slots;
    size_t capacity, count;
} rl_table;

RL_HOT size_t rl_scatter(uintptr_t handle)
{
    return (size_t)(handle * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

/* The handle's slot, or the empty one where it would go. */
RL_HOT rl_entry *rl_slot(const rl_table *table, uintptr_t handle)
{
    size_t mask = table->capacity - 1, at = rl_scatter(handle) & mask;
    while (table->slots[at].value && table->slots[at].handle != handle)
        at = (at + 1) & mask;
    return &table->slots[at];
}

RL_COLD int rl_grow(rl_table *table)
{
    rl_table larger = {NULL, table->capacity ? 2 * table->capacity : 64, table->count};
    if (!(larger.slots = calloc(larger.capacity, sizeof *larger.slots)))
        return 0;
    for (size_t at = 0; at < table->capacity; at++)
        if (table->slots[at].value)
            *rl_slot(&larger, table->slots[at].handle) = table->slots[at];
    free(table->slots);
    *table = larger;
    return 1;
}

static inline void rl_put(rl_table *table, uintptr_t handle, void *value)
{
    if (2 * table->count < table->capacity || rl_grow(table)) {
        rl_entry *slot = rl_slot(table, handle);
        table->count += !slot->value;
        *slot = (rl_entry){handle, value};
    }
}

static inline void *rl_find(const rl_table *table, uintptr_t handle)
{
    return table->count ? rl_slot(table, handle)->value : NULL;
}

/* Later entries move up, so that no probe meets a gap. */
static inline void rl_remove(rl_table *table, uintptr_t handle)
{
    rl_entry *slot;
    if (!table->count || !(slot = rl_slot(table, handle))->value)
        return;
    size_t mask = table->capacity - 1, gap = (size_t)(slot - table->slots);
    for (size_t at = (gap + 1) & mask; table->slots[at].value; at = (at + 1) & mask)
        if (((at - rl_scatter(table->slots[at].handle)) & mask) >= ((at - gap) & mask))
            table->slots[gap] = table->slots[at], gap = at;
    table->slots[gap].value = NULL;
    table->count--;
}
