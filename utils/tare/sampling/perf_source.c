#include "perf_source.h"

#include <assert.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <time.h>
#include <unistd.h>

#include "record/proc.h"

/* Locked memory is limited for each user, and a node may run a recorder on each core. So a buffer
 * is large only where the command is expected. */
enum {
    LARGE_RING = 128 << 10,
    SMALL_RING = 8 << 10,
    FULL_MARGIN = 512 /* a ring with less room than this may have lacked it for a record */
};

#define TRIAL_PERIOD_NS 1000000

struct perf_ring {
    int fd;
    struct perf_event_mmap_page *control;
    size_t size;        /* of its data, which follow the page of `control` */
    bool may_have_lost; /* it was full, and the kernel tells of a loss only with its next record */
};

/* The fields of records, after their header. All but a sample end with `struct perf_origin`. */
struct perf_origin {
    uint32_t pid, tid;
    uint64_t time;
};

union perf_fields {
    struct {
        uint64_t address;
        struct perf_origin origin;
    } sample;
    struct {
        uint32_t pid, tid;
        uint64_t address, size, offset;
    } mapping; /* and a path */
    struct {
        uint32_t pid, parent, tid;
    } task;
    struct {
        uint32_t pid, tid;
    } name; /* and the name */
    struct {
        uint64_t id, count;
    } lost;
};

/* A record that has been copied out of its ring. */
struct copied_record {
    uint64_t time, order;
    struct perf_event_header *header;
};

typedef ARRAY(struct copied_record) copied_records;

static struct perf_event_attr attributes(uint64_t period_ns, bool with_kernel)
{
    return (struct perf_event_attr){.type = PERF_TYPE_SOFTWARE,
                                    .size = sizeof(struct perf_event_attr),
                                    .config = PERF_COUNT_SW_CPU_CLOCK,
                                    .sample_period = period_ns,
                                    .sample_type =
                                        PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
                                    .disabled = 1,
                                    .exclude_kernel = !with_kernel,
                                    .exclude_hv = 1,
                                    .use_clockid = 1,
                                    .clockid = CLOCK_MONOTONIC_RAW};
}

static int open_event(struct perf_event_attr attr, pid_t pid, int cpu)
{
    int fd = (int)syscall(SYS_perf_event_open, &attr, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);

    return fd < 0 ? -errno : fd;
}

int perf_source_permission(bool *with_kernel)
{
    int fd = open_event(attributes(TRIAL_PERIOD_NS, true), 0, -1);

    *with_kernel = fd >= 0;
    if (fd < 0)
        fd = open_event(attributes(TRIAL_PERIOD_NS, false), 0, -1);
    if (fd < 0)
        return fd;
    close(fd);
    return 0;
}

/* Takes a smaller ring if the limit on locked memory is near. */
static int add_ring(struct perf_source *source, struct perf_event_attr attr, pid_t command, int cpu,
                    size_t size)
{
    size_t page = getpagesize();
    struct perf_ring ring = {.size = MAX(size, page)};

    attr.wakeup_watermark = ring.size / 4;
    ring.fd = open_event(attr, command, cpu);
    if (ring.fd < 0)
        return ring.fd;
    ring.control = mmap(NULL, page + ring.size, PROT_READ | PROT_WRITE, MAP_SHARED, ring.fd, 0);
    if (ring.control == MAP_FAILED) {
        close(ring.fd);
        return size > SMALL_RING ? add_ring(source, attr, command, cpu, size / 4) : -ENOMEM;
    }
    *PUSH(&source->rings) = ring;
    *PUSH(&source->polls) = (struct pollfd){.fd = ring.fd, .events = POLLIN};
    return 0;
}

struct cpu_masks {
    int count;          /* of processors in each mask */
    size_t size;        /* in bytes */
    cpu_set_t *bound;   /* this process's affinity, which the command inherits */
    cpu_set_t *allowed; /* its cpuset */
};

/* A program may leave its binding, but not its cpuset. Asking for all processors shows that. */
static struct cpu_masks find_processors(void)
{
    struct cpu_masks found = {.count = MAX(get_nprocs_conf(), CPU_SETSIZE)};

    found.size = CPU_ALLOC_SIZE(found.count);
    found.bound = must(calloc(1, found.size));
    found.allowed = memset(must(malloc(found.size)), 0xff, found.size);
    sched_getaffinity(0, found.size, found.bound);
    sched_setaffinity(0, found.size, found.allowed);
    sched_getaffinity(0, found.size, found.allowed);
    sched_setaffinity(0, found.size, found.bound);
    return found;
}

static int64_t namespace_offset(void)
{
    char *line = strstr(proc_read("/proc/self/timens_offsets").bytes, "monotonic");

    if (!line)
        return 0;
    int64_t seconds = strtoll(line + strlen("monotonic"), &line, 10);
    return seconds * 1000000000 + strtoll(line, NULL, 10);
}

