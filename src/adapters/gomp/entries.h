/* Lists the functions of libgomp that we wrap or call, which are its entries, and has the macros
 * that define a wrapper.
 *
 * Each wrapper has the symbol version that its function has in libgomp, and not as the default one.
 * So only a call that was linked against libgomp finds it: a weak reference, dlsym or a library of
 * stubs does not.
 *
 * Ownership: it allocates nothing.
 * Threads: it has no state. */
#pragma once

#include <stdint.h>

/* Any argument or result. All are integers or pointers, which we pass on as they came. */
typedef uintptr_t machine_word;

/* PARAMETERS_n declares n words, and AFTER_TWO_n passes on all but the first two, which a team's
 * wrapper replaces. Six travel in registers, so passing on more than there are does no harm. */
#define PARAMETERS_4 machine_word a, machine_word b, machine_word c, machine_word d
#define PARAMETERS_6 PARAMETERS_4, machine_word e, machine_word f
#define PARAMETERS_7 PARAMETERS_6, machine_word g
#define PARAMETERS_8 PARAMETERS_7, machine_word h
#define PARAMETERS_9 PARAMETERS_8, machine_word i
#define PARAMETERS_10 PARAMETERS_9, machine_word j
#define AFTER_TWO_4 c, d
#define AFTER_TWO_6 AFTER_TWO_4, e, f
#define AFTER_TWO_7 AFTER_TWO_6, g
#define AFTER_TWO_8 AFTER_TWO_7, h
#define AFTER_TWO_9 AFTER_TWO_8, i
#define AFTER_TWO_10 AFTER_TWO_9, j

/* X(name, version, words, construct). The construct is the work that each member starts with. */
#define TEAM_ENTRIES(X)                                                                            \
    X(GOMP_parallel, "GOMP_4.0", 4, PARALLEL)                                                      \
    X(GOMP_parallel_reductions, "GOMP_5.0", 6, PARALLEL)                                           \
    X(GOMP_parallel_sections, "GOMP_4.0", 6, SECTIONS)                                             \
    X(GOMP_parallel_loop_static, "GOMP_4.0", 8, LOOP)                                              \
    X(GOMP_parallel_loop_dynamic, "GOMP_4.0", 8, LOOP)                                             \
    X(GOMP_parallel_loop_guided, "GOMP_4.0", 8, LOOP)                                              \
    X(GOMP_parallel_loop_runtime, "GOMP_4.0", 7, LOOP)                                             \
    X(GOMP_parallel_loop_nonmonotonic_dynamic, "GOMP_4.5", 8, LOOP)                                \
    X(GOMP_parallel_loop_nonmonotonic_guided, "GOMP_4.5", 8, LOOP)                                 \
    X(GOMP_parallel_loop_nonmonotonic_runtime, "GOMP_5.0", 7, LOOP)                                \
    X(GOMP_parallel_loop_maybe_nonmonotonic_runtime, "GOMP_5.0", 7, LOOP)

