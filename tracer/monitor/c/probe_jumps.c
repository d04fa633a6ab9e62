/* A longjmp ends the timed calls that it passes over. The program would go on rightly without this, but their timers
 * would run on. */
#if RL_X86 && defined(__GLIBC__)

typedef void (*rl_jumper)(uintptr_t *, int);

/* glibc keeps the stack pointer in the seventh word, rotated and mixed with a guard. */
static void rl_close_timers_below(const uintptr_t *to)
{
    rl_prober *own = rl_this_prober;
    uintptr_t guard;
    __asm__("movq %%fs:0x30, %0" : "=r"(guard));
    uintptr_t landing = (to[6] >> 17 | to[6] << 47) ^ guard;
    for (uint64_t left = own ? own->open : 0; left; left &= left - 1) {
        uintptr_t place = own->timers[__builtin_ctzll(left)].place;
        if (place && place < landing)
            rl_close_timer(own, __builtin_ctzll(left));
    }
}

/* The real one is looked up beforehand, since a signal handler may be the first to jump. */
#define RL_JUMP(name)                                                      \
    static rl_jumper rl_real_##name;                                       \
    static __attribute__((constructor)) void rl_find_##name(void)          \
    {                                                                      \
        *(void **)&rl_real_##name = dlsym(RTLD_NEXT, #name);               \
    }                                                                      \
    void rl_our_##name(uintptr_t *to, int value) __asm__(#name);           \
    void rl_our_##name(uintptr_t *to, int value)                           \
    {                                                                      \
        if (!rl_real_##name)                                               \
            rl_find_##name();                                              \
        rl_close_timers_below(to);                                         \
        rl_real_##name(to, value);                                         \
    }

RL_JUMP(longjmp)
RL_JUMP(_longjmp)
RL_JUMP(siglongjmp)
RL_JUMP(__longjmp_chk)

#endif
