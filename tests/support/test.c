#include "support/test.h"

#include <ftw.h>
#include <limits.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"

static Suite *suite;
static char folder[PATH_MAX];
static char log_text[1 << 16];
static atomic_size_t log_length;
static atomic_int log_lines;

static void enter_new_folder(void)
{
    const char *parent = getenv("TMPDIR");

    snprintf(folder, sizeof folder, "%s/tare-test-XXXXXX", parent ? parent : "/tmp");
    ck_assert_ptr_nonnull(mkdtemp(folder));
    ck_assert_int_eq(chmod(folder, 0755), 0);
    ck_assert_int_eq(chdir(folder), 0);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status;
    (void)type;
    (void)walk;
    return remove(path);
}

static void remove_folder(void)
{
    nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

void test_register(const TTest *test, const char *tags)
{
    TCase *group = tcase_create(basename(test->file));

    if (!suite)
        suite = suite_create("tare");
    tcase_add_unchecked_fixture(group, enter_new_folder, remove_folder);
    tcase_set_tags(group, tags);
    tcase_set_timeout(group, 120);
    tcase_add_test(group, test);
    suite_add_tcase(suite, group);
}

static void keep_line(const char *line, size_t length)
{
    size_t start = atomic_fetch_add(&log_length, length);

    if (start + length < sizeof log_text)
        memcpy(log_text + start, line, length);
    log_lines++;
}

void test_capture_log(void)
{
    memset(log_text, 0, sizeof log_text);
    log_length = 0;
    log_lines = 0;
    tare_log_redirect(keep_line);
}

const char *test_log(void)
{
    return log_text;
}

int test_log_lines(void)
{
    return log_lines;
}

void test_write_file(const char *path, const char *format, ...)
{
    char parent[PATH_MAX];
    va_list arguments;

    for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        snprintf(parent, sizeof parent, "%.*s", (int)(slash - path), path);
        mkdir(parent, 0755);
    }
    FILE *file = fopen(path, "we");
    ck_assert_msg(file, "cannot write %s", path);
    va_start(arguments, format);
    vfprintf(file, format, arguments);
    va_end(arguments);
    ck_assert_int_eq(fclose(file), 0);
}

uint64_t test_random(uint64_t *seed, uint64_t bound)
{
    uint64_t mixed = *seed += 0x9e3779b97f4a7c15;

    mixed = (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93;
    mixed = (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93;
    return (mixed ^ mixed >> 32) % bound;
}

int main(void)
{
    SRunner *runner = srunner_create(suite);

    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed != 0;
}
