#include "timer_source.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"

int timer_source_open(struct timer_source *source, uint64_t period_ns)
{
    OWNED *name = text_of("tare-%" PRIx64, clock_ns(CLOCK_REALTIME));
    int fd = memfd_create(name, MFD_CLOEXEC);

    if (fd < 0)
        return -errno;
    void *memory = MAP_FAILED;
    if (ftruncate(fd, sizeof *source->shared) == 0)
        memory = mmap(NULL, sizeof *source->shared, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED) {
        int error = -errno;
        close(fd);
        return error;
    }
    *source = (struct timer_source){.fd = fd, .shared = memory};
    source->shared->period_ns = period_ns;
    OWNED *value = text_of("/proc/%d/fd/%d %s", getpid(), fd, name);
    setenv(TIMERS_VARIABLE, value, 1);
    return 0;
}

static int by_time(const void *left, const void *right)
{
    const struct timer_slot *a = left, *b = right;

    return COMPARE(a->message.time, b->message.time);
}

static void add_to_tasks(struct tasks *tasks, struct timer_slot *slot)
{
    static const enum task_event_type types[] = {[TIMER_SAMPLE] = TASK_SAMPLED,
                                                 [TIMER_EXECUTED] = TASK_EXECUTED,
                                                 [TIMER_FORKED] = TASK_FORKED,
                                                 [TIMER_MAPPED] = TASK_MAPPED,
                                                 [TIMER_THREAD_ENDED] = TASK_EXITED};
    struct timer_message *message = &slot->message;

    message->text[sizeof message->text - 1] = '\0';
    /* As /proc has it, so that a library has one name. */
    OWNED *path = slot->type == TIMER_MAPPED ? realpath(message->text, NULL) : NULL;
    struct task_event event = {.type = types[slot->type],
                               .time = message->time,
                               .pid = message->pid,
                               .tid = message->tid,
                               .parent = message->parent,
                               .address = message->address,
                               .size = message->size,
                               .offset = message->offset,
                               .text = path ? path : message->text,
                               .periods = message->periods};
    tasks_add(tasks, &event);
}

void timer_source_read(struct timer_source *source, struct tasks *tasks)
{
    struct timer_slots *shared = source->shared;
    ARRAY(struct timer_slot) full = {0};

    for (struct timer_slot *slot = shared->slots; slot < shared->slots + COUNT_OF(shared->slots);
         slot++) {
        if (slot->type < TIMER_SAMPLE || slot->type > TIMER_THREAD_ENDED)
            continue;
        *PUSH(&full) = *slot;
        slot->type = TIMER_FREE;
    }
    tasks->output.lost += atomic_exchange(&shared->lost, 0);
    SORT(&full, by_time);
    EACH (slot, &full)
        add_to_tasks(tasks, slot);
    free(full.items);
    tasks_sweep(tasks);
}

void timer_source_close(struct timer_source *source)
{
    munmap(source->shared, sizeof *source->shared);
    close(source->fd);
    source->shared = NULL;
}
