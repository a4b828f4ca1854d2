/* Check, with tests that register themselves. Each runs in its own process, inside a new empty
 * folder. CK_RUN_CASE=FILE.c runs one file's tests, and CK_INCLUDE_TAGS=threads the threaded ones.
 */
#pragma once

#include <check.h>
#include <stdint.h>

#define TEST(name) TAGGED_TEST(name, NULL)
#define THREADED_TEST(name) TAGGED_TEST(name, "threads")

#define TAGGED_TEST(name, tags)                                                                    \
    static const TTest *name;                                                                      \
    __attribute__((constructor)) static void register_##name(void)                                 \
    {                                                                                              \
        test_register(name, tags);                                                                 \
    }                                                                                              \
    START_TEST(name)

void test_register(const TTest *test, const char *tags);

/* From here on, tare_log's lines are kept for test_log and not printed. */
void test_capture_log(void);
const char *test_log(void);
int test_log_lines(void);

/* Writes a file, and makes the folders on its path. */
void test_write_file(const char *path, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* A number below `bound` from the sequence that `*seed` stands for. */
uint64_t test_random(uint64_t *seed, uint64_t bound);
