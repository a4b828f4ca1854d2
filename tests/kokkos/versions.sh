#!/bin/bash
# Which builds of Kokkos are offered the tool, and that getenv always tells the truth.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need jq
need_built json
unset "${!KOKKOS_@}"

# record WANTED-OUTPUT COMMAND...
record() {
    expect_status 0 tare record -fo trace --no-sample -- "${@:2}"
    expect "the output of ${*:2}" "$1" "$(cat out)"
}
stand_in() { $CC -O2 -o kokkos "$SOURCE/tests/kokkos/stand_in.c" "$@"; }

stand_in -DVERSION=303
record '' ./kokkos
expect_match err 'not traced: before version 3.4, it adds fences'
stand_in -s
record '' ./kokkos
expect_match err "not traced: its symbols are missing.*; set KOKKOS_TOOLS_LIBS=$PREFIX/lib/libtare-kokkos.so.1$"
stand_in -s -rdynamic
record '' ./kokkos
expect 'stripped, with exported symbols' 1 "$(column kernel calls trace)"
stand_in -fsanitize=address
record '' ./kokkos
expect 'under AddressSanitizer' 1 "$(column kernel calls trace)"

for version in 306 406; do
    stand_in -DVERSION=$version
    record '' ./kokkos
    expect regions $'Kokkos::waits 1 0\ndeep 1024 0\nkernel (launch) 1 0\nkernel 1 0\nown fence 1 0' \
        "$(fields regions '.name, .calls, .unfinished' trace)"
    expect notices 'tare: regions of Kokkos that lie more than 1024 deep are not measured' "$(cat err)"
done

keeps_own_tool() {
    record "$@"
    expect_match err 'not traced: it takes one tool'
}
keeps_own_tool $'deprecated\nloads own' env KOKKOS_PROFILE_LIBRARY=own ./kokkos
keeps_own_tool 'loads own' env KOKKOS_TOOLS_LIBS=own ./kokkos
keeps_own_tool 'has only its own' ./kokkos callbacks
record '' env KOKKOS_TOOLS_LIBS= ./kokkos
expect 'after an empty name' 1 "$(column kernel calls trace)"

# The library's resolver runs before the preloaded getenv is relocated.
$CC -shared -fPIC -Wl,-z,now -o libearly.so -xc - <<'END'
#include <stdlib.h>
static int zero(void) { return 0; }
static void *choose(void) { return getenv("UNSET") ? NULL : zero; }
int chosen(void) __attribute__((ifunc("choose")));
int early(void) { return chosen(); }
END
$CC -o other -xc - -xnone ./libearly.so <<'END'
#include <stdlib.h>
int early(void);
int main(void) { return getenv("KOKKOS_PROFILE_LIBRARY") || getenv("KOKKOS_TOOLS_LIBS") || !getenv("PATH") || early(); }
END
record '' ./other
