/* Threads for a tf2iree library, on POSIX. Any pool that can run a function later would do. */
#ifndef THREAD_POOL_H
#define THREAD_POOL_H

#include <pthread.h>
#include <stdbool.h>

enum { POOL_CAPACITY = 64 };

typedef struct {
  void (*run)(void *);
  void *argument;
} pool_task;

typedef struct {
  pthread_mutex_t lock;
  pthread_cond_t has_news;
  pthread_t threads[POOL_CAPACITY];
  pool_task tasks[POOL_CAPACITY];
  int thread_count, task_count;
  bool is_stopping;
} thread_pool;

static void *pool_work(void *opaque) {
  thread_pool *pool = (thread_pool *)opaque;
  pthread_mutex_lock(&pool->lock);
  while (pool->task_count > 0 || !pool->is_stopping) {
    if (pool->task_count == 0) {
      pthread_cond_wait(&pool->has_news, &pool->lock);
      continue;
    }
    pool_task task = pool->tasks[--pool->task_count];
    pthread_mutex_unlock(&pool->lock);
    task.run(task.argument);
    pthread_mutex_lock(&pool->lock);
  }
  pthread_mutex_unlock(&pool->lock);
  return NULL;
}

/* Starts up to `count` threads. */
static void pool_start(thread_pool *pool, int count) {
  pthread_mutex_init(&pool->lock, NULL);
  pthread_cond_init(&pool->has_news, NULL);
  pool->thread_count = pool->task_count = 0;
  pool->is_stopping = false;
  while (pool->thread_count < count && pool->thread_count < POOL_CAPACITY &&
         pthread_create(&pool->threads[pool->thread_count], NULL, pool_work, pool) == 0) {
    pool->thread_count++;
  }
}

/* The `spawn` of tf2iree_threads. */
static int pool_spawn(void *opaque, void (*run)(void *), void *argument) {
  thread_pool *pool = (thread_pool *)opaque;
  pool_task task = {run, argument};
  pthread_mutex_lock(&pool->lock);
  bool has_room = pool->thread_count > 0 && pool->task_count < POOL_CAPACITY;
  if (has_room) pool->tasks[pool->task_count++] = task;
  pthread_cond_signal(&pool->has_news);
  pthread_mutex_unlock(&pool->lock);
  return has_room ? 0 : 1;
}

static void pool_stop(thread_pool *pool) {
  pthread_mutex_lock(&pool->lock);
  pool->is_stopping = true;
  pthread_cond_broadcast(&pool->has_news);
  pthread_mutex_unlock(&pool->lock);
  for (int n = 0; n < pool->thread_count; n++) pthread_join(pool->threads[n], NULL);
}

#endif
