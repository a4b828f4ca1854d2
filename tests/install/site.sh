#!/bin/bash
# Which libpapi a program gets, as tare-site(7) says. The system's PAPI stands for the site's.
# It holds for an installation with or without a PAPI of its own.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need ldd modulecmd cmake /usr/bin/papi_command_line
need_built sde
site=$(realpath "$(PKG_CONFIG_PATH='' pkg-config --variable=libdir papi)")
read -ra tare_flags < <(pkg-config --cflags --libs tare)
read -ra papi_flags < <(pkg-config --cflags --libs papi)

# Where the manual says that tare's PAPI replaces the site's, a program gets the one in this folder.
replacing=$site
if [ -e "$PREFIX/lib/libpapi.so" ]; then
    replacing=$(realpath "$PREFIX/lib")
    [ "$(readlink "$site/libpapi.so")" = "$(basename "$(realpath "$replacing/libpapi.so")")" ] ||
        skip "the system's PAPI has another version"
fi

with_module() {
    # shellcheck disable=SC2016
    env -i PATH=/usr/bin:/bin MODULEPATH="$PREFIX/share/modulefiles" \
        bash -ec 'eval "$(modulecmd bash load tare)"; exec "$@"' bash "$@"
}

# expect_papi WHAT FOLDER COMMAND...: the command ends in ldd and a program.
expect_papi() {
    local library
    library=$("${@:3}" | awk '$1 ~ /^libpapi\.so/ { print $3 }')
    expect "libpapi of $1" "$2" "$(dirname "$(realpath "$library")")"
}

echo '#include <papi.h>
int main(void) { return PAPI_is_initialized(); }' >papi.c
echo '#include <papi.h>
#include <tare.h>
int main(void) { TARE_SCOPE("main"); return PAPI_is_initialized(); }' >both.c

$CC -o old papi.c -lpapi
expect_papi 'a program that knows nothing of tare' "$site" ldd old
expect_papi 'it under tare record' "$site" tare record -o trace -- ldd old
expect_papi 'it with the module' "$replacing" with_module ldd old

$CC -o with-papi-pc papi.c "${papi_flags[@]}"
expect_papi papi.pc "$replacing" ldd with-papi-pc
expect_papi "papi.pc, with the site's module loaded last" "$site" \
    env LD_LIBRARY_PATH="$site:$PREFIX/lib" ldd with-papi-pc

$CC -o with-tare-pc both.c "$site/libpapi.so" "${tare_flags[@]}"
expect_papi "tare.pc and the site's full path" "$replacing" ldd with-tare-pc

printf '%s\n' 'cmake_minimum_required(VERSION 3.13)' 'project(both C)' 'find_package(tare REQUIRED)' \
    'add_executable(both both.c)' "target_link_libraries(both $site/libpapi.so tare::tare)" >CMakeLists.txt
with_module sh -c 'cmake -B with-cmake && cmake --build with-cmake' >cmake.log 2>&1 || fail "$(cat cmake.log)"
expect_papi "tare::tare and the site's full path" "$replacing" ldd with-cmake/both

site_first=(both.c -L"$site" "-Wl,-rpath,$site" -lpapi "${tare_flags[@]}")
$CC -o runpath "${site_first[@]}" -Wl,--enable-new-dtags
$CC -o rpath "${site_first[@]}" -Wl,--disable-new-dtags
expect_papi "the site's flags first" "$site" ldd runpath
expect_papi "the site's flags first, with the module" "$replacing" with_module ldd runpath
expect_papi 'the same with the older kind of rpath' "$site" with_module ldd rpath

mkdir other
echo 'int PAPI_is_initialized(void) { return 0; }' |
    $CC -shared -fPIC -xc - -o other/libpapi.so.6.0 -Wl,-soname,libpapi.so.6.0
$CC -o other-version both.c other/libpapi.so.6.0 "${tare_flags[@]}" "-Wl,-rpath,$PWD/other"
expect_papi 'another version' "$(realpath other)" with_module ldd other-version

# The site's PAPI reads tare's events through SDE.
with_module env LD_LIBRARY_PATH="$site:$PREFIX/lib" LD_PRELOAD=libtare-sde.so \
    /usr/bin/papi_command_line sde:::tare::timing:clock:wall_ns >out
expect_match out 'wall_ns : \s*[1-9]'
