# shellcheck shell=bash
# Sourced by the scripts that test the counters which regions read.

# A trace's pages fault again once the kernel has written them to disk, which it never does here.
if [ -w /dev/shm ] && ! grep -q ' /dev/shm .*noexec' /proc/mounts; then
    export TMPDIR=/dev/shm
fi
# shellcheck source=tests/support/script.sh
. "$SOURCE/tests/support/script.sh"
need jq python3
need_built json
need_perf_events

# Bound at once, since the loader's work at a first call would fault too.
build "$CC" steps "$SOURCE/tests/counts/steps.c" -Wl,-z,now

# counts COUNTER FIELDS [TRACE]: NAME:FIELD:... of each region, in the order of their names.
counts() {
    tare report --counters --json "${3:-trace}" 2>report.err | jq -r --arg counter "$1" \
        "[.region_counters[] | select(.counter | endswith(\$counter)) | [.name, $2] | map(tostring) | join(\":\")] | sort | join(\" \")"
}

# use_count_file: steps' file is sysfs:::counter:count.
use_count_file() {
    mkdir -p sys
    echo 0 >sys/count
    export TARE_SYSFS_ROOT=$PWD/sys
}
