#!/bin/bash
# make distcheck. The tests have run in the main build, so a few stand for them here.
# shellcheck source=tests/install/user.sh
. "${SOURCE:?run this through make}/tests/install/user.sh"

make -s -C "$BUILD" -j"$(nproc)" distcheck DISTCHECK_CONFIGURE_FLAGS=CFLAGS=-O0 distdir=tare-checked \
    check_PROGRAMS=tests/unit/base/run INSTALLED_TESTS=tests/install/interface.sh >log 2>&1 ||
    fail "$(tail -n 40 log)"
expect_match log 'ready for distribution'
