#!/bin/bash
# Debian's unmodified PAPI, with the preloaded provider.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need /usr/bin/papi_command_line ip
need_built components
need_namespaces
provider=$PREFIX/lib/libtare-sde.so
lo=sde:::tare::sysfs:net:lo

LD_PRELOAD=$provider /usr/bin/papi_command_line $lo:rx_bytes sde:::tare::timing:clock:wall_ns >out
expect_match out "^$lo:rx_bytes : \s*[0-9]"
expect_match out 'wall_ns : \s*[1-9]'
LD_PRELOAD=$provider /usr/bin/papi_native_avail >out
expect_match out "$lo:rx_bytes"
# This one has libsde linked in, so the hook is given a table other than the provider's own.
papi_native_avail -sde "$provider" >out
expect_match out "$lo:rx_bytes"
mtu=sde:::tare::sysfs:gauge:class/net/lo/mtu
TARE_SDE_EVENTS=$mtu LD_PRELOAD=$provider /usr/bin/papi_command_line $mtu >out
expect_match out "mtu : \s*$(cat /sys/class/net/lo/mtu)"

build_with_papi counters "$SOURCE/tests/examples/counters.c"
$CC -o measure "$SOURCE/tests/papi/measure.c" -lpapi
expect 'a known transfer' '1000000 1000' "$(in_new_network env LD_PRELOAD="$provider" \
    ./measure $lo:tx_bytes,$lo:tx_packets 'LD_PRELOAD= ./counters >/dev/null')"
LD_PRELOAD=$provider strace -o calls ./measure ''
expect 'files opened before their use' 0 "$(grep -c 'statistics/[a-z]' calls || true)"

cat >region.c <<'END'
#include <papi.h>
#include <stdio.h>
#include <tare.h>
int main(void) {
    int set = PAPI_NULL;
    long long calls = 0;
    if (PAPI_library_init(PAPI_VER_CURRENT) < 0 || PAPI_create_eventset(&set) ||
        PAPI_add_named_event(set, "sde:::tare::timing:region:step:calls") || PAPI_start(set)) return 1;
    for (int i = 0; i < 5; i++) { TARE_SCOPE("step"); }
    return PAPI_stop(set, &calls) || printf("%lld\n", calls) < 0;
}
END
$CC -o region region.c -idirafter "$PREFIX/include" -lpapi "$PREFIX/lib/libtare.so.1"
provider="$PREFIX/lib/libtare.so.1 $provider"
LD_PRELOAD=$provider ldd ./region >out
expect_match out 'libpapi.* => /(usr/)?lib/'
expect 'a region' 5 "$(LD_PRELOAD=$provider ./region)"

# Unmodified programs have regions through a preloaded library of their own.
cat >tick.c <<'END'
#include <dlfcn.h>
#include <tare.h>
int PAPI_stop(int set, long long *values) {
    for (int i = 0; i < 3; i++) { TARE_SCOPE("tick"); }
    return ((int (*)(int, long long *))dlsym(RTLD_NEXT, "PAPI_stop"))(set, values);
}
END
build "$CC" tick.so -shared -fPIC tick.c
LD_PRELOAD="$provider ./tick.so" /usr/bin/papi_command_line sde:::tare::timing:region:tick:calls >out
expect_match out 'tick:calls : \s*3'
