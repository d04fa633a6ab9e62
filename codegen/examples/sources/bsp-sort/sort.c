/* BSPlib in C: a sort by regular sampling, with tagged messages. Naive splitters unbalance a superstep.
 * Arguments: the number of keys, and "naive" to split the range of the keys evenly without looking at them. */
#include <bsp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int compare(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

/* Between 0 and 1, and mostly small. */
static double key_at(long index)
{
    double even = (double)(unsigned)(index * 2654435761u) / 4294967296.0;
    return even * even * even * even;
}

static double *new_keys(long count)
{
    double *keys = malloc((count + 1) * sizeof *keys);
    if (!keys)
        bsp_abort("There is no memory for %ld keys.", count);
    return keys;
}

int main(int argc, char **argv)
{
    bsp_begin(bsp_nprocs());
    int p = bsp_nprocs(), s = bsp_pid(), naive = argc > 2 && !strcmp(argv[2], "naive");
    long n = argc > 1 ? atol(argv[1]) : 1000000, first = n * s / p, own = n * (s + 1) / p - first;
    if (n < p)
        bsp_abort("There must be at least %d keys.", p);
    double *keys = new_keys(own), *samples = new_keys(p * p), *ends = new_keys(3 * p);
    for (long i = 0; i < own; i++)
        keys[i] = key_at(first + i);
    int tag_size = sizeof s;
    bsp_set_tagsize(&tag_size);
    bsp_push_reg(samples, p * p * sizeof *samples);
    bsp_push_reg(ends, 3 * p * sizeof *ends);
    bsp_sync();

    /* Sort the own keys, and give everyone p evenly spaced samples of them. */
    qsort(keys, own, sizeof *keys, compare);
    for (int i = 0; i < p; i++)
        samples[s * p + i] = keys[own * i / p];
    for (int t = 0; t < p; t++)
        bsp_put(t, samples + s * p, samples, s * p * sizeof *samples, p * sizeof *samples);
    bsp_sync();

    /* All find the same splitters, and send each stretch of keys to its process. */
    qsort(samples, p * p, sizeof *samples, compare);
    for (long t = 0, from = 0, to = 0; t < p; t++, from = to) {
        double splitter = t == p - 1 ? 1 : naive ? (t + 1.0) / p : samples[(t + 1) * p + p / 2];
        while (to < own && keys[to] < splitter)
            to++;
        bsp_send(t, &s, keys + from, (to - from) * sizeof *keys);
    }
    bsp_sync();

    /* Sort what came, and tell process 0 the count, the least and the greatest. */
    int messages, bytes, sender;
    bsp_qsize(&messages, &bytes);
    free(keys);
    keys = new_keys(bytes / sizeof *keys);
    for (own = 0; messages--; own += bytes / sizeof *keys) {
        bsp_get_tag(&bytes, &sender);
        bsp_move(keys + own, bytes);
    }
    qsort(keys, own, sizeof *keys, compare);
    double report[3] = {own, own ? keys[0] : 0, own ? keys[own - 1] : 0};
    bsp_put(0, report, ends, s * sizeof report, sizeof report);
    bsp_sync();

    if (s == 0) {
        double total = 0, most = 0, last = 0;
        for (double *each = ends; each < ends + 3 * p; each += 3) {
            if (each[0] && each[1] < last)
                bsp_abort("The keys are out of order.");
            total += each[0];
            most = each[0] > most ? each[0] : most;
            last = each[0] ? each[2] : last;
        }
        printf("%.0f keys are in order. The fullest process has %.0f.\n", total, most);
    }
    bsp_pop_reg(ends);
    bsp_pop_reg(samples);
    free(keys), free(samples), free(ends);
    bsp_end();
    return 0;
}
