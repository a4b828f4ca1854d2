/* Signals, forks, threads and devices that come and go during reads and recording. */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <tare.h>
#include <unistd.h>

#include "analysis/profile.h"
#include "record/settings.h"
#include "support/events.h"
#include "timing/losses.h"

static atomic_bool stopping;
static atomic_long faults_seen, handled, rounds;

static void on_alarm(int number)
{
    TARE_SCOPE("handler");
    if (number == SIGALRM)
        handled++;
}

static void *work_briefly(void *seed)
{
    uint64_t calls = 1 + test_random(seed, 2000);

    for (uint64_t i = 0; i < calls; i++) {
        TARE_SCOPE("work");
    }
    rounds += (long)calls;
    return NULL;
}

static void *read_and_spawn(void *events)
{
    const struct events *own = events;
    const long long *values;
    pthread_t thread;
    uint64_t seed = 1;

    while (!stopping) {
        pthread_create(&thread, NULL, work_briefly, &seed);
        if (own->source->read(own->set, &values) != 0 || values[0] != 0)
            faults_seen++;
        pthread_join(thread, NULL);
    }
    return NULL;
}

TEST(signals_forks_and_threads_disturb_neither_reads_nor_the_trace)
{
    enum {
        FORKS = 50
    };
    struct profile profile = {0};
    struct trace *trace;
    pthread_t spawner;
    int status;

    put(NET("lo") "rx_bytes", "5");
    strcpy(settings.folder, "trace");
    struct events events = start_events("sysfs:::net:lo:rx_bytes");
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm, .sa_flags = SA_RESTART}, NULL);
    TARE_BEGIN("main");
    on_alarm(SIGALRM);
    pthread_create(&spawner, NULL, read_and_spawn, &events);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
    for (int i = 0; i < FORKS; i++) {
        if (fork() == 0) {
            TARE_BEGIN("child");
            TARE_END("child");
            _exit(0);
        }
        if (wait(&status) < 0 || status != 0)
            faults_seen++;
    }
    while (handled < 100)
        usleep(1000);
    stopping = true;
    pthread_join(spawner, NULL);
    signal(SIGALRM, SIG_IGN);
    TARE_END("main");
    end_events(events);

    ck_assert_int_eq(faults_seen, 0);
    ck_assert(trace_open("trace", &trace) == 0 && profile_read(&profile, trace) == 0);
    ck_assert_int_eq(trace->processes.count, FORKS + 1);
    uint64_t calls = 0;
    for (size_t i = 0; i < trace->names.count; i++)
        calls += profile.names[i].regions.calls;
    ck_assert_int_eq(calls + losses_of(LOST_TO_REENTRY) / 2, 1 + FORKS + rounds + handled);
    profile_free(&profile, trace);
    trace_close(trace);
}

/* A counter of its own set never goes down, whatever becomes of the device. */
static void *read_while_it_lasts(void *unused)
{
    const struct tare_source *source = &tare_infiniband_source;
    const long long *values;

    while (!stopping) {
        struct tare_set *set = source->create();
        int code = source->lookup("mlx5_0_1:tx_bytes");
        long long before = 0;
        bool running = code >= 0 && source->add(set, code) >= 0 && source->start(set) == 0;
        for (int i = 0; running && i < 50; i++) {
            source->read(set, &values);
            if (values[0] < before || values[0] > 4000000)
                faults_seen++;
            before = values[0];
        }
        if (running)
            rounds++;
        source->destroy(set);
    }
    return unused;
}

THREADED_TEST(a_device_comes_and_goes_while_sixteen_threads_read_it)
{
    static const char file[] = PORT("mlx5_0") "counters/port_xmit_data";
    pthread_t threads[16];
    uint64_t seed = 1;

    test_capture_log();
    put(file, "0");
    char *path = text_of("%s/%s", getenv("TARE_SYSFS_ROOT"), file);
    int descriptors = open_descriptors();
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_create(&threads[i], NULL, read_while_it_lasts, NULL);
    for (int i = 0; i < 100 || rounds < 100; i++) {
        /* Emptied first, since an open file outlives its name here and not in sysfs. */
        if (truncate(path, 0) != 0 || unlink(path) != 0)
            faults_seen++;
        usleep(test_random(&seed, 500));
        test_write_file(path, "%d\n", (int)test_random(&seed, 1000));
        usleep(test_random(&seed, 500));
    }
    stopping = true;
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
    ck_assert_int_eq(faults_seen, 0);
    ck_assert_int_eq(open_descriptors(), descriptors);
    free(path);
}
