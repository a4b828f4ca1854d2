/* Which port is `local`, and where the sampler runs. A synthetic machine has one package for each
 * processor, so that two real ones are enough. */
#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#include "counters/tree.h"
#include "support/events.h"

static void put_adapter(int number, int node, const char *state, int bytes)
{
    put(path_of("class/infiniband/efa_%d/device/numa_node", number).text, "%d", node);
    put(path_of(PORT("efa_%d") "state", number).text, "%s", state);
    put(path_of(PORT("efa_%d") "hw_counters/tx_bytes", number).text, "%d", bytes);
}

static void bind_to(int cpu)
{
    cpu_set_t one;

    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    ck_assert_int_eq(sched_setaffinity(0, sizeof one, &one), 0);
}

/* Counted from 0; the last, if there are not so many. */
static int allowed_processor(int which)
{
    cpu_set_t allowed;
    int found = -1;

    sched_getaffinity(0, sizeof allowed, &allowed);
    for (int cpu = 0; cpu < CPU_SETSIZE && which >= 0; cpu++) {
        if (CPU_ISSET(cpu, &allowed)) {
            found = cpu;
            which--;
        }
    }
    return found;
}

TEST(local_is_the_nearest_active_port)
{
    int cpus[] = {allowed_processor(0), allowed_processor(1)};

    setenv("HWLOC_SYNTHETIC", path_of("package:%d numa:1 pu:1", cpus[1] + 2).text, 1);
    for (int own = 0; own < 2; own++) {
        bind_to(cpus[own]);
        put_adapter(0, cpus[1] + 1, "4: ACTIVE", 0);
        put_adapter(1, cpus[own], "1: DOWN", 0);
        put_adapter(2, cpus[0], "4: ACTIVE", 0);
        put_adapter(3, cpus[1], "4: ACTIVE", 0);
        struct events events = start_events("infiniband:::local:tx_bytes,all:tx_bytes");
        for (int i = 0; i < 4; i++)
            put(path_of(PORT("efa_%d") "hw_counters/tx_bytes", i).text, "%d", 1 << i);
        expect_read(events, cpus[own] == cpus[0] ? "4 15" : "8 15");
        end_events(events);
    }
}

TEST(local_needs_an_active_port)
{
    put_adapter(0, 0, "1: DOWN", 0);
    test_capture_log();
    ck_assert_int_eq(try_event("infiniband:::local:tx_bytes"), -ENETDOWN);
    expect_log(1, "bring a link up");
}

static bool a_thread_avoids(int cpu)
{
    LISTING threads = walk_folder(NULL, "/proc/self/task");
    cpu_set_t cpus;

    for (const char *thread; (thread = listing_next(&threads));)
        if (sched_getaffinity(strtol(thread, NULL, 10), sizeof cpus, &cpus) == 0 &&
            !CPU_ISSET(cpu, &cpus))
            return true;
    return false;
}

TEST(the_sampler_keeps_off_the_measured_processor_if_there_is_another)
{
    int own = allowed_processor(0);
    bool room = own != allowed_processor(1);

    bind_to(own);
    setenv("TARE_READ", "sampled", 1);
    put("a", "1");
    struct events events = start_events("sysfs:::counter:a");
    for (int tries = 0; room && tries < 10000 && !a_thread_avoids(own); tries++)
        usleep(1000);
    ck_assert(a_thread_avoids(own) == room);
    end_events(events);
}
