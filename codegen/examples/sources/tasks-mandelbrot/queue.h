/* A message queue of fixed length, such as a real-time system offers, made of POSIX threads. */
#ifndef QUEUE_H
#define QUEUE_H

#include <pthread.h>

#define QUEUE_LENGTH 8
#define EMPTY_QUEUE {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0, 0, {{0, 0}}}

struct message {
    int band, turns;
};

struct queue {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    unsigned put, taken;
    struct message slots[QUEUE_LENGTH];
};

static inline void queue_put(struct queue *queue, struct message message)
{
    pthread_mutex_lock(&queue->lock);
    while (queue->put - queue->taken == QUEUE_LENGTH)
        pthread_cond_wait(&queue->changed, &queue->lock);
    queue->slots[queue->put++ % QUEUE_LENGTH] = message;
    pthread_mutex_unlock(&queue->lock);
    pthread_cond_broadcast(&queue->changed);
}

static inline struct message queue_take(struct queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    while (queue->put == queue->taken)
        pthread_cond_wait(&queue->changed, &queue->lock);
    struct message message = queue->slots[queue->taken++ % QUEUE_LENGTH];
    pthread_mutex_unlock(&queue->lock);
    pthread_cond_broadcast(&queue->changed);
    return message;
}

#endif
