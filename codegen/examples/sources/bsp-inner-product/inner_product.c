/* BSPlib in C: an inner product in supersteps, with registration, a get and puts.
 * Arguments: the length n of the vector (1, 2, ..., n), and the number of processes to use. */
#include <bsp.h>
#include <stdio.h>
#include <stdlib.h>

/* Set by the sequential part, so only process 0 knows them. */
static long length;
static int wanted;

static void inner_product(void)
{
    bsp_begin(wanted);
    int p = bsp_nprocs(), s = bsp_pid();
    long n = length;
    double *parts = calloc(p, sizeof *parts);
    bsp_push_reg(&n, sizeof n);
    bsp_push_reg(parts, p * sizeof *parts);
    bsp_sync();

    bsp_get(0, &n, 0, &n, sizeof n);
    bsp_sync();

    /* The elements are dealt in turn. Each process tells every other its part of the sum. */
    double part = 0;
    for (long i = s + 1; i <= n; i += p)
        part += (double)i * i;
    for (int t = 0; t < p; t++)
        bsp_put(t, &part, parts, s * sizeof part, sizeof part);
    bsp_sync();

    double sum = 0;
    for (int t = 0; t < p; t++)
        sum += parts[t];
    if (s == 0)
        printf("The squares up to %ld add up to %.10g.\n", n, sum);
    bsp_pop_reg(parts);
    bsp_pop_reg(&n);
    free(parts);
    bsp_end();
}

int main(int argc, char **argv)
{
    bsp_init(inner_product, argc, argv);
    length = argc > 1 ? atol(argv[1]) : 20000000;
    wanted = argc > 2 ? atoi(argv[2]) : bsp_nprocs();
    inner_product();
    return 0;
}
