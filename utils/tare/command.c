#include "command.h"

#include <sys/resource.h>

#include "base/number.h"

void need_json(void)
{
#ifndef HAVE_YAJL
    tare_log("this tare was built without JSON; install libyajl-dev, and build it again");
    exit(1);
#endif
}

uint64_t duration_argument(const char *text, uint64_t default_ns)
{
    uint64_t ns;

    if (tare_parse_duration(text, default_ns, &ns) != 0 || ns > INT64_MAX / 2)
        misused("'%s' is not a time such as 250us, 10ms or 1.5s", text);
    return ns;
}

uint64_t interval_argument(const char *text)
{
    uint64_t ns = duration_argument(text, MS);

    if (ns < MS / 10)
        misused("the interval '%s' is shorter than 100us", text);
    return ns;
}

uint64_t count_argument(const char *text)
{
    uint64_t count;

    if (tare_parse_count(text, &count) != 0)
        misused("'%s' is not a whole number", text);
    return count;
}

uint64_t size_argument(const char *text)
{
    uint64_t bytes;

    if (tare_parse_size(text, &bytes) != 0)
        misused("'%s' is not a size such as 4096, 64k or 1.5G", text);
    return bytes;
}

const char *trace_argument(int argc, char **argv)
{
    if (optind + 1 != argc || !*argv[optind])
        misused("name one trace: the folder that `tare record` wrote");
    return argv[optind];
}

void allow_many_descriptors(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}
