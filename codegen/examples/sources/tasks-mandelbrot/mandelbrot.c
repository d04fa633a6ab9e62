/* An embedded program without MPI: tasks draw the Mandelbrot set, and talk through message queues.
 * Arguments: the number of workers, and the width of the picture. It writes mandelbrot.pgm. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "queue.h"
#include "rankloom_tasks.h"

enum { MOST_WORKERS = 8, MOST_WIDTH = 1024, BANDS = 32, DEPTH = 255, STOP = BANDS, FRACTION = 24 };

static struct queue jobs = EMPTY_QUEUE, results = EMPTY_QUEUE;
static unsigned char picture[MOST_WIDTH * MOST_WIDTH], trace[64 * 1024];
static int width;

/* In fixed point, as many small processors have no floating point. Every target draws the same picture. */
static int escape_time(int column, int row)
{
    const int64_t one = (int64_t)1 << FRACTION;
    int64_t re = 3 * one * column / width - 9 * one / 4, im = 3 * one * row / width - 3 * one / 2, x = 0, y = 0;
    int turns = 0;
    for (; turns < DEPTH && x * x + y * y <= 4 * one * one; turns++) {
        int64_t next = (x * x - y * y) / one + re;
        y = 2 * x * y / one + im;
        x = next;
    }
    return turns;
}

static void *work(void *name)
{
    rankloom_task_begin(name);
    for (;;) {
        rankloom_receive_begin("jobs");
        struct message job = queue_take(&jobs);
        rankloom_receive_end(job.band, sizeof job);
        if (job.band >= STOP)
            break;

        rankloom_begin("draw a band");
        for (int row = width * job.band / BANDS; row < width * (job.band + 1) / BANDS; row++)
            for (int column = 0; column < width; column++)
                job.turns += picture[row * width + column] = (unsigned char)escape_time(column, row);
        rankloom_end();

        rankloom_send_begin("results", job.band, sizeof job);
        queue_put(&results, job);
        rankloom_send_end();
    }
    rankloom_task_end();
    return NULL;
}

static void hand_out(int band)
{
    struct message job = {band, 0};
    rankloom_send_begin("jobs", band, sizeof job);
    queue_put(&jobs, job);
    rankloom_send_end();
}

int main(int argc, char **argv)
{
    static char names[MOST_WORKERS][24];
    pthread_t threads[MOST_WORKERS];
    int workers = argc > 1 ? atoi(argv[1]) : 3, next = 0;
    long turns = 0;
    width = argc > 2 ? atoi(argv[2]) : 512;
    if (workers < 1 || workers > MOST_WORKERS || width < 1 || width > MOST_WIDTH) {
        fprintf(stderr, "Give 1 to %d workers, and a width of 1 to %d.\n", MOST_WORKERS, MOST_WIDTH);
        return 2;
    }

    rankloom_start(trace, sizeof trace);
    rankloom_task_begin("dispatcher");
    for (int i = 0; i < workers; i++) {
        snprintf(names[i], sizeof names[i], "worker %d", i + 1);
        if (pthread_create(&threads[i], NULL, work, names[i]))
            return 1;
        hand_out(next++);
    }
    /* Each result is answered with the next band. Those beyond the last band stop the workers. */
    for (int done = 1; done <= BANDS; done++) {
        rankloom_receive_begin("results");
        struct message result = queue_take(&results);
        rankloom_receive_end(result.band, sizeof result);
        turns += result.turns;
        rankloom_counter("bands drawn", done, "");
        hand_out(next++);
    }
    rankloom_mark("picture complete");
    rankloom_wait_begin("the workers");
    for (int i = 0; i < workers; i++)
        pthread_join(threads[i], NULL);
    rankloom_wait_end();
    rankloom_stop();

    FILE *file = fopen("mandelbrot.pgm", "wb");
    if (!file)
        return 1;
    fprintf(file, "P5 %d %d %d\n", width, width, DEPTH);
    fwrite(picture, width, width, file);
    printf("%d by %d points took %ld turns.\n", width, width, turns);
    return fclose(file) != 0;
}
