#include "counters/library.h"

#include "base/build.h"
#include "base/log.h"

const char *tare_counters_build(void)
{
    return tare_build;
}

void tare_counters_redirect_log(void (*print)(const char *line, size_t length))
{
    tare_log_redirect(print);
}
