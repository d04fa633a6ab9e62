/* A datatype's size and its element: the shortest sequence of basic types that it is known to repeat.
 * A send and a receive fit each other by their elements, however these are laid out. */

#define RL_MOST_RUNS 12
#define RL_KNOWN_TYPES 16 /* a power of two */

typedef struct {
    MPI_Datatype handle;
    uint64_t size;
    uint32_t era; /* 0 in an empty slot */
    uint16_t element;
    uint8_t is_basic;
} rl_type;

typedef struct {
    int count; /* beyond RL_MOST_RUNS if it is too intricate to tell */
    MPI_Count size;
    struct { MPI_Datatype basic; MPI_Count length; } runs[RL_MOST_RUNS];
} rl_element;

static __thread rl_type rl_known_types[RL_KNOWN_TYPES] __attribute__((tls_model("initial-exec")));
static uint32_t rl_type_era = 1; /* a freed handle is given out again, so each MPI_Type_free begins another */

/* MPI 4 refuses to describe a type with large counts through the old calls. */
#if MPI_VERSION >= 4
typedef MPI_Count rl_length;
#define RL_ENVELOPE(type, n, combiner) PMPI_Type_get_envelope_c(type, &n[0], &n[1], &n[2], &n[3], combiner)
#define RL_CONTENTS(type, n, ints, offsets, counts, parts) \
    PMPI_Type_get_contents_c(type, n[0], n[1], n[2], n[3], ints, offsets, counts, parts)
#else
typedef int rl_length;
#define RL_ENVELOPE(type, n, combiner) PMPI_Type_get_envelope(type, &n[0], &n[1], &n[3], combiner)
#define RL_CONTENTS(type, n, ints, offsets, counts, parts) \
    PMPI_Type_get_contents(type, n[0], n[1], n[3], ints, offsets, parts)
#endif

static void rl_add_runs(rl_element *whole, const rl_element *part, MPI_Count times)
{
    if (part->count > RL_MOST_RUNS)
        whole->count = part->count;
    for (MPI_Count round = 0; round < (part->count == 1 ? 1 : times) && whole->count <= RL_MOST_RUNS; round++) {
        for (int run = 0; run < part->count && whole->count <= RL_MOST_RUNS; run++) {
            MPI_Count length = part->runs[run].length * (part->count == 1 ? times : 1);
            if (whole->count && whole->runs[whole->count - 1].basic == part->runs[run].basic)
                whole->runs[whole->count - 1].length += length;
            else if (whole->count++ < RL_MOST_RUNS)
                whole->runs[whole->count - 1].basic = part->runs[run].basic, whole->runs[whole->count - 1].length = length;
        }
    }
}

/* Returns whether the type is one of MPI's own, which must not be freed. */
static int rl_find_element(MPI_Datatype type, rl_element *element)
{
    rl_length n[4] = {0};
    int combiner;
    RL_ENVELOPE(type, n, &combiner);
    *element = (rl_element){.count = 1, .runs = {{type, 1}}};
    PMPI_Type_size_x(type, &element->size);
    if (!n[3])
        return combiner != MPI_COMBINER_STRUCT;
    int *ints = calloc((size_t)n[0] + 1, sizeof *ints);
    MPI_Aint *offsets = calloc((size_t)n[1] + 1, sizeof *offsets);
    MPI_Count *counts = calloc((size_t)n[2] + 1, sizeof *counts);
    MPI_Datatype *parts = calloc((size_t)n[3], sizeof *parts);
    int is_read = ints && offsets && counts && parts && RL_CONTENTS(type, n, ints, offsets, counts, parts) == MPI_SUCCESS;
    element->count = is_read ? 0 : RL_MOST_RUNS + 1;
    for (rl_length index = 0; is_read && index < n[3]; index++) {
        rl_element part;
        MPI_Count size;
        PMPI_Type_size_x(parts[index], &size);
        if (!rl_find_element(parts[index], &part))
            PMPI_Type_free(&parts[index]);
        if (n[3] == 1)
            *element = part;
        else if ((size *= n[2] ? counts[index + 1] : ints[index + 1]) > 0)
            rl_add_runs(element, &part, size / part.size);
    }
    if (element->count == 1 && element->runs[0].length > 1)
        element->size /= element->runs[0].length, element->runs[0].length = 1;
    free(ints), free(offsets), free(counts), free(parts);
    return 0;
}

/* The element's text is its size and a tab, then "MPI_INT" or "3 MPI_DOUBLE, 1 MPI_INT", or nothing. */
RL_COLD void rl_learn_type(rl_type *known, MPI_Datatype type)
{
    rl_element element;
    MPI_Count size = 0;
    char text[32 + RL_MOST_RUNS * (MPI_MAX_OBJECT_NAME + 24)], name[MPI_MAX_OBJECT_NAME];
    *known = (rl_type){.handle = type, .era = __atomic_load_n(&rl_type_era, __ATOMIC_RELAXED)};
    if (type == MPI_DATATYPE_NULL || !type) /* left for the real call to complain about */
        return;
    PMPI_Type_size_x(type, &size);
    known->size = (uint64_t)size;
    known->is_basic = (uint8_t)rl_find_element(type, &element);
    if (size <= 0)
        return;
    int prefix = sprintf(text, "%lld\t", (long long)element.size), length = prefix, unused;
    for (int run = 0; element.count <= RL_MOST_RUNS && run < element.count; run++) {
        PMPI_Type_get_name(element.runs[run].basic, name, &unused);
        if (element.count > 1)
            length += sprintf(text + length, "%s%lld ", run ? ", " : "", (long long)element.runs[run].length);
        length += sprintf(text + length, "%s", name);
    }
    text[length > RL_LONGEST_NAME ? prefix : length] = 0;
    known->element = rl_port_name(text);
}

RL_HOT const rl_type *rl_type_of(MPI_Datatype type)
{
    rl_type *known = &rl_known_types[rl_scatter((uintptr_t)type) & (RL_KNOWN_TYPES - 2)];
    uint32_t era = __atomic_load_n(&rl_type_era, __ATOMIC_RELAXED);
    for (int way = 0; way < 2; way++)
        if (known[way].handle == type && (known[way].is_basic || known[way].era == era))
            return &known[way];
    known[1] = known[0];
    rl_learn_type(known, type);
    return known;
}

/* Some data, as a call's arguments give it. */
typedef struct {
    uint64_t bytes;
    uint16_t element;
} rl_data;

#define RL_NO_DATA ((rl_data){0, 0})

static rl_data rl_data_of(MPI_Count count, MPI_Datatype type)
{
    const rl_type *known = rl_type_of(type);
    return (rl_data){count > 0 ? (uint64_t)count * known->size : 0, known->element};
}

static void rl_forget_types(void)
{
    __atomic_add_fetch(&rl_type_era, 1, __ATOMIC_RELAXED);
}
