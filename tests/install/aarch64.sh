#!/bin/bash
# Cross-builds the core and its unit tests for AArch64, and runs them under qemu-user.
# shellcheck source=tests/install/user.sh
. "${SOURCE:?run this through make}/tests/install/user.sh"
# shellcheck source=utils/setup.sh
. "$SOURCE/utils/setup.sh"
need aarch64-linux-gnu-gcc qemu-aarch64 apt-get

root=$BUILD/aarch64
if [ ! -e "$root/unpacked" ]; then
    quietly "$root.log" private_apt "$root" 'deb [arch=arm64]' -o APT::Architecture=arm64 download \
        check libsubunit{0,-dev} libhwloc{15,-dev} libudev1 libcap2 libmnl{0,-dev} ||
        skip "Debian's arm64 packages cannot be fetched"
    for package in "$root"/*.deb; do dpkg -x "$package" "$root"; done
    touch "$root/unpacked"
fi

unset CC CXX FC
libraries=$root/usr/lib/aarch64-linux-gnu
quietly log "$SOURCE/configure" --host=aarch64-linux-gnu --enable-werror \
    --without-{yajl,zstd,dw,otf2,fortran,python,ompt,mpi,sde} CFLAGS=-O1 \
    CPPFLAGS="-I$root/usr/include -I$root/usr/include/aarch64-linux-gnu" \
    LDFLAGS="-L$libraries -Wl,-rpath,$libraries:$root/lib/aarch64-linux-gnu,--disable-new-dtags" \
    {HWLOC,CHECK,MNL,PAPI}_CFLAGS=' ' PAPI_LIBS=' ' HWLOC_LIBS=-lhwloc MNL_LIBS=-lmnl \
    CHECK_LIBS='-lcheck_pic -lsubunit -lm'
programs=(tests/unit/{base,counters,timing,reader,analysis}/run)
quietly log make -j"$(nproc)" libtare.la "${programs[@]}"
# With a relative path, the emulator loses /proc/self/exe when a test changes its folder.
for program in "${programs[@]/#/$PWD/}"; do
    CK_EXCLUDE_TAGS=native qemu-aarch64 -L /usr/aarch64-linux-gnu "$program" | sed 's/%: Checks:/% of/'
done