#define WORK_ENTRIES(X)                                                                            \
    X(GOMP_sections_start, "GOMP_1.0", 6, SECTIONS)                                                \
    X(GOMP_sections2_start, "GOMP_5.0", 6, SECTIONS)                                               \
    X(GOMP_loop_static_start, "GOMP_1.0", 6, LOOP)                                                 \
    X(GOMP_loop_dynamic_start, "GOMP_1.0", 6, LOOP)                                                \
    X(GOMP_loop_guided_start, "GOMP_1.0", 6, LOOP)                                                 \
    X(GOMP_loop_runtime_start, "GOMP_1.0", 6, LOOP)                                                \
    X(GOMP_loop_ordered_static_start, "GOMP_1.0", 6, LOOP)                                         \
    X(GOMP_loop_ordered_dynamic_start, "GOMP_1.0", 6, LOOP)                                        \
    X(GOMP_loop_ordered_guided_start, "GOMP_1.0", 6, LOOP)                                         \
    X(GOMP_loop_ordered_runtime_start, "GOMP_1.0", 6, LOOP)                                        \
    X(GOMP_loop_nonmonotonic_dynamic_start, "GOMP_4.5", 6, LOOP)                                   \
    X(GOMP_loop_nonmonotonic_guided_start, "GOMP_4.5", 6, LOOP)                                    \
    X(GOMP_loop_nonmonotonic_runtime_start, "GOMP_5.0", 6, LOOP)                                   \
    X(GOMP_loop_maybe_nonmonotonic_runtime_start, "GOMP_5.0", 6, LOOP)                             \
    X(GOMP_loop_start, "GOMP_5.0", 9, LOOP)                                                        \
    X(GOMP_loop_ordered_start, "GOMP_5.0", 9, LOOP)                                                \
    X(GOMP_loop_ull_static_start, "GOMP_2.0", 7, LOOP)                                             \
    X(GOMP_loop_ull_dynamic_start, "GOMP_2.0", 7, LOOP)                                            \
    X(GOMP_loop_ull_guided_start, "GOMP_2.0", 7, LOOP)                                             \
    X(GOMP_loop_ull_runtime_start, "GOMP_2.0", 6, LOOP)                                            \
    X(GOMP_loop_ull_ordered_static_start, "GOMP_2.0", 7, LOOP)                                     \
    X(GOMP_loop_ull_ordered_dynamic_start, "GOMP_2.0", 7, LOOP)                                    \
    X(GOMP_loop_ull_ordered_guided_start, "GOMP_2.0", 7, LOOP)                                     \
    X(GOMP_loop_ull_ordered_runtime_start, "GOMP_2.0", 6, LOOP)                                    \
    X(GOMP_loop_ull_nonmonotonic_dynamic_start, "GOMP_4.5", 7, LOOP)                               \
    X(GOMP_loop_ull_nonmonotonic_guided_start, "GOMP_4.5", 7, LOOP)                                \
    X(GOMP_loop_ull_nonmonotonic_runtime_start, "GOMP_5.0", 6, LOOP)                               \
    X(GOMP_loop_ull_maybe_nonmonotonic_runtime_start, "GOMP_5.0", 6, LOOP)                         \
    X(GOMP_loop_ull_start, "GOMP_5.0", 10, LOOP)                                                   \
    X(GOMP_loop_ull_ordered_start, "GOMP_5.0", 10, LOOP)

/* The first argument of each is the number of nested loops. */
#define DOACROSS_ENTRIES(X)                                                                        \
    X(GOMP_loop_doacross_static_start, "GOMP_4.5", 6, LOOP)                                        \
    X(GOMP_loop_doacross_dynamic_start, "GOMP_4.5", 6, LOOP)                                       \
    X(GOMP_loop_doacross_guided_start, "GOMP_4.5", 6, LOOP)                                        \
    X(GOMP_loop_doacross_runtime_start, "GOMP_4.5", 6, LOOP)                                       \
    X(GOMP_loop_doacross_start, "GOMP_5.0", 8, LOOP)                                               \
    X(GOMP_loop_ull_doacross_static_start, "GOMP_4.5", 6, LOOP)                                    \
    X(GOMP_loop_ull_doacross_dynamic_start, "GOMP_4.5", 6, LOOP)                                   \
    X(GOMP_loop_ull_doacross_guided_start, "GOMP_4.5", 6, LOOP)                                    \
    X(GOMP_loop_ull_doacross_runtime_start, "GOMP_4.5", 6, LOOP)                                   \
    X(GOMP_loop_ull_doacross_start, "GOMP_5.0", 8, LOOP)

