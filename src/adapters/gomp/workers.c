#include "adapters/gomp/workers.h"

#include <pthread.h>

#include "adapters/gomp/call.h"
#include "base/spare_stack.h"

enum worker_state {
    NEW,
    RUNNING,
    PARKED,
    FINISHED /* by the thread that called exit */
};

struct worker {
    _Atomic enum worker_state state;
    uint64_t team; /* 0 if it is left out, or followed with a `run` to tell of its join */
    tare_region_t task;
    bool has_followed;
    const struct team_run *run;
    struct thread *thread;
    struct worker *next, **link;
};

static THREAD_LOCAL struct worker self;
static struct worker *workers;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_key_t exit_key;
static bool has_exit_key;
static _Atomic tare_region_t thread_region, idle_region;

HOT void leave_at(const struct worker *worker, uint64_t joined)
{
    tare_region_t barrier = construct_infos[team_region(worker->team)].join;
    struct step step = {
        .kind = STEP_IDLE, .region = idle_region, .ending = {barrier, worker->task}};

    if (inline_step(&step, joined))
        return;
    inline_end(barrier, joined);
    inline_end(worker->task, joined);
    tare_begin_at(idle_region, joined);
}

/* `latest` may be NULL. */
HOT void leave_team(const struct worker *worker, const struct team_join *latest)
{
    if (worker->has_followed) {
        inline_leave(FOLLOWED_BARRIER, idle_region);
    } else if (worker->team) {
        uint64_t joined =
            latest && latest->team == worker->team ? latest->ticks : team_join_time(worker->team);
        leave_at(worker, known_late(joined ? joined : tare_now()));
    }
    if (tare_this_thread->budget.is_on)
        budget_reset_weight(&tare_this_thread->budget);
}

static void finish(void *worker)
{
    leave_team(worker, NULL);
    uint64_t now = tare_now();
    tare_end_at(idle_region, now);
    tare_end_at(thread_region, now);
}

/* Under the mutex, because the process may exit meanwhile: it then waits for this thread, or has
 * finished it. */
static void finish_self(void *unused)
{
    (void)unused;
    pthread_mutex_lock(&mutex);
    if (atomic_exchange(&self.state, NEW) == PARKED)
        finish(&self);
    if (self.link) {
        *self.link = self.next;
        if (self.next)
            self.next->link = self.link;
    }
    self.link = NULL;
    pthread_mutex_unlock(&mutex);
}

static void on_thread_exit(void *unused)
{
    tare_on_spare_stack(finish_self, unused);
    membership = (struct membership){0};
}

static bool has_joined(const struct worker *worker)
{
    if (worker->team)
        return team_join_time(worker->team) != 0;
    return worker->run && !worker->run->is_running;
}

/* A member whose team has joined runs no probe until it wakes, and then it waits for the mutex. */
static void finish_parked(void *unused)
{
    (void)unused;
    pthread_mutex_lock(&mutex);
    for (struct worker *worker = workers; worker; worker = worker->next) {
        enum worker_state parked = PARKED;
        if (worker->state == PARKED && has_joined(worker) &&
            atomic_compare_exchange_strong(&worker->state, &parked, FINISHED))
            tare_act_for(worker->thread, finish, worker);
    }
    pthread_mutex_unlock(&mutex);
}

__attribute__((destructor)) static void on_exit_of_process(void)
{
    if (idle_region)
        tare_on_spare_stack(finish_parked, NULL);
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
    thread_region = construct_region(THREAD, (struct construct_place){0});
    idle_region = construct_region(IDLE, (struct construct_place){0});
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
        self.next = workers;
        if (workers)
            workers->link = &self.next;
        self.link = &workers;
        workers = &self;
    }
    pthread_mutex_unlock(&mutex);
}

tare_region_t worker_wake(const struct team_join *latest)
{
    if (RARELY(atomic_exchange(&self.state, RUNNING) != PARKED)) {
        tare_on_spare_stack(list_self, NULL);
        uint64_t now = tare_now();
        tare_begin_at(thread_region, now);
        tare_begin_at(idle_region, now);
    } else {
        leave_team(&self, latest);
    }
    return idle_region;
}

void worker_park(const struct team_position *position, tare_region_t task,
                 const struct team_run *run)
{
    self.team = run ? position->next.member.team : team_of(position);
    self.task = task;
    self.has_followed = position->followed;
    self.run = run;
    /* Release: whoever finishes this thread sees all that it has recorded. */
    atomic_store_explicit(&self.state, PARKED, memory_order_release);
}
