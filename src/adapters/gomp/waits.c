/* The wrappers for calls that wait for a lock, for an ordered section or for tasks. */
#include "adapters/gomp/call.h"

#define DEFINE_WAIT(name, version, construct)                                                      \
    ENTRY(void, name, version, machine_word argument)                                              \
    {                                                                                              \
        struct gomp_call call = call_at(construct, CALLER);                                        \
        if (!call.region) {                                                                        \
            REAL(call.runtime, name)(argument);                                                    \
            return;                                                                                \
        }                                                                                          \
        TIMED(ADAPTER_GOMP, tare_begin(call.region));                                              \
        REAL(call.runtime, name)(argument);                                                        \
        TIMED(ADAPTER_GOMP, tare_end(call.region));                                                \
    }
WAIT_ENTRIES(DEFINE_WAIT)

/* A test that fails is not recorded, since programs spin on them. */
#define DEFINE_TEST(name, version)                                                                 \
    ENTRY(int, name, version, machine_word lock)                                                   \
    {                                                                                              \
        struct gomp_call call = call_at(LOCK, CALLER);                                             \
        if (!call.region)                                                                          \
            return REAL(call.runtime, name)(lock);                                                 \
        uint64_t since = tare_now();                                                               \
        int taken = REAL(call.runtime, name)(lock);                                                \
        if (taken) {                                                                               \
            tare_begin_at(call.region, known_late(since));                                         \
            tare_end(call.region);                                                                 \
        }                                                                                          \
        return taken;                                                                              \
    }
TEST_ENTRIES(DEFINE_TEST)