/* X(name, version, construct): the call is a wait, and has one argument at most. */
#define WAIT_ENTRIES(X)                                                                            \
    X(GOMP_atomic_start, "GOMP_1.0", ATOMIC)                                                       \
    X(GOMP_critical_start, "GOMP_1.0", CRITICAL)                                                   \
    X(GOMP_critical_name_start, "GOMP_1.0", CRITICAL)                                              \
    X(GOMP_ordered_start, "GOMP_1.0", ORDERED)                                                     \
    X(GOMP_taskwait, "GOMP_2.0", TASKWAIT)                                                         \
    X(GOMP_taskwait_depend, "GOMP_5.0", TASKWAIT)                                                  \
    X(GOMP_taskgroup_end, "GOMP_4.0", TASKGROUP)                                                   \
    X(omp_set_lock, "OMP_3.0", LOCK)                                                               \
    X(omp_set_lock_, "OMP_3.0", LOCK)                                                              \
    X(omp_set_nest_lock, "OMP_3.0", LOCK)                                                          \
    X(omp_set_nest_lock_, "OMP_3.0", LOCK)

/* X(name, version) */
#define TEST_ENTRIES(X)                                                                            \
    X(omp_test_lock, "OMP_3.0")                                                                    \
    X(omp_test_lock_, "OMP_3.0")                                                                   \
    X(omp_test_nest_lock, "OMP_3.0")                                                               \
    X(omp_test_nest_lock_, "OMP_3.0")

/* X(name, version, ends work) */
#define BARRIER_ENTRIES(X)                                                                         \
    X(GOMP_barrier, "GOMP_1.0", false)                                                             \
    X(GOMP_barrier_cancel, "GOMP_4.0", false)                                                      \
    X(GOMP_single_copy_end, "GOMP_1.0", false)                                                     \
    X(GOMP_loop_end, "GOMP_1.0", true)                                                             \
    X(GOMP_loop_end_cancel, "GOMP_4.0", true)                                                      \
    X(GOMP_sections_end, "GOMP_1.0", true)                                                         \
    X(GOMP_sections_end_cancel, "GOMP_4.0", true)

/* Each has code of its own, or is only called. */
#define OTHER_ENTRIES(X)                                                                           \
    X(GOMP_loop_end_nowait, )                                                                      \
    X(GOMP_sections_end_nowait, )                                                                  \
    X(GOMP_single_start, )                                                                         \
    X(GOMP_single_copy_start, )                                                                    \
    X(GOMP_workshare_task_reduction_unregister, )                                                  \
    X(GOMP_doacross_wait, )                                                                        \
    X(GOMP_doacross_ull_wait, )                                                                    \
    X(GOMP_task, )                                                                                 \
    X(GOMP_taskloop, )                                                                             \
    X(GOMP_taskloop_ull, )                                                                         \
    X(GOMP_teams_reg, )                                                                            \
    X(omp_fulfill_event, )                                                                         \
    X(omp_fulfill_event_, )                                                                        \
    X(omp_get_cancellation, )                                                                      \
    X(omp_get_level, )                                                                             \
    X(omp_get_num_threads, )                                                                       \
    X(omp_get_thread_num, )

#define ALL_ENTRIES(X)                                                                             \
    TEAM_ENTRIES(X)                                                                                \
    WORK_ENTRIES(X)                                                                                \
    DOACROSS_ENTRIES(X) WAIT_ENTRIES(X) TEST_ENTRIES(X) BARRIER_ENTRIES(X) OTHER_ENTRIES(X)

enum gomp_entry {
#define NUMBER(name, ...) ENTRY_##name,
    ALL_ENTRIES(NUMBER)
#undef NUMBER
    ENTRY___kmpc_doacross_wait, /* the only one that libgomp lacks */
    ENTRY_COUNT
};

/* Starts the definition of our function for `name`. */
#define ENTRY(type, name, version, ...)                                                            \
    __asm__(".symver entry_" #name "," #name "@" version);                                         \
    __attribute__((visibility("default"))) type entry_##name(__VA_ARGS__)

/* Inside such a definition: the runtime's own function. */
#define REAL(runtime, name) ((__typeof__(&entry_##name))runtime_entry(runtime, ENTRY_##name))

/* And an address inside the program's call. */
#define CALLER ((uintptr_t)__builtin_return_address(0) - 1)
