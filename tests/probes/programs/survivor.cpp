// Calls of every awkward kind, each checked, until the file argv[1] exists. The rank is one of several threads.
#include <execinfo.h>
#include <immintrin.h>
#include <mpi.h>
#include <pthread.h>
#include <ucontext.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csetjmp>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <thread>

#define WHOLE __attribute__((noipa))
#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "failed: %s\n", #condition), abort()))

static std::atomic<bool> over;
static thread_local int destroyed;
struct Guard { ~Guard() { destroyed++; } };

namespace hard {
struct Big { double a[9]; long n; };
struct Pair { double x; long n; };

WHOLE void thrower(int depth) { Guard guard; if (!depth) throw std::runtime_error("out"); thrower(depth - 1); }
WHOLE void passes_on() { thrower(2); }
WHOLE int catcher() { try { passes_on(); } catch (const std::runtime_error &) { return 7; } return 0; }
WHOLE void jumper(jmp_buf *to) { longjmp(*to, 3); }
WHOLE int lands() { jmp_buf to; if (setjmp(to)) return 3; jumper(&to); return 0; }
WHOLE long fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
WHOLE bool is_even(int n);
WHOLE bool is_odd(int n) { return n ? is_even(n - 1) : false; }
WHOLE bool is_even(int n) { return n ? is_odd(n - 1) : true; }
WHOLE double many(double a, double b, double c, double d, double e, double f, double g, double h, double i, long j,
                  long k, long l, long m, long n, long o, long p, float q)
{
    return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i + j + 2 * k + 3 * l + 4 * m + 5 * n + 6 * o + 7 * p + q;
}
WHOLE double varied(int count, ...)
{
    va_list values;
    double sum = 0;
    va_start(values, count);
    while (count--) sum += va_arg(values, double);
    va_end(values);
    return sum;
}
WHOLE long double extended(long double x) { return x / 3; }
WHOLE Big big(Big in) { in.a[8] += 1, in.n++; return in; }
WHOLE Pair pair(Pair in) { return {in.x * 2, in.n * 2}; }
WHOLE __attribute__((target("avx"))) __m256d wide(__m256d a, __m256d b) { return a * b; }
__attribute__((target("avx"))) bool wide_is_right()
{
    __m256d product = wide(_mm256_set_pd(1, 2, 3, 4), _mm256_set_pd(5, 6, 7, 8));
    return product[3] == 5 && product[2] == 12 && product[0] == 32;
}
WHOLE int frames() { void *found[200]; return backtrace(found, 200); }
WHOLE void exits() { pthread_exit(nullptr); }
WHOLE void yields(ucontext_t *from, ucontext_t *to) { swapcontext(from, to); }
WHOLE void naps() { usleep(20000); }
WHOLE int tiny(int n) { return n + 1; }
}
using namespace hard;

static thread_local ucontext_t outer, inner;
static void coroutine() { yields(&inner, &outer); }

static void round_of_calls(int plain_frames)
{
    destroyed = 0, errno = 42;
    CHECK(fibonacci(6) == 8 && is_even(10) && !is_even(7) && errno == 42);
    CHECK(catcher() == 7 && destroyed == 3 && lands() == 3);
    CHECK(many(1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 0.5f) == 73.5 && varied(3, 0.5, 1.5, 2.0) == 4);
    CHECK(extended(1) == 1.0L / 3 && big({{0, 0, 0, 0, 0, 0, 0, 0, 4}, 1}).a[8] == 5);
    Pair doubled = pair({1.5, 4});
    CHECK(doubled.x == 3 && doubled.n == 8 && (!__builtin_cpu_supports("avx") || wide_is_right()));
    CHECK(frames() >= plain_frames && frames() < 20);
    static thread_local char stack[65536];
    getcontext(&inner);
    inner.uc_stack.ss_sp = stack, inner.uc_stack.ss_size = sizeof stack, inner.uc_link = &outer;
    makecontext(&inner, coroutine, 0);
    yields(&outer, &inner), yields(&outer, &inner);
}

static void *leaves(void *count)
{
    struct Counts { int *count; ~Counts() { ++*count; } } counts{(int *)count};
    exits();
    return nullptr;
}

int main(int argc, char **argv)
{
    int level, plain_frames = frames();
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    std::thread other([] {
        for (; !over; usleep(500)) round_of_calls(2);
    });
    for (int turn = 0; turn < 8000 && access(argv[1], F_OK); turn++) {
        int count = 0, sum = 0;
        pthread_t thread;
        round_of_calls(plain_frames);
        pthread_create(&thread, nullptr, leaves, &count), pthread_join(thread, nullptr);
        for (int call = 0; call < 100000; call++) sum = tiny(sum);
        CHECK(count == 1 && sum == 100000);
        naps();
    }
    over = true, other.join();
    puts("survived");
    return MPI_Finalize();
}
