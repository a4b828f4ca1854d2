#!/bin/bash
# From a clone, with clang, with only PAPI, hwloc and Check, and with no PAPI source.
# shellcheck source=tests/install/user.sh
. "${SOURCE:?run this through make}/tests/install/user.sh"
need git clang /usr/bin/papi_command_line
[ -e "$SOURCE/.git" ] || skip 'the source is not a clone'

git clone -q "file://$SOURCE" clone
# The system's PAPI once more, as a site has it: where the loader does not look.
mkdir site
cp -a "$(pkg-config --variable=libdir papi)"/lib{papi,sde}.so* site
printf '%s\n' 'Name: papi' 'Description: a copy' 'Version: 7' "Libs: -L$PWD/site -lpapi" >site/papi.pc
# shellcheck disable=SC2016
as_user 'cd clone
    autoreconf -i
    PKG_CONFIG_PATH=$HOME/site ./configure --prefix="$HOME/prefix" --enable-werror CC=clang CFLAGS=-O1 \
        --without-{mnl,yajl,zlib,zstd,dw,otf2,fortran,python,ompt,mpi}
    make -j"$(nproc)" install
    cd ..
    rm -rf clone'
expect_match log 'OpenMP tracing on libomp +left out; needs libomp-dev'
ldd prefix/bin/tare >out
expect_match out "libpapi\S* => $PWD/site/"

export PATH=$PWD/prefix/bin:$PATH PKG_CONFIG_PATH=$PWD/prefix/lib/pkgconfig
build "$CC" workload "$SOURCE/tests/traces/workload.c"
TARE_READ='batch' tare record -o trace -e 'net:lo:*' -- ./workload pairs 5
expect calls 5 "$(column pair calls trace)"
expect_status 1 tare report --json trace
expect_match err 'built without JSON'
expect_status 1 tare report --html page.html trace
expect_match err 'built without the HTML page'
LD_PRELOAD=$PWD/prefix/lib/libtare-sde.so /usr/bin/papi_command_line sde:::tare::timing:clock:wall_ns >out
expect_match out 'wall_ns : \s*[1-9]'

PREFIX=$PWD/prefix "$SOURCE/tests/install/site.sh"
