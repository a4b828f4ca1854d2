#include "record/control.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/array.h"
#include "base/globs.h"
#include "record/settings.h"

static uint32_t kinds_named(const char *word, size_t length)
{
    static const struct {
        const char *name;
        uint32_t kinds;
    } groups[] = {
        {"user", 1 << KIND_USER},
        {"functions", 1 << KIND_FUNCTION},
        {"omp", 1 << KIND_OMP | 1 << KIND_OMP_WORK | 1 << KIND_OMP_SYNC | 1 << KIND_OMP_TASK},
        {"omp-parallel", 1 << KIND_OMP},
        {"omp-work", 1 << KIND_OMP_WORK},
        {"omp-sync", 1 << KIND_OMP_SYNC},
        {"omp-tasks", 1 << KIND_OMP_TASK},
        {"mpi", 1 << KIND_MPI},
        {"pthreads", 1 << KIND_PTHREAD},
    };

    for (size_t i = 0; i < COUNT_OF(groups); i++)
        if (strlen(groups[i].name) == length && strncasecmp(groups[i].name, word, length) == 0)
            return groups[i].kinds;
    return 0;
}

int tare_parse_kinds(const char *text, uint64_t *kinds)
{
    static const char separators[] = ",;: \t\r\n";
    uint32_t all = 0;

    for (text += strspn(text, separators); *text; text += strspn(text, separators)) {
        size_t length = strcspn(text, separators);
        uint32_t named = kinds_named(text, length);
        if (!named)
            return -EINVAL;
        all |= named;
        text += length;
    }
    if (!all)
        return -EINVAL;
    *kinds = all;
    return 0;
}

uint32_t control_apply_stored(const char *folder, uint32_t switches)
{
    char path[PATH_MAX + sizeof CONTROL_FILE];
    struct control_change change;

    snprintf(path, sizeof path, "%s/" CONTROL_FILE, folder);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return switches;
    while (read(fd, &change, sizeof change) == sizeof change)
        switches = (switches | change.off) & ~change.on;
    close(fd);
    return switches;
}

bool thinning_is_on(void)
{
    return !settings.summary &&
           (settings.skip || settings.every > 1 || settings.max_calls != UINT64_MAX);
}

bool thinning_covers(const char *name)
{
    return thinning_is_on() && tare_glob_matches(settings.thin_pattern, name);
}

bool thinning_keeps(uint64_t earlier)
{
    uint64_t every = settings.every ? settings.every : 1;

    if (earlier < settings.skip)
        return false;
    uint64_t since_skip = earlier - settings.skip;
    return since_skip % every == 0 && since_skip / every < settings.max_calls;
}
