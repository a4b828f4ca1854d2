#!/bin/bash
# What each library exports and imports, and what a program has to load.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need nm readelf
need_built components
pinned=$SOURCE/tests/install/interface
parts=("$PREFIX"/lib/libtare-*.so "$PREFIX"/lib/tare/*.so "$PREFIX/bin/tare")

# symbols TYPES FILE...: the private ones whose type in nm matches.
symbols() {
    nm -D "${@:2}" | sed 's/@@/@/' |
        awk -v types="$1" '/@TARE_(PRIVATE|COUNTERS)$/ && $(NF - 1) ~ types { print $NF }' | sort -u
}

symbols '[TDRB]' "$PREFIX"/lib/libtare{,-counters}.so >exported
# Each one ties a part to libtare's insides. Think of a static copy before raising a number.
expect 'private symbols of libtare' 63 "$(grep -c PRIVATE exported)"
expect 'symbols of libtare-counters' 7 "$(grep -c COUNTERS exported)"
sort -u "$pinned"/{permanent,imports-of-1.0} >promised
expect 'promised, and not exported' '' "$(comm -13 exported promised)"
{
    cat promised
    symbols '[Uwv]' "${parts[@]}"
    # Through dlsym.
    printf '%s@TARE_PRIVATE\n' tare_log_redirect tare_trace_header
    echo tare_counter_reader@TARE_COUNTERS
} | sort -u >used
expect 'exported, and not used' '' "$(comm -23 exported used)"
# The linker lets a weak reference go without a definition, and then gives it no version.
expect 'used, and not exported' '' "$(nm -D -u "${parts[@]}" | grep ' tare_[^@]*$' | grep -v tare_hwloc || true)"
expect 'imports over which the loader could stop a program' '' \
    "$(symbols U "${parts[@]}" | comm -23 - "$pinned/permanent")"
expect "the command's exports" '' "$(nm -D --defined-only "$PREFIX/bin/tare" | grep ' tare_' || true)"

expect 'what libtare needs' libc.so.6 \
    "$(readelf -d "$PREFIX/lib/libtare.so" | sed -n '/ld-linux/d; s/.*NEEDED.*\[\(.*\)\]/\1/p')"

cat >maps.c <<'END'
#include <stdio.h>
#include <tare.h>
int main(void) {
    TARE_SCOPE("main");
    FILE *maps = fopen("/proc/self/maps", "r");
    for (int c; (c = getc(maps)) != EOF;) putchar(c);
}
END
build "$CC" maps maps.c
loaded() { "$@" | sed -n '/ld-linux/d; s|.*/\(lib[^/]*\)\.so.*|\1|p' | sort -u | xargs; }
expect 'a timed program' 'libc libtare' "$(loaded ./maps)"
expect 'a traced program' \
    'libc libtare libtare-functions libtare-gomp libtare-kokkos-offer libtare-papi libtare-pthread' \
    "$(loaded tare record -o trace --no-mpi -e 'net:lo:rx_bytes' -- ./maps)"
expect 'its region' 1 "$(column main calls trace)"

# The components and the SDE provider share one native event table, and so one descriptor.
build_with_papi both -xc - -xnone -Wl,--no-as-needed -ltare-sde <<'END'
#include <papi.h>
#include <stdlib.h>
int main(void) {
    const char *names[] = {"sysfs:::net:lo:rx_bytes", "sde:::tare::sysfs:net:lo:rx_bytes"};
    long long value;
    PAPI_library_init(PAPI_VER_CURRENT);
    for (int i = 0, set = PAPI_NULL; i < 2; i++, set = PAPI_NULL)
        if (PAPI_create_eventset(&set) || PAPI_add_named_event(set, names[i]) || PAPI_start(set) ||
            PAPI_read(set, &value) || value < 0) return 1;
    return system("ls -l /proc/$PPID/fd");
}
END
expect descriptors 1 "$(./both | grep -c statistics/rx_bytes)"

# The components of release 1.0 begin with `probe`, and its SDE provider with `next`.
build "$CC" released -I"$SOURCE/src" -xc - <<'END'
#include <dlfcn.h>
#include <stdio.h>
#include "base/source.h"
int main(int argc, char **argv) {
    const struct tare_source *source = dlsym(dlopen("libtare.so.1", RTLD_NOW), "tare_sysfs_source");
    const long long *values;
    char reason[256];
    if (argc < 2 || (*argv[1] == 'p' ? source->probe(reason, sizeof reason) : source->next(-1)) < 0) return 1;
    struct tare_set *set = source->create();
    return source->add(set, source->lookup("gauge:class/net/lo/mtu")) || source->start(set) ||
           source->read(set, &values) || printf("%lld\n", values[0]) < 0;
}
END
for first in probe next; do
    expect "a counter through libtare, after $first" "$(cat /sys/class/net/lo/mtu)" "$(./released $first)"
done
