/* Patching x86-64 code while other threads run it.
 *
 * Before the program starts, the five spare bytes of each function become one instruction, a test whose operand is
 * the distance to our entry. From then on only its first byte changes, to a call and back, so no thread can see half.
 *
 * To time a call, its return address is exchanged for that of a stub. Each stub stands for one return address for
 * ever, and its unwind information says which. So whatever leaves the call, a return, an exception, a longjmp or a
 * switch of stacks, needs nothing of the timers to go on in the right place. */

static const char *rl_why_unpatched = "";

#if RL_X86

#define RL_STUBS 4096
#define RL_STUB_SIZE 10
#define RL_HIDDEN __attribute__((visibility("hidden")))
#define RL_TEXT_OF(value) #value
#define RL_TEXT(value) RL_TEXT_OF(value)

RL_HIDDEN __attribute__((used)) volatile uintptr_t rl_returns[RL_STUBS];
RL_HIDDEN extern const char rl_stubs[], rl_way_in[];
RL_HIDDEN void rl_rehearsed(void);

/* Callers may rely on any register that they know the function to leave alone, so all are kept. */
#define RL_AROUND(label, function)                                                                        \
    ".globl " label "\n.hidden " label "\n.p2align 4\n" label ":\n.cfi_startproc\n.cfi_undefined 16\n"    \
    ".byte 0xf3, 0x0f, 0x1e, 0xfa\n" /* endbr64 */                                                        \
    ".irp r, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11, rbp\n pushq %\\r\n.endr\n"                        \
    "movq %rsp, %rbp\n andq $-16, %rsp\n leaq 80(%rbp), %rdi\n call " function "\n movq %rbp, %rsp\n"     \
    ".irp r, rbp, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax\n popq %\\r\n.endr\n ret\n.cfi_endproc\n"

__asm__(".pushsection .text\n"
        RL_AROUND("rl_way_in", "rl_patched_enter")
        RL_AROUND("rl_way_out", "rl_patched_leave")
        ".globl rl_rehearsed\n.hidden rl_rehearsed\nrl_rehearsed:\n call rl_way_in\n ret\n"
        ".globl rl_stubs\n.hidden rl_stubs\nrl_stubs:\n"
        ".cfi_startproc\n.cfi_personality 0x1b, rl_stub_unwinds\n"
        /* A stub has no frame, but libgcc tells frames apart by this address. The stack pointer stays as it is. */
        ".cfi_def_cfa 7, 4\n.cfi_escape 0x16, 7, 2, 0x77, 0\n"
        /* The return address is *(p + *(uint32_t *)p), where p is rip + 5. */
        ".cfi_escape 0x16, 16, 7, 0x80, 5, 0x12, 0x94, 4, 0x22, 0x06\n"
        ".set rl_stub, 0\n.rept " RL_TEXT(RL_STUBS) "\n"
        " nop\n call rl_way_out\n .long rl_returns + 8 * rl_stub - .\n.set rl_stub, rl_stub + 1\n.endr\n"
        ".cfi_endproc\n.popsection\n");

static inline RL_IN_PROBE int rl_is_stub(uintptr_t address)
{
    return address - (uintptr_t)rl_stubs < RL_STUBS * RL_STUB_SIZE;
}

static inline RL_IN_PROBE uintptr_t rl_real_return(uintptr_t address)
{
    return rl_is_stub(address) ? rl_returns[(address - (uintptr_t)rl_stubs) / RL_STUB_SIZE] : address;
}

/* 0 when all are taken. */
static inline RL_IN_PROBE uintptr_t rl_stub_for(uintptr_t address)
{
    for (uint32_t step = 0, first = ((uint32_t)address * 2654435761u) >> 16; step < 64; step++) {
        uint32_t at = (first + step) % RL_STUBS;
        if (!rl_returns[at])
            (void)__sync_bool_compare_and_swap(&rl_returns[at], 0, address);
        if (rl_returns[at] == address)
            return (uintptr_t)rl_stubs + at * RL_STUB_SIZE + 1;
    }
    return 0;
}

/* top[0] is the end of the patch, and top[1] the function's return address. That is a stub after a tail call. */
RL_HIDDEN __attribute__((used)) RL_IN_PROBE void rl_patched_enter(uintptr_t *top)
{
    int index = rl_probe_for(top[0]);
    volatile rl_timer *timer = index < 0 ? NULL : rl_count_call(index);
    uintptr_t place = (uintptr_t)(top + 1), back = top[1];
    if (!timer || (rl_is_open(rl_this_prober, index) && timer->gone != timer->since &&
                   (place < timer->place || (place == timer->place && rl_is_stub(back)))))
        return;
    uintptr_t stub = rl_is_stub(back) ? back : rl_stub_for(back);
    if (stub) {
        *(volatile uintptr_t *)place = stub;
        rl_open_timer(index, place, rl_real_return(back));
    }
}

