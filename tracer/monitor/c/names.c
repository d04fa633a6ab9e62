/* Numbers for texts and for places in the program. Each is noted once. */
#if defined(__linux__)
#include <link.h>
#endif

#define RL_MOST_NAMES 16384
#define RL_LONGEST_NAME 255
#define RL_MOST_SITES 65536 /* a caller below this is no address, but a site's number */

typedef struct {
    uint16_t number;
    char text[];
} rl_name;

/* Slots are only ever filled, so they are read without a lock. */
static rl_name *rl_names[2 * RL_MOST_NAMES];
static rl_table rl_sites;
static uint32_t rl_name_count, rl_site_count;
static pthread_mutex_t rl_names_lock = PTHREAD_MUTEX_INITIALIZER;

static rl_name **rl_name_slot(const char *text, size_t length)
{
    uint32_t at = 2166136261u;
    for (size_t index = 0; index < length; index++)
        at = (at ^ (unsigned char)text[index]) * 16777619u;
    for (;; at++) {
        rl_name **slot = &rl_names[at % (2 * RL_MOST_NAMES)], *name = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
        if (!name || (!strncmp(name->text, text, length) && !name->text[length]))
            return slot;
    }
}

static uint16_t rl_port_name(const char *text)
{
    text = text ? text : "";
    size_t length = strnlen(text, RL_LONGEST_NAME);
    rl_name *name = __atomic_load_n(rl_name_slot(text, length), __ATOMIC_ACQUIRE);
    /* Another thread may just have filled an empty slot with another text. */
    if (name && !strncmp(name->text, text, RL_LONGEST_NAME))
        return name->number;
    pthread_mutex_lock(&rl_names_lock);
    rl_name **slot = rl_name_slot(text, length);
    if (!(name = *slot) && rl_name_count < RL_MOST_NAMES && (name = calloc(1, sizeof *name + length + 1))) {
        name->number = (uint16_t)++rl_name_count;
        memcpy(name->text, text, length);
        rl_note("name\t%u\t%s", name->number, name->text);
        __atomic_store_n(slot, name, __ATOMIC_RELEASE);
    }
    pthread_mutex_unlock(&rl_names_lock);
    return name ? name->number : 0;
}

/* The loaded file that holds an address. */
typedef struct {
    uintptr_t address, base, start, end;
    const char *path;
} rl_module;

#if defined(__linux__)
static int rl_look_into_module(struct dl_phdr_info *loaded, size_t size, void *sought)
{
    rl_module *module = sought;
    (void)size;
    for (int index = 0; index < loaded->dlpi_phnum; index++) {
        uintptr_t start = loaded->dlpi_addr + loaded->dlpi_phdr[index].p_vaddr;
        uintptr_t end = start + loaded->dlpi_phdr[index].p_memsz;
        if (loaded->dlpi_phdr[index].p_type == PT_LOAD && start <= module->address && module->address < end) {
            *module = (rl_module){module->address, loaded->dlpi_addr, start, end, loaded->dlpi_name};
            return 1;
        }
    }
    return 0;
}
#endif

static rl_module rl_module_of(uintptr_t address)
{
    rl_module module = {.address = address};
#if defined(__linux__)
    dl_iterate_phdr(rl_look_into_module, &module);
#endif
    return module;
}

/* Call it with rl_names_lock held. 0 when there are too many. */
static uint32_t rl_new_site(rl_table *table, uintptr_t key)
{
    if (rl_site_count + 1 == RL_MOST_SITES)
        return 0;
    rl_put(table, key, (void *)(uintptr_t)++rl_site_count);
    return rl_site_count;
}

/* locate.sh turns the noted addresses into files and lines after the run. */
static uint32_t rl_port_site(uintptr_t caller)
{
    if (caller < RL_MOST_SITES)
        return (uint32_t)caller;
    pthread_mutex_lock(&rl_names_lock);
    uint32_t site = (uint32_t)(uintptr_t)rl_find(&rl_sites, caller);
    if (!site && (site = rl_new_site(&rl_sites, caller))) {
        int saved = errno;
        rl_module module = rl_module_of(caller);
        char *path = module.path ? realpath(*module.path ? module.path : "/proc/self/exe", NULL) : NULL;
        if (path) /* the return address itself may belong to the next line */
            rl_note("address\t%u\t%llx\t%s", site, (unsigned long long)(caller - 1 - module.base), path);
        free(path);
        errno = saved;
    }
    pthread_mutex_unlock(&rl_names_lock);
    return site;
}
