#include "counters/high_descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/source.h"

enum {
    LOWEST = STDERR_FILENO + 1,
    NUMBERS = 1 << 20 /* the kernel's usual limit */
};

/* A bit for each number that has been given out. */
static _Atomic uint64_t taken[NUMBERS / 64];

static uint64_t bit_of(int number)
{
    return UINT64_C(1) << number % 64;
}

/* False if the number is taken. */
static bool claim(int number)
{
    if (number >= NUMBERS)
        return true;
    uint64_t before = atomic_fetch_or(&taken[number / 64], bit_of(number));
    return !(before & bit_of(number));
}

void high_descriptor_release(int number)
{
    if (number >= 0 && number < NUMBERS)
        taken[number / 64] &= ~bit_of(number);
}

static int first_untaken_from(int number)
{
    while (number < NUMBERS && taken[number / 64] & bit_of(number)) {
        bool starts_full_word = number % 64 == 0 && taken[number / 64] == UINT64_MAX;
        number += starts_full_word ? 64 : 1;
    }
    return number;
}

/* Returns a copy of `fd` with this number or a higher one, or -1. The kernel may offer a number
 * that is taken, if the program has closed it. */
static int copy_from(int fd, int number)
{
    for (;; number++) {
        number = fcntl(fd, F_DUPFD_CLOEXEC, first_untaken_from(number));
        if (number < 0 || claim(number))
            return number;
        close(number);
    }
}

static int first_high_number(void)
{
    struct rlimit limit = {0};

    getrlimit(RLIMIT_NOFILE, &limit);
    return MAX((int)MIN(TARE_FIRST_DESCRIPTOR, limit.rlim_cur / 2), LOWEST);
}

int high_descriptor_take_only(int fd)
{
    int number = copy_from(fd, first_high_number());

    close(fd);
    return number < 0 ? -EMFILE : number;
}

int high_descriptor_take(int fd, int wanted)
{
    int number = copy_from(fd, wanted < 0 ? first_high_number() : MAX(wanted, LOWEST));

    if (number < 0 && fd >= LOWEST && claim(fd))
        return fd;
    if (number < 0)
        number = copy_from(fd, LOWEST);
    close(fd);
    return number < 0 ? -EMFILE : number;
}
