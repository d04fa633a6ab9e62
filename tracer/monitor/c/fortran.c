/* Fortran. MPI's own bindings turn handles, sentinels, indices, logicals and strings into C's, and then call MPI_X or
 * PMPI_X. Their calls of PMPI_X are pointed at our MPI_X, so each Fortran call is recorded once, by the C wrapper.
 * The entries in fortran_entries.c only say where it came from. Nothing here runs in a program without Fortran. */
#include "fortran.h"

static __thread rl_fortran_call rl_fortran __attribute__((tls_model("initial-exec")));

/* Where the program keeps the request that a wrapper sees as handles[at]. */
RL_HOT const void *rl_variable_of(const MPI_Request *handles, int at)
{
    return RL_RARELY(rl_fortran.handles) ? rl_fortran.handles + (size_t)at * sizeof(MPI_Fint) : (const void *)&handles[at];
}

#if defined(__linux__)
#if UINTPTR_MAX > UINT32_MAX
#define RL_SYMBOL_OF ELF64_R_SYM
#else
#define RL_SYMBOL_OF ELF32_R_SYM
#endif

static pthread_mutex_t rl_bindings_lock = PTHREAD_MUTEX_INITIALIZER;
static rl_table rl_redirected; /* by the start of their code */

/* Looks in the loaded file that holds the address, and in those that it needs. */
static void *rl_find_from(uintptr_t address, const char *name)
{
    rl_module module = rl_module_of(address);
    void *file = module.path && *module.path ? dlopen(module.path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    return file ? dlsym(file, name) : NULL; /* left open: we keep addresses in it */
}

static int rl_is_ours(const void *function)
{
    return rl_module_of((uintptr_t)function).base == rl_module_of((uintptr_t)rl_is_ours).base;
}

/* A module that Python or dlopen loaded keeps its libraries out of the global scope. */
static void *rl_find_anywhere(const char *name)
{
    struct link_map *loaded = NULL;
    dlinfo(dlopen(NULL, RTLD_LAZY), RTLD_DI_LINKMAP, &loaded);
    for (; loaded; loaded = loaded->l_next) {
        void *file = *loaded->l_name ? dlopen(loaded->l_name, RTLD_LAZY | RTLD_NOLOAD) : NULL;
        void *found = file ? dlsym(file, name) : NULL;
        if (found && !rl_is_ours(found))
            return found;
        if (file)
            dlclose(file);
    }
    return NULL;
}

/* The loader has made some slots read-only, in whole pages. */
static void rl_fill_slot(const struct dl_phdr_info *loaded, uintptr_t slot, void *function)
{
    uintptr_t size = (uintptr_t)sysconf(_SC_PAGESIZE), page = slot & -size;
    int is_sealed = 0;
    for (const ElfW(Phdr) *part = loaded->dlpi_phdr; part < loaded->dlpi_phdr + loaded->dlpi_phnum; part++) {
        uintptr_t start = loaded->dlpi_addr + part->p_vaddr;
        is_sealed |= part->p_type == PT_GNU_RELRO && (start & -size) <= page && page < ((start + part->p_memsz) & -size);
    }
    if (is_sealed && mprotect((void *)page, size, PROT_READ | PROT_WRITE))
        return;
    *(void **)slot = function;
    if (is_sealed)
        mprotect((void *)page, size, PROT_READ);
}

/* `tags` holds the file's dynamic section. Some loaders have added the base to its addresses, and some have not. */
static const char *rl_table_in(const struct dl_phdr_info *loaded, const uintptr_t *tags, int tag)
{
    return (const char *)(tags[tag] < loaded->dlpi_addr ? tags[tag] + loaded->dlpi_addr : tags[tag]);
}

static void rl_redirect_slots(const struct dl_phdr_info *loaded, const uintptr_t *tags, int table, int length, int form)
{
    const ElfW(Sym) *symbols = (const void *)rl_table_in(loaded, tags, DT_SYMTAB);
    for (size_t at = 0; at < tags[length]; at += form == DT_RELA ? sizeof(ElfW(Rela)) : sizeof(ElfW(Rel))) {
        const ElfW(Rel) *slot = (const void *)(rl_table_in(loaded, tags, table) + at);
        const ElfW(Sym) *symbol = &symbols[RL_SYMBOL_OF(slot->r_info)];
        const char *name = rl_table_in(loaded, tags, DT_STRTAB) + symbol->st_name;
        if (symbol->st_shndx != SHN_UNDEF || strncmp(name, "PMPI_", 5))
            continue;
        void *wrapper = rl_find_from((uintptr_t)rl_is_ours, name + 1);
        if (wrapper && rl_is_ours(wrapper))
            rl_fill_slot(loaded, loaded->dlpi_addr + slot->r_offset, wrapper);
    }
}

static int rl_copy_description(struct dl_phdr_info *loaded, size_t size, void *sought)
{
    struct dl_phdr_info *copy = sought;
    (void)size;
    if (loaded->dlpi_addr == copy->dlpi_addr)
        copy->dlpi_phdr = loaded->dlpi_phdr, copy->dlpi_phnum = loaded->dlpi_phnum;
    return copy->dlpi_phnum;
}

/* Redirects the loaded file that holds this procedure, unless that has been done. */
static void rl_redirect_locked(void *binding)
{
    rl_module module = rl_module_of((uintptr_t)binding);
    struct dl_phdr_info loaded = {.dlpi_addr = module.base};
    uintptr_t tags[DT_JMPREL + 1] = {0};
    if (!module.path || rl_find(&rl_redirected, module.start))
        return;
    rl_put(&rl_redirected, module.start, binding);
    dl_iterate_phdr(rl_copy_description, &loaded);
    for (const ElfW(Phdr) *part = loaded.dlpi_phdr; part < loaded.dlpi_phdr + loaded.dlpi_phnum; part++)
        if (part->p_type == PT_DYNAMIC)
            for (const ElfW(Dyn) *entry = (const void *)(module.base + part->p_vaddr); entry->d_tag; entry++)
                if (entry->d_tag > 0 && entry->d_tag <= DT_JMPREL)
                    tags[entry->d_tag] = entry->d_un.d_val;
    rl_redirect_slots(&loaded, tags, DT_JMPREL, DT_PLTRELSZ, (int)tags[DT_PLTREL]);
    rl_redirect_slots(&loaded, tags, DT_RELA, DT_RELASZ, DT_RELA);
    rl_redirect_slots(&loaded, tags, DT_REL, DT_RELSZ, DT_REL);
}

RL_COLD void rl_bind(rl_fortran_entry *entry)
{
    char name[64];
    void *binding = NULL;
    int saved = errno;
    for (const char *rest = entry->names; !binding && *rest; rest += strlen(name) + 1) {
        snprintf(name, sizeof name, "%.*s", (int)strcspn(rest, " "), rest);
        if (!(binding = dlsym(RTLD_NEXT, name)))
            binding = rl_find_anywhere(name);
    }
    if (!binding) {
        fprintf(stderr, "rankloom: the program calls %s, but MPI's Fortran library is not loaded\n", name);
        _exit(127);
    }
    void *older = rl_find_from((uintptr_t)binding, "pmpi_init_"); /* Open MPI's mpi_f08 goes through mpif.h's library */
    pthread_mutex_lock(&rl_bindings_lock);
    rl_redirect_locked(binding);
    rl_redirect_locked(older);
    pthread_mutex_unlock(&rl_bindings_lock);
    __atomic_store_n(&entry->binding, (void (*)(void))binding, __ATOMIC_RELEASE);
    errno = saved;
}

void (*rl_enter_fortran(rl_fortran_entry *entry, void *caller, void *handles))(void)
{
    if (RL_RARELY(!__atomic_load_n(&entry->binding, __ATOMIC_ACQUIRE)))
        rl_bind(entry);
    if (!rl_fortran.depth++)
        rl_fortran.caller = (uintptr_t)caller, rl_fortran.handles = handles;
    return entry->binding;
}

void rl_leave_fortran(void)
{
    if (!--rl_fortran.depth)
        rl_fortran.caller = 0, rl_fortran.handles = NULL;
}
#endif
