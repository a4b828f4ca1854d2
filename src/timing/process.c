#include "timing/process.h"

#include <pthread.h>

#include "base/build.h"
#include "base/clock.h"
#include "base/log.h"
#include "record/control.h"
#include "record/settings.h"
#include "timing/counting.h"
#include "timing/coverage.h"
#include "timing/general.h"
#include "timing/losses.h"
#include "timing/profile.h"

static pthread_key_t thread_key;
static bool loaded, watching;
static atomic_bool started;
static struct thread *forking_thread;

static void end_thread(void *thread)
{
    general_end_all(thread);
    thread_detach(thread);
}

static void on_thread_exit(void *state)
{
    struct thread *thread = state;

    /* A second round comes after the program's own destructors, which may still end regions. */
    if (!thread->exit_deferred) {
        thread->exit_deferred = true;
        if (process_watch_thread(thread))
            return;
    }
    struct thread_counters *counters = thread->readings ? thread->readings->open : NULL;
    if (process_run_locked(end_thread, thread))
        counting_close(counters);
}

bool process_watch_thread(struct thread *thread)
{
    return watching && pthread_setspecific(thread_key, thread) == 0;
}

/* Other fork handlers run between ours, and in the child their probes would reach the parent's
 * file. */
static void before_fork(void)
{
    process_lock();
    forking_thread = tare_this_thread;
    tare_this_thread = &disabled_thread;
}

static void after_fork_in_parent(void)
{
    tare_this_thread = forking_thread;
    process_unlock();
}

static void after_fork_in_child(void)
{
    tare_this_thread = forking_thread;
    threads_restart();
    recorder_forget();
    losses_forget();
    process_unlock();
}

static void load_settings(void)
{
    process_lock();
    if (!loaded) {
        loaded = true;
        settings_load();
        recorder_note_begin();
        profile_load_setting();
        *recorder_control = settings.switches;
        watching = pthread_key_create(&thread_key, on_thread_exit) == 0 &&
                   pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child) == 0;
    }
    process_unlock();
}

void tare_watch_forks(void)
{
    load_settings();
}

/* Another library's constructor may probe before this one has run. */
__attribute__((constructor(101))) static void on_load(void)
{
    load_settings();
    counting_load();
}

void process_start(void)
{
    if (started)
        return;
    process_lock();
    load_settings();
    tare_clock_start();
    started = true;
    process_unlock();
}

const char *tare_library_build(void)
{
    return tare_build;
}

/* NULL unless the program has PAPI. */
int PAPI_library_init(int version) __attribute__((weak));

bool totals_are_wanted(void)
{
    return !settings.folder[0] || profile_is_wanted() || thinning_is_on() || PAPI_library_init ||
           coverage_includes_adapters();
}

static void end_process(void *unused)
{
    (void)unused;
    if (tare_this_thread->started)
        general_end_all(tare_this_thread);
    for (struct thread *thread = threads_first(); thread; thread = thread->next)
        if (thread->traced)
            recording_finish(&thread->recording);
    recorder_finish();
    profile_print();
    coverage_finish();
    /* Lone ends have had their warning. */
    for (enum loss cause = 0; cause < LOSS_KINDS; cause++)
        if (losses_of(cause) && cause != LOST_TO_LONE_END)
            tare_log("%llu %s", losses_of(cause), loss_text(cause));
}

/* A library's destructor runs after the exit handlers and destructors of all that link it. */
__attribute__((destructor(101))) static void on_exit_of_process(void)
{
    if (started)
        process_run_locked(end_process, NULL);
}

static __attribute__((noinline)) uint64_t now_in_general(void)
{
    return thread_attach() || started ? tare_clock_ticks() : 0;
}

uint64_t tare_now(void)
{
    return RARELY(tare_this_thread->probe_mode > PROBE_FENCED) ? now_in_general() : clock_counter();
}

static void switch_control(uint32_t off, uint32_t on)
{
    const struct thread *thread = thread_attach();

    if (thread)
        tare_control_switch(thread->control, off, on);
}

void tare_pause(void)
{
    switch_control(CONTROL_PAUSED, 0);
}

void tare_resume(void)
{
    switch_control(0, CONTROL_PAUSED);
}

bool tare_is_traced(void)
{
    const struct thread *thread = thread_attach();

    return thread && thread->traced;
}

void tare_trace_rank(int rank, int ranks)
{
    if (tare_is_traced())
        tare_file_set_rank(recorder_file(), rank, ranks);
}

struct property_request {
    const char *key, *value;
};

static void put_property(void *argument)
{
    const struct property_request *request = argument;

    tare_file_property(recorder_file(), request->key, request->value);
}

void tare_trace_property(const char *key, const char *value)
{
    if (tare_is_traced())
        process_run_locked(put_property, &(struct property_request){key, value});
}

struct thread *tare_thread_self(void)
{
    return thread_attach();
}

bool tare_is_inside(enum trace_kind kind)
{
    const struct region *region = registry_get((tare_region_t)tare_this_thread->top->key);

    return region && region->kind == kind;
}

struct work_for_thread {
    struct thread *thread;
    void (*work)(void *);
    void *argument;
};

static void run_for_thread(void *argument)
{
    const struct work_for_thread *request = argument;
    struct thread *own = tare_this_thread;

    tare_this_thread = request->thread;
    request->work(request->argument);
    tare_this_thread = own;
}

void tare_act_for(struct thread *thread, void (*work)(void *), void *argument)
{
    process_run_locked(run_for_thread, &(struct work_for_thread){
                                           .thread = thread, .work = work, .argument = argument});
}