int perf_source_open(struct perf_source *source, pid_t command, uint64_t period_ns,
                     bool with_kernel)
{
    struct perf_event_attr attr = attributes(period_ns, with_kernel);
    struct cpu_masks processors = find_processors();
    int error = 0;

    attr.inherit = attr.enable_on_exec = attr.watermark = attr.sample_id_all = 1;
    attr.mmap = attr.comm = attr.comm_exec = attr.task = 1;
    *source = (struct perf_source){.clock_offset = namespace_offset()};
    for (int cpu = 0; !error && cpu < processors.count; cpu++) {
        if (!CPU_ISSET_S(cpu, processors.size, processors.allowed))
            continue;
        bool is_expected = CPU_ISSET_S(cpu, processors.size, processors.bound);
        error = add_ring(source, attr, command, cpu, is_expected ? LARGE_RING : SMALL_RING);
    }
    free(processors.bound);
    free(processors.allowed);
    if (error)
        perf_source_close(source);
    return error;
}

/* The bytes may wrap around the end of the ring. */
static void copy_out(const struct perf_ring *ring, uint64_t position, void *copy, size_t size)
{
    const char *data = (const char *)ring->control + getpagesize();
    size_t start = position % ring->size, first = MIN(size, ring->size - start);

    assert(size <= ring->size);
    memcpy(copy, data + start, first);
    memcpy((char *)copy + first, data, size - first);
}

static void copy_records(const struct perf_source *source, struct perf_ring *ring, uint64_t until,
                         copied_records *records)
{
    /* Acquire: the records before the head are whole. */
    uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
    uint64_t tail = ring->control->data_tail, time;

    if (head != tail)
        ring->may_have_lost = head - tail + FULL_MARGIN > ring->size;
    for (struct perf_event_header header; tail < head; tail += header.size) {
        copy_out(ring, tail, &header, sizeof header);
        copy_out(ring, tail + header.size - sizeof time, &time, sizeof time);
        time += source->clock_offset;
        if (time >= until)
            break;
        struct copied_record copy = {
            .time = time, .order = records->count, .header = must(malloc(header.size))};
        copy_out(ring, tail, copy.header, header.size);
        *PUSH(records) = copy;
    }
    /* Release: they have been read before the kernel overwrites them. */
    __atomic_store_n(&ring->control->data_tail, tail, __ATOMIC_RELEASE);
}

static void add_to_tasks(struct tasks *tasks, const struct copied_record *copy)
{
    const struct perf_event_header *header = copy->header;
    const union perf_fields *record = (const union perf_fields *)(header + 1);
    const struct perf_origin *origin =
        (const struct perf_origin *)((const char *)header + header->size) - 1;
    struct task_event event = {.time = copy->time, .pid = origin->pid, .tid = origin->tid};

    switch (header->type) {
    case PERF_RECORD_SAMPLE:
        event.type = TASK_SAMPLED;
        event.address = record->sample.address;
        event.periods = 1;
        event.in_kernel = (header->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER;
        break;
    case PERF_RECORD_MMAP:
        event.type = TASK_MAPPED;
        event.address = record->mapping.address;
        event.size = record->mapping.size;
        event.offset = record->mapping.offset;
        event.text = (const char *)(&record->mapping + 1);
        break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        event.type = header->type == PERF_RECORD_FORK ? TASK_FORKED : TASK_EXITED;
        event.pid = record->task.pid;
        event.tid = record->task.tid;
        event.parent = record->task.parent;
        break;
    case PERF_RECORD_COMM:
        if (!(header->misc & PERF_RECORD_MISC_COMM_EXEC))
            return;
        event.type = TASK_EXECUTED;
        event.text = (const char *)(&record->name + 1);
        break;
    case PERF_RECORD_LOST:
        tasks->output.lost += record->lost.count;
        return;
    case PERF_RECORD_THROTTLE:
        tasks->output.lost++;
        return;
    default:
        return;
    }
    tasks_add(tasks, &event);
}

static int by_time(const void *left, const void *right)
{
    const struct copied_record *a = left, *b = right;

    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->order, b->order);
}

void perf_source_read(struct perf_source *source, struct tasks *tasks, uint64_t until)
{
    copied_records records = {0};

    EACH (ring, &source->rings)
        copy_records(source, ring, until, &records);
    SORT(&records, by_time);
    EACH (record, &records) {
        add_to_tasks(tasks, record);
        free(record->header);
    }
    free(records.items);
    EACH (ring, &source->rings)
        if (until == UINT64_MAX && ring->may_have_lost)
            tasks->output.lost++;
}

void perf_source_close(struct perf_source *source)
{
    EACH (ring, &source->rings) {
        munmap(ring->control, getpagesize() + ring->size);
        close(ring->fd);
    }
    free(source->rings.items);
    free(source->polls.items);
    *source = (struct perf_source){0};
}
