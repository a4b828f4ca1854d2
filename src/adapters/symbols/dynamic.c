/* Without libdw, only the names that the loader knows are to be had. */
#include <dlfcn.h>
#include <string.h>

#include "adapters/symbols/symbols.h"

struct place symbols_find(uintptr_t address, bool with_line)
{
    Dl_info info;

    (void)with_line;
    if (!dladdr((void *)address, &info))
        return (struct place){.module = "?", .offset = address};

    char *demangled = info.dli_sname ? symbols_demangle(info.dli_sname) : NULL;
    return (struct place){.function = demangled ? demangled : info.dli_sname,
                          .module = basename(info.dli_fname),
                          .offset = address - (uintptr_t)info.dli_fbase};
}

void symbols_prepare(const char *symbol)
{
    (void)symbol;
}
