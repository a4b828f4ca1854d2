#!/bin/bash
# An ordinary user installs from the release tarball, through DESTDIR, and runs the main job.
# shellcheck source=tests/install/user.sh
. "${SOURCE:?run this through make}/tests/install/user.sh"
need_namespaces

make -s -C "$BUILD" dist
tar -xf "$BUILD"/tare-[0-9]*.tar.gz
cp -RL "$PAPI_SOURCE" papi-source
# shellcheck disable=SC2016
as_user 'cd tare-*/
    ./configure --prefix="$HOME/any/prefix" --with-papi-source=../papi-source --enable-werror \
        CC=clang CFLAGS=-O0
    make -j"$(nproc)" install DESTDIR="$HOME/stage"
    cd ..
    mv "stage/$HOME/any" .
    rm -rf stage tare-*/ papi-source'

export PATH=$PWD/any/prefix/bin:$PATH PKG_CONFIG_PATH=$PWD/any/prefix/lib/pkgconfig
chown -R "$(id -u)" .
build_with_papi counters "$SOURCE/tests/examples/counters.c"
expect 'the main job' 'lo sent 1000000 bytes in 1000 packets' "$(in_new_network ./counters)"
papi_command_line timing:::clock:wall_ns >out
expect_match out 'wall_ns : \s*[1-9]'
ldd counters any/prefix/bin/* any/prefix/lib/libtare*.so >out || true
expect 'libraries that are missing, or from elsewhere' '' \
    "$(grep -E 'not found|lib(tare|papi|sde).*=>' out | grep -v "=> $PWD/any" || true)"

PREFIX=$PWD/any/prefix "$SOURCE/tests/install/examples.sh"
