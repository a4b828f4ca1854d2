#!/bin/bash
# With --no-mmap or its variable, no file of a recording is mapped, whoever writes it.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need strace
need_built components
build "$CC" workload "$SOURCE/tests/traces/workload.c"
mkdir sys
echo 0 >sys/count
export TARE_SYSFS_ROOT=$PWD/sys
command=(sh -c './workload pairs 1000; echo 7 1<>sys/count')

# mapped_files TRACE ARGUMENT...: records, and counts the trace's files that had a shared mapping.
mapped_files() {
    echo 0 >sys/count
    strace -fy -o calls -e trace=mmap tare record -o "$@" 2>err
    { grep MAP_SHARED calls || true; } | sed -n "s|.*/$1/\([^>]*\)>.*|\1|p" | sort -u | wc -l
}

# At least those of the program, of the counters, and of the recorder's samples of code.
mapped=$(mapped_files usual -e counter:count -- "${command[@]}")
[ "$mapped" -ge 3 ] || fail "only $mapped files are mapped without the option"

expect option 0 "$(mapped_files option --no-mmap -e counter:count -- "${command[@]}")"
expect variable 0 "$(TARE_NO_MMAP=yes mapped_files variable -e counter:count -- "${command[@]}")"
expect summary 0 "$(mapped_files summary --no-mmap --summary -e counter:count -- "${command[@]}")"
for trace in option variable summary; do
    expect "calls in $trace" 1000 "$(column pair calls $trace)"
    expect "the counter in $trace" 7 "$(column '.*count' total --counters $trace)"
done

expect 'with nothing to record' 0 "$(mapped_files empty --no-mmap -- true)"
expect_status 0 tare report empty

# The counters reach the file while the command runs, so a kill does not lose them all.
has_counted() {
    [ "$(column '.*count' total --counters killed)" = 7 ]
}
echo 0 >sys/count
tare record --no-mmap -o killed -e counter:count -- sh -c 'echo 7 1<>sys/count; exec sleep 60' &
eventually has_counted
kill -KILL $!
wait $! || true
has_counted || fail 'the kill has lost the counter'
