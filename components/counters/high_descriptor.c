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

static _Atomic uint64_t taken[NUMBERS / 64];

static uint64_t bit_of(int number)
{
    return UINT64_C(1) << number % 64;
}

static bool claim(int number)
{
    return number >= NUMBERS ||
           !(atomic_fetch_or(&taken[number / 64], bit_of(number)) & bit_of(number));
}

void high_descriptor_release(int number)
{
    if (number >= 0 && number < NUMBERS)
        taken[number / 64] &= ~bit_of(number);
}

static int copy_from(int fd, int number)
{
    for (;; number++) {
        while (number < NUMBERS && taken[number / 64] & bit_of(number))
            number += number % 64 == 0 && taken[number / 64] == UINT64_MAX ? 64 : 1;
        number = fcntl(fd, F_DUPFD_CLOEXEC, number);
        if (number < 0 || claim(number))
            return number;
        close(number);
    }
}

int high_descriptor_take(int fd, int wanted)
{
    struct rlimit limit = {0};

    if (wanted < 0 && getrlimit(RLIMIT_NOFILE, &limit) == 0)
        wanted = (int)MIN(TARE_FIRST_DESCRIPTOR, limit.rlim_cur / 2);
    int number = copy_from(fd, MAX(wanted, LOWEST));
    if (number < 0 && fd >= LOWEST && claim(fd))
        return fd;
    if (number < 0)
        number = copy_from(fd, LOWEST);
    close(fd);
    return number < 0 ? -EMFILE : number;
}
