/* Registered areas. All processes keep them in one order, so an index means the same area everywhere. */

#define NO_AREA (-1) /* as a size: NULL was registered. As an index: NULL was popped, and the others tell which. */

typedef struct {
    char *base;
    int64_t size, *sizes; /* on each process, once the registration has taken effect */
    int is_popped;
} area;

typedef struct {
    int64_t index;
    place call;
} pop;

typedef struct {
    uintptr_t base;
    size_t index;
} entry;

static struct {
    buffer areas, pops;
    size_t valid; /* the areas beyond these were pushed in this superstep */
    entry *by_address;
    place last_push;
} registers;

#define AREAS ((area *)registers.areas.bytes)
#define AREA_COUNT (registers.areas.used / sizeof(area))
#define POPS ((pop *)registers.pops.bytes)
#define POP_COUNT (registers.pops.used / sizeof(pop))

void bsp_push_reg_(const void *ident, long size, const char *file, int line)
{
    now_in("bsp_push_reg", file, line);
    enter(CODE_bsp_push_reg, CALLER, RL_BSP_PLAIN, -1, 0);
    require_size(size, "size");
    if (!ident && size)
        fail("NULL is registered with %ld bytes. Give it the size 0, or see why the area is missing.", size);
    *(area *)extend(&registers.areas, sizeof(area)) = (area){(char *)ident, ident ? size : NO_AREA, NULL, 0};
    registers.last_push = self.call;
    leave();
}

void bsp_pop_reg_(const void *ident, const char *file, int line)
{
    int64_t index = NO_AREA;
    now_in("bsp_pop_reg", file, line);
    enter(CODE_bsp_pop_reg, CALLER, RL_BSP_PLAIN, -1, 0);
    if (ident) {
        for (index = (int64_t)AREA_COUNT - 1; index >= 0; index--)
            if (AREAS[index].base == ident && !AREAS[index].is_popped)
                break;
        if (index < 0)
            fail("The area is not registered. Give the address that bsp_push_reg got, and pop it once for each push.");
        AREAS[index].is_popped = 1;
    }
    *(pop *)extend(&registers.pops, sizeof(pop)) = (pop){index, self.call};
    leave();
}

static void fail_unregistered(const char *base, const char *what)
{
    require_pointer(base, what);
    for (size_t index = AREA_COUNT; index-- > 0;) {
        const area *each = &AREAS[index];
        uintptr_t within = (uintptr_t)base - (uintptr_t)each->base;
        if (each->base == base)
            fail("The %s was registered in this superstep. Call bsp_sync before using it.", what);
        if (each->base && within < (uintptr_t)each->size)
            fail("The %s is not registered, but lies %zu bytes within an area that is. "
                 "Give the start of that area, and the rest as the offset.", what, (size_t)within);
    }
    fail("The %s is not registered. Call bsp_push_reg for it on all processes, and then bsp_sync.", what);
}

/* The latest registration of this address, which must hold these bytes on that process. */
static size_t index_of(const void *base, long pid, long offset, long bytes, const char *what)
{
    size_t low = 0, high = registers.valid;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (registers.by_address[middle].base <= (uintptr_t)base)
            low = middle + 1;
        else
            high = middle;
    }
    if (!base || !low || registers.by_address[low - 1].base != (uintptr_t)base)
        fail_unregistered(base, what);
    size_t index = registers.by_address[low - 1].index;
    int64_t size = AREAS[index].sizes[pid];
    require_size(offset, "offset");
    if (size == NO_AREA)
        fail("Process %ld registered NULL for the %s. Name a process that holds a part of it.", pid, what);
    if (bytes > size || offset > size - bytes)
        fail("%ld bytes at offset %ld lie beyond the %lld bytes that process %ld registered. "
             "Check the offset and the length: both count bytes.", bytes, offset, (long long)size, pid);
    return index;
}

static int compare_entries(const void *first, const void *second)
{
    const entry *a = first, *b = second;
    return a->base != b->base ? (a->base > b->base) - (a->base < b->base) : (a->index > b->index) - (a->index < b->index);
}

static int is_null_everywhere(const area *each)
{
    int pid = 0;
    while (pid < self.nprocs && each->sizes[pid] == NO_AREA)
        pid++;
    return pid == self.nprocs;
}

/* `named` has each process's index for one pop, `stride` apart. */
static void settle_pop(const int64_t *named, size_t stride, place call)
{
    int first = 0;
    while (first < self.nprocs && named[first * stride] == NO_AREA)
        first++;
    int64_t index = first < self.nprocs ? named[first * stride] : (int64_t)AREA_COUNT - 1;
    while (first == self.nprocs && index >= 0 && (AREAS[index].is_popped || !is_null_everywhere(&AREAS[index])))
        index--;
    for (int pid = 0; pid < self.nprocs; pid++) {
        int64_t own = named[pid * stride];
        if (index >= 0 && (own == index || (own == NO_AREA && AREAS[index].sizes[pid] == NO_AREA)))
            continue;
        if (pid != self.pid)
            await_abort();
        self.call = call;
        if (index < 0)
            fail("All processes pop NULL, but no registration is NULL on all. Pop what was pushed.");
        fail("It pops another registration than process %d. Push and pop in the same order on all processes.", first);
    }
    AREAS[index].is_popped = 1;
}

/* At the end of a superstep, in which all processes are known to have pushed and popped equally often. */
static void update_registers(void)
{
    size_t pushes = AREA_COUNT - registers.valid, changes = pushes + POP_COUNT, kept = 0;
    if (!changes)
        return;
    int64_t *own = zeroed(changes * (self.nprocs + 1), sizeof *own), *all = own + changes;
    for (size_t at = 0; at < changes; at++)
        own[at] = at < pushes ? AREAS[registers.valid + at].size : POPS[at - pushes].index;
    MPI_Allgather(own, (int)changes, MPI_INT64_T, all, (int)changes, MPI_INT64_T, self.team);
    for (size_t at = 0; at < pushes; at++) {
        int64_t *sizes = AREAS[registers.valid + at].sizes = zeroed(self.nprocs, sizeof *sizes);
        for (int pid = 0; pid < self.nprocs; pid++)
            sizes[pid] = all[pid * changes + at];
    }
    for (size_t at = pushes; at < changes; at++)
        settle_pop(all + at, changes, POPS[at - pushes].call);
    free(own);

    registers.by_address = resized(registers.by_address, AREA_COUNT * sizeof(entry));
    for (size_t index = 0; index < AREA_COUNT; index++) {
        if (AREAS[index].is_popped) {
            free(AREAS[index].sizes);
            continue;
        }
        registers.by_address[kept] = (entry){(uintptr_t)AREAS[index].base, kept};
        AREAS[kept++] = AREAS[index];
    }
    qsort(registers.by_address, kept, sizeof(entry), compare_entries);
    registers.valid = kept, registers.areas.used = kept * sizeof(area), registers.pops.used = 0;
}
