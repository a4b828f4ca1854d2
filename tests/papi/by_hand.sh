#!/bin/bash
# The components, copied into a PAPI tree by hand as their READMEs say.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"

mkdir papi
if [ -d "$PAPI_SOURCE" ]; then
    cp -RT "$PAPI_SOURCE" papi
else
    tar -xf "$PAPI_SOURCE" -C papi --strip-components=1
fi
cd papi/src
rm -r components/infiniband
cp -RL "$SOURCE"/components/{common,infiniband,sysfs,timing} components
unset MAKEFLAGS MFLAGS MAKELEVEL
eval "./configure $PAPI_OPTIONS --with-tests=no --with-components='infiniband sysfs timing'" >log
make >log 2>&1 || fail "$(tail log)"

utils/papi_component_avail >out
expect_match out 'Disabled: libtare.so.1: .*LD_LIBRARY_PATH'
LD_LIBRARY_PATH=$PREFIX/lib utils/papi_command_line sysfs:::gauge:class/net/lo/mtu >out
expect_match out "mtu : \s*$(cat /sys/class/net/lo/mtu)"
