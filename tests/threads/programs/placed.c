/* Makes all ranks seem to start on one core, and prints the core that each was then sent to, and how many it may use. */
#define _GNU_SOURCE
#include <mpi.h>
#include <sched.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

static int sent_to = -1;

int sched_getcpu(void)
{
    cpu_set_t allowed;
    int core = 0;
    sched_getaffinity(0, sizeof allowed, &allowed);
    while (!CPU_ISSET(core, &allowed))
        core++;
    return core;
}

int sched_setaffinity(pid_t thread, size_t size, const cpu_set_t *cores)
{
    int failed = (int)syscall(SYS_sched_setaffinity, thread, size, cores);
    if (!failed && CPU_COUNT_S(size, cores) == 1)
        syscall(SYS_getcpu, &sent_to, NULL, NULL);
    return failed;
}

int main(int argc, char **argv)
{
    cpu_set_t allowed;
    MPI_Init(&argc, &argv);
    sched_getaffinity(0, sizeof allowed, &allowed);
    printf("%d %d\n", sent_to, CPU_COUNT(&allowed));
    return MPI_Finalize();
}