static inline RL_IN_PROBE void rl_close_timers_at(rl_prober *own, uintptr_t place)
{
    for (uint64_t left = own ? own->open : 0; left; left &= left - 1)
        if (own->timers[__builtin_ctzll(left)].place == place)
            rl_close_timer(own, __builtin_ctzll(left));
}

RL_HIDDEN __attribute__((used)) RL_IN_PROBE void rl_patched_leave(uintptr_t *top)
{
    rl_close_timers_at(rl_this_prober, (uintptr_t)top);
    *top = rl_real_return(*top);
}

/* The stubs' personality routine. An exception leaves the innermost timed call. */
RL_HIDDEN __attribute__((used)) int rl_stub_unwinds(int version, int actions)
{
    enum { CLEANUP_PHASE = 2, CONTINUE_UNWIND = 8 };
    rl_prober *own = rl_this_prober;
    uintptr_t innermost = UINTPTR_MAX;
    (void)version;
    for (uint64_t left = own && actions & CLEANUP_PHASE ? own->open : 0; left; left &= left - 1) {
        const volatile rl_timer *timer = &own->timers[__builtin_ctzll(left)];
        if (timer->gone != timer->since && timer->place < innermost)
            innermost = timer->place;
    }
    rl_close_timers_at(own, innermost);
    return CONTINUE_UNWIND;
}

RL_SELDOM int rl_protect(rl_image *image, int writable)
{
    uintptr_t start = image->text & ~(uintptr_t)4095;
    if (image->is_writable != writable &&
        !mprotect((void *)start, image->text_end - start, PROT_READ | PROT_EXEC | (writable ? PROT_WRITE : 0)))
        image->is_writable = writable;
    return image->is_writable == writable;
}

/* A jump to our entry that the image's calls can reach. It lies below, since the heap grows above. */
RL_SELDOM uintptr_t rl_springboard(const rl_image *image)
{
    const uintptr_t reach = 0x7ff00000, entry = (uintptr_t)rl_way_in;
    for (uintptr_t gap = 1 << 20; gap < image->text && gap < reach; gap *= 2) {
        void *wanted = (void *)((image->text - gap) & ~(uintptr_t)4095);
        char *page = mmap(wanted, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (page == MAP_FAILED)
            return 0;
        memcpy(page, "\xff\x25\0\0\0\0", 6), memcpy(page + 6, &entry, sizeof entry);
        if ((uintptr_t)page + reach > image->text_end && (uintptr_t)page < image->text + reach &&
            !mprotect(page, 4096, PROT_READ | PROT_EXEC))
            return (uintptr_t)page;
        munmap(page, 4096);
    }
    return 0;
}

RL_SELDOM void rl_prepare_patches(rl_image *image)
{
    uintptr_t shadow_stack = 0, springboard;
    __asm__ volatile(".byte 0xf3, 0x48, 0x0f, 0x1e, 0xc8" : "+a"(shadow_stack)); /* rdsspq, or nothing */
    if (shadow_stack || !(springboard = rl_springboard(image)) || !rl_protect(image, 1)) {
        rl_why_unpatched = "refused";
        return;
    }
    rl_read_functions(image);
    for (rl_function *function = image->functions; function < image->functions + image->count; function++) {
        unsigned char *site = (unsigned char *)function->start;
        site += function->size > 9 && !memcmp(site, "\xf3\x0f\x1e\xfa", 4) ? 4 : 0;
        /* GCC's five NOPs, or Clang's one. */
        if (function->size <= 5 || (memcmp(site, "\x90\x90\x90\x90\x90", 5) && memcmp(site, "\x0f\x1f\x44\x00", 4)))
            continue;
        int32_t distance = (int32_t)(springboard - (uintptr_t)(site + 5));
        site[0] = RL_DORMANT, memcpy(site + 1, &distance, sizeof distance);
        function->site = site;
    }
    rl_protect(image, 0);
}

#else

#define rl_is_stub(address) ((void)(address), 0)
#define rl_protect(image, writable) 0
#define rl_prepare_patches(image) (rl_why_unpatched = "architecture")

#endif

/* No thread runs the program's code yet. */
static __attribute__((constructor, cold)) void rl_find_images(void)
{
    int seen = 0, saved = errno;
    if (getenv("RANKLOOM_RAW"))
        dl_iterate_phdr(rl_admit_image, &seen);
    for (int at = 0; at < rl_image_count; at++)
        if (rl_images[at].has_entries)
            rl_prepare_patches(&rl_images[at]);
    errno = saved;
}
