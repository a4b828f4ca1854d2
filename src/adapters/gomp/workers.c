#include "adapters/gomp/workers.h"

#include <pthread.h>

#include "adapters/gomp/call.h"
#include "base/aside.h"
#include "timing/inline.h"

enum state {
    NEW,
    RUNNING,
    PARKED,
    FINISHED /* by the thread that called exit */
};

struct worker {
    _Atomic enum state state;
    uint64_t team;
    struct thread *thread;
    struct worker *next, **link;
};

static THREAD_LOCAL struct worker self;
static struct worker *workers;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_key_t exit_key;
static bool has_exit_key;
static _Atomic tare_region_t thread_region, idle_region;

HOT void leave_team(uint64_t team, uint64_t joined)
{
    const struct companions *regions = &companions[team_region(team)];
    struct step step = {STEP_IDLE, idle_region, .ending = {regions->join, regions->body}};

    if (inline_step(&step, joined))
        return;
    inline_end(regions->join, joined);
    tare_end_at(regions->body, joined);
    tare_begin_at(idle_region, joined);
}

static void finish(void *argument)
{
    const struct worker *worker = argument;
    uint64_t joined = team_join_time(worker->team), now = tare_now();

    leave_team(worker->team, joined ? joined : now);
    tare_end_at(idle_region, now);
    tare_end_at(thread_region, now);
}

static void unlist_self(void *unused)
{
    (void)unused;
    pthread_mutex_lock(&mutex);
    if (self.link && (*self.link = self.next))
        self.next->link = self.link;
    self.link = NULL;
    pthread_mutex_unlock(&mutex);
}

static void on_thread_exit(void *unused)
{
    tare_aside(unlist_self, unused);
    if (atomic_exchange(&self.state, NEW) == PARKED)
        finish(&self);
    member = (struct membership){0};
}

/* A member whose team has joined runs no probe until it wakes, and then it waits for the mutex. */
static void finish_parked(void *unused)
{
    (void)unused;
    pthread_mutex_lock(&mutex);
    for (struct worker *worker = workers; worker; worker = worker->next) {
        enum state parked = PARKED;
        if (worker->state == PARKED && team_join_time(worker->team) &&
            atomic_compare_exchange_strong(&worker->state, &parked, FINISHED))
            tare_act_for(worker->thread, finish, worker);
    }
    pthread_mutex_unlock(&mutex);
}

__attribute__((destructor)) static void on_exit_of_process(void)
{
    if (idle_region)
        tare_aside(finish_parked, NULL);
}

static void forget_workers(void)
{
    mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    workers = NULL;
    self.link = NULL;
}

static void watch_threads(void)
{
    has_exit_key = pthread_key_create(&exit_key, on_thread_exit) == 0 &&
                   pthread_atfork(NULL, NULL, forget_workers) == 0;
    thread_region = construct_name(THREAD, (struct construct_place){0});
    idle_region = construct_name(IDLE, (struct construct_place){0});
}

static void list_self(void *unused)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    (void)unused;
    pthread_once(&once, watch_threads);
    self.thread = tare_thread_self();
    bool is_watched = self.thread && has_exit_key && pthread_setspecific(exit_key, &self) == 0;
    pthread_mutex_lock(&mutex);
    if (is_watched && !self.link) {
        if ((self.next = workers))
            workers->link = &self.next;
        self.link = &workers;
        workers = &self;
    }
    pthread_mutex_unlock(&mutex);
}

bool worker_unpark(void)
{
    return atomic_exchange(&self.state, RUNNING) == PARKED;
}

tare_region_t worker_wake(bool was_parked, struct join latest, uint64_t now)
{
    if (RARELY(!was_parked)) {
        tare_aside(list_self, NULL);
        tare_begin_at(thread_region, now);
        tare_begin_at(idle_region, now);
    } else {
        uint64_t joined = latest.team == self.team ? latest.ticks : team_join_time(self.team);
        leave_team(self.team, joined ? joined : now);
    }
    return idle_region;
}

void worker_park(uint64_t team)
{
    self.team = team;
    /* Release: whoever finishes this thread sees all that it has recorded. */
    atomic_store_explicit(&self.state, PARKED, memory_order_release);
}
