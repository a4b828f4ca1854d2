# shellcheck shell=bash
# Sourced by the scripts that need a kernel of their own, which runs under QEMU.
# shellcheck source=tests/support/script.sh
. "$SOURCE/tests/support/script.sh"

# in_guest FUNCTION: runs a function of the calling script under Debian's kernel, in this folder.
in_guest() {
    need qemu-system-x86_64 busybox cpio depmod apt-get
    export KROOT=$BUILD/guest
    if [ "$SOURCE/tests/guest/fakeib/fakeib.c" -nt "$KROOT/fakeib/fakeib.ko" ]; then
        rm -rf "$KROOT"
        "$SOURCE/tests/guest/prepare" "$KROOT" || skip "Debian's kernel cannot be fetched"
    fi
    {
        echo 'set -euo pipefail; fake=/sys/module/fakeib/parameters'
        declare -p KROOT PREFIX
        declare -f
        echo "$1"
    } >inside
    WORK=$PWD TIMEOUT=600 "$SOURCE/tests/guest/run" bash inside
}

# load_fake PARAMETER...
load_fake() {
    [ ! -d /sys/module/fakeib ] || rmmod fakeib
    insmod "$KROOT/fakeib/fakeib.ko" "$@"
}
