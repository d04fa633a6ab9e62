/* What the standard promises, and with an argument one misuse. It is C and C++. */
#include <bsp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) ((condition) ? (void)0 : bsp_abort("not %s", #condition))
#define IS(name) !strcmp(misuse, name)

static const char *misuse = "";
static int wanted;

static void misbehave(int s)
{
    int x[2] = {0, 0}, y = 0, size = s;
    bsp_push_reg(x, sizeof x);
    if (IS("early") && s) bsp_put(0, &y, x, 0, sizeof y);
    bsp_sync();
    if (IS("unregistered") && s) bsp_put(0, x, &y, 0, sizeof y);
    if (IS("inner") && s) bsp_get(0, x + 1, 0, &y, sizeof y);
    if (IS("beyond") && s) bsp_put(0, &y, x, 5, sizeof y);
    if (IS("nobody") && s) bsp_send(2, NULL, &y, sizeof y);
    if (IS("empty") && s) bsp_move(&y, sizeof y);
    if (IS("pushes") && s) bsp_push_reg(&y, sizeof y);
    if (IS("pops")) { bsp_push_reg(&y, sizeof y); bsp_pop_reg(s ? x : &y); }
    if (IS("tags")) bsp_set_tagsize(&size);
    if (IS("syncs") && s) bsp_sync();
    if (IS("abort") && s) bsp_abort("It went %s.\n", "wrong");
    if (IS("exit") && s) exit(0);
    if (!IS("syncs")) bsp_sync();
}

static void remote_memory(int p, int s)
{
    int next = (s + 1) % p, last = (s + p - 1) % p, x = s, got = -1, source = 100 + s, row[8] = {0};
    int *own = (int *)malloc((s + 1) * sizeof *own); /* of another size and address on each */
    own[s] = -1;
    bsp_push_reg(&x, sizeof x);
    bsp_push_reg(own, (s + 1) * sizeof *own);
    bsp_push_reg(s == 1 ? NULL : row, s == 1 ? 0 : sizeof row);
    bsp_sync();

    bsp_put(next, &source, &x, 0, sizeof x);
    bsp_get(next, &x, 0, &got, sizeof x);
    bsp_put(s, &source, own, s * sizeof x, sizeof x);
    bsp_put(99, NULL, NULL, 0, 0);
    source = -1, x = 10 + s;
    CHECK(own[s] == -1 && got == -1);
    bsp_sync();
    CHECK(x == 100 + last && got == 10 + next && own[s] == 100 + s);

    bsp_get(next, &x, 0, &x, sizeof x); /* all read before any writes */
    if (s == 2)
        bsp_hpput(0, &s, row, 7 * sizeof s, sizeof s);
    bsp_hpget(next, own, next * sizeof x, &got, sizeof x);
    bsp_pop_reg(own); /* it lasts until the sync */
    bsp_pop_reg(s == 1 ? NULL : row);
    bsp_push_reg(&x, 1); /* hides the earlier one */
    bsp_sync();
    CHECK(x == 100 + s && got == 100 + next && row[7] == (s ? 0 : 2));

    bsp_pop_reg(&x);
    bsp_sync();
    bsp_get(next, &x, 0, &got, sizeof x);
    (bsp_put)(next, &s, &x, 0, sizeof x);
    bsp_get(last, &x, 0, &x, sizeof x); /* the put writes last */
    bsp_sync();
    CHECK(got == 100 + next && x == last);
    free(own);
}

static void messages(int p, int s)
{
    int size = sizeof(int), count, bytes, tag = -7, seen = 0;
    size_t wide_bytes, wide_status;
    double values[3] = {1.0 * s, 1.5, 2.5};
    void *tag_at, *payload_at;
    bsp_set_tagsize(&size);
    CHECK(size == 0);
    bsp_send((s + 1) % p, &s, values, sizeof values); /* still without a tag */
    bsp_qsize(&count, &bytes);
    CHECK(count == 0 && bytes == 0);
    bsp_sync();

    bsp_get_tag(&bytes, &tag);
    CHECK(bytes == sizeof values && tag == -7);
    values[1] = 0;
    bsp_move(values, sizeof *values);
    CHECK(values[0] == (s + p - 1) % p && values[1] == 0);
    bsp_get_tag(&wide_status, &tag);
    CHECK(wide_status == (size_t)-1 && bsp_hpmove(&tag_at, &payload_at) == -1);
    values[0] = s;
    for (int t = 0; t < p; t++)
        bsp_send(t, &s, values, s * sizeof *values);
    size = 1;
    bsp_set_tagsize(&size);
    CHECK(size == sizeof(int));
    bsp_sync();

    bsp_qsize(&count, &wide_bytes);
    CHECK(count == p && wide_bytes == 3 * sizeof *values);
    while (--count) {
        bytes = bsp_hpmove(&tag_at, &payload_at);
        tag = *(int *)tag_at, seen |= 1 << tag;
        CHECK(bytes == tag * 8 && (size_t)payload_at % 8 == 0 && (!tag || *(double *)payload_at == tag));
    }
    CHECK(seen == 3 || seen == 5 || seen == 6);
    bsp_sync();
    bsp_qsize(&count, &bytes);
    CHECK(count == 0); /* what was not taken is gone */
}

static void parallel(void)
{
    bsp_begin(wanted);
    double began = bsp_time();
    if (*misuse) {
        misbehave(bsp_pid());
    } else {
        CHECK(bsp_nprocs() == 3);
        remote_memory(3, bsp_pid());
        messages(3, bsp_pid());
        CHECK(began >= 0 && bsp_time() > began);
        bsp_send(0, "", NULL, 0);
    }
    bsp_end();
}

int main(int argc, char **argv)
{
    misuse = argc > 1 ? argv[1] : "";
    bsp_init(parallel, argc, argv);
    printf("%d are there\n", bsp_nprocs());
    wanted = 99;
    if (IS("leave") || (!*misuse && scanf("%d", &wanted) != 1))
        return 0;
    parallel();
    puts("alone again");
    return 0;
}
