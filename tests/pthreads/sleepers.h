/* Threads that are known to have blocked, so that no test depends on how long anything takes. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CHECK(condition) check((condition), __LINE__, #condition)

static inline void check(bool condition, int line, const char *text)
{
    if (!condition) {
        fprintf(stderr, "line %d: %s\n", line, text);
        _exit(1);
    }
}

struct sleeper {
    const char *name;
    void (*run)(void);
    pthread_t thread;
    pid_t tid;
};

static inline void await_sleep(pid_t tid)
{
    char path[64], text[256];

    snprintf(path, sizeof path, "/proc/%d/stat", tid);
    do {
        FILE *file = fopen(path, "r");
        CHECK(file && fgets(text, sizeof text, file));
        fclose(file);
    } while (!strstr(text, ") S ") && usleep(200) == 0);
}

static inline void *run_sleeper(void *argument)
{
    struct sleeper *sleeper = (struct sleeper *)argument;

    pthread_setname_np(pthread_self(), sleeper->name);
    __atomic_store_n(&sleeper->tid, gettid(), __ATOMIC_SEQ_CST);
    sleeper->run();
    return NULL;
}

/* Returns once the new thread sleeps. The caller itself does not sleep before that one runs. */
static inline pthread_t start_sleeper(const char *name, void (*run)(void))
{
    struct sleeper *sleeper = (struct sleeper *)calloc(1, sizeof *sleeper);

    CHECK(sleeper);
    sleeper->name = name;
    sleeper->run = run;
    CHECK(pthread_create(&sleeper->thread, NULL, run_sleeper, sleeper) == 0);
    while (!__atomic_load_n(&sleeper->tid, __ATOMIC_SEQ_CST))
        sched_yield();
    await_sleep(sleeper->tid);
    return sleeper->thread;
}

static inline struct timespec in_ms(clockid_t clock, long ms)
{
    struct timespec time;

    clock_gettime(clock, &time);
    time.tv_sec += (time.tv_nsec + ms * 1000000) / 1000000000;
    time.tv_nsec = (time.tv_nsec + ms * 1000000) % 1000000000;
    return time;
}
