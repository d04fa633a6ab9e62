/* The program's functions, from the symbol tables of its own files. */
#include <elf.h>

#define RL_MOST_IMAGES 32

typedef struct {
    uintptr_t start, size;
    volatile unsigned char *site; /* its five spare bytes, once they are ready for patching */
    const char *name;
} rl_function;

/* The program, or a library that was built for probing. */
typedef struct {
    uintptr_t base, text, text_end;
    char *path;
    const char *file;
    const ElfW(Shdr) *sections, *symbols;
    rl_function *functions; /* by address */
    size_t count;
    int has_entries, has_switches, is_writable;
} rl_image;

static rl_image rl_images[RL_MOST_IMAGES];
static int rl_image_count;

RL_SELDOM int rl_imports_switches(const rl_image *image, const ElfW(Shdr) *table)
{
    const ElfW(Sym) *symbols = (const void *)(image->file + table->sh_offset);
    const char *names = image->file + image->sections[table->sh_link].sh_offset;
    for (size_t at = 0; at < table->sh_size / sizeof *symbols; at++)
        if (symbols[at].st_shndx == SHN_UNDEF && !strcmp(names + symbols[at].st_name, "__cyg_profile_func_enter"))
            return 1;
    return 0;
}

RL_SELDOM void rl_read_sections(rl_image *image, size_t size)
{
    const ElfW(Ehdr) *head = (const void *)image->file;
    if (size < sizeof *head || head->e_shstrndx >= head->e_shnum ||
        head->e_shoff + head->e_shnum * sizeof(ElfW(Shdr)) > size)
        return;
    image->sections = (const void *)(image->file + head->e_shoff);
    const char *names = image->file + image->sections[head->e_shstrndx].sh_offset;
    for (const ElfW(Shdr) *section = image->sections; section < image->sections + head->e_shnum; section++) {
        if (section->sh_type == SHT_SYMTAB)
            image->symbols = section;
        if (section->sh_type == SHT_DYNSYM)
            image->has_switches = rl_imports_switches(image, section);
        image->has_entries |= !strcmp(names + section->sh_name, "__patchable_function_entries") ||
                              !strcmp(names + section->sh_name, ".rankloom_probes");
    }
}

RL_SELDOM int rl_admit_image(struct dl_phdr_info *loaded, size_t unused, void *seen)
{
    int is_program = !(*(int *)seen)++;
    const char *path = is_program ? "/proc/self/exe" : loaded->dlpi_name;
    struct stat status;
    (void)unused;
    if (rl_image_count == RL_MOST_IMAGES || !strncmp(path, "/usr/", 5) || !strncmp(path, "/lib", 4))
        return 0;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return 0;
    void *mapped = fstat(file, &status) ? MAP_FAILED : mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    if (mapped == MAP_FAILED)
        return 0;
    rl_image image = {.base = loaded->dlpi_addr, .file = mapped};
    rl_read_sections(&image, (size_t)status.st_size);
    for (const ElfW(Phdr) *part = loaded->dlpi_phdr; part < loaded->dlpi_phdr + loaded->dlpi_phnum; part++)
        if (part->p_type == PT_LOAD && (part->p_flags & (PF_X | PF_W)) == PF_X && !image.text)
            image.text = image.base + part->p_vaddr, image.text_end = image.text + part->p_memsz;
    if (image.symbols && (is_program || image.has_entries || image.has_switches) && (image.path = realpath(path, NULL)))
        rl_images[rl_image_count++] = image;
    else
        munmap(mapped, (size_t)status.st_size);
    return 0;
}

RL_SELDOM int rl_by_address(const void *first, const void *second)
{
    const rl_function *a = first, *b = second;
    return a->start != b->start ? (a->start > b->start) - (a->start < b->start) : strcmp(a->name, b->name);
}

RL_SELDOM void rl_read_functions(rl_image *image)
{
    const ElfW(Sym) *symbols = (const void *)(image->file + image->symbols->sh_offset);
    const char *names = image->file + image->sections[image->symbols->sh_link].sh_offset;
    size_t all = image->symbols->sh_size / sizeof *symbols, found = 0;
    if (image->functions || !(image->functions = calloc(all + 1, sizeof(rl_function))))
        return;
    for (const ElfW(Sym) *symbol = symbols; symbol < symbols + all; symbol++) {
        uintptr_t start = image->base + symbol->st_value;
        if (ELF32_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF && symbol->st_size &&
            start >= image->text && start + symbol->st_size <= image->text_end)
            image->functions[found++] = (rl_function){start, symbol->st_size, NULL, names + symbol->st_name};
    }
    qsort(image->functions, found, sizeof(rl_function), rl_by_address);
    for (size_t at = 0; at < found; at++) /* one name for each */
        if (!image->count || image->functions[at].start != image->functions[image->count - 1].start)
            image->functions[image->count++] = image->functions[at];
}

static rl_image *rl_image_at(uintptr_t address)
{
    for (rl_image *image = rl_images; image < rl_images + rl_image_count; image++)
        if (image->text <= address && address < image->text_end)
            return image;
    return NULL;
}

/* An address as it is on every rank: the number of its image, from 1, then 32 bits of offset. 0 for a foreign one. */
RL_SELDOM unsigned long long rl_id_of(uintptr_t address)
{
    const rl_image *image = rl_image_at(address);
    return image ? (unsigned long long)(image - rl_images + 1) << 32 | (uint32_t)(address - image->base) : 0;
}

/* The one that starts exactly there. */
RL_SELDOM rl_function *rl_function_at(const rl_image *image, uintptr_t address)
{
    size_t low = 0, high = image->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (image->functions[middle].start == address)
            return &image->functions[middle];
        image->functions[middle].start < address ? (low = middle + 1) : (high = middle);
    }
    return NULL;
}

RL_SELDOM rl_image *rl_image_of(unsigned long long id)
{
    return id >> 32 && id >> 32 <= (unsigned)rl_image_count ? &rl_images[(id >> 32) - 1] : NULL;
}

/* To be freed. A program with C++ in it has brought the demangler along. */
RL_SELDOM char *rl_plain_name(const rl_function *function)
{
    static char *(*demangle)(const char *, char *, size_t *, int *);
    int status;
    if (strncmp(function->name, "_Z", 2) || !(demangle || (*(void **)&demangle = dlsym(NULL, "__cxa_demangle"))))
        return strdup(function->name);
    char *name = demangle(function->name, NULL, NULL, &status);
    return name ? name : strdup(function->name);
}
