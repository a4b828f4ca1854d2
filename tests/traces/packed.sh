#!/bin/bash
# A finished trace is packed and gives the same events, and a window of it is read by itself.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need gcc clang strace jq python3
need_built json ompt zstd

for compiler in gcc clang; do
    build $compiler steps -fopenmp "$SOURCE/tests/openmp/steps.c"
    rm -rf trace loose
    # The copy is made before the recorder packs the original.
    tare record -o trace -- sh -c './steps && cp -r trace loose'
    [ $(($(cat trace/*.tare | wc -c) * 2)) -lt "$(cat loose/*.tare | wc -c)" ] || fail 'it is not packed'
    tare export --verbose trace >whole
    tare export --verbose loose | cmp - whole

    compared=0
    end=$(tare report --json trace | jq '.run[0].duration_ns')
    for tenth in 0 1 2 3 4 5 6 7 8 9; do
        window=(--verbose --from $((end * tenth / 10))ns --to $((end * tenth / 10 + end / 50))ns)
        tare export "${window[@]}" trace | jq -c '.traceEvents[] | select(.ph == "B" or .ph == "E")' | sort >part
        python3 - whole $((end * tenth / 10)) $((end * tenth / 10 + end / 50)) >wanted <<'END'
import json, sys
low, high, stacks, names = int(sys.argv[2]), int(sys.argv[3]), {}, []
for event in json.load(open(sys.argv[1]))["traceEvents"]:
    if event["ph"] == "B":
        stacks.setdefault(event["tid"], []).append(event)
    elif event["ph"] == "E":
        begin = stacks[event["tid"]].pop()
        if round(1000 * event["ts"]) >= low and round(1000 * begin["ts"]) <= high:
            names.append(f'{begin["tid"]} {max(round(1000 * begin["ts"]), low)} {begin["name"]}')
print(*sorted(names), sep="\n")
END
        jq -r 'select(.ph == "B") | "\(.tid) \(.ts * 1000 | round) \(.name)"' part | sort | diff <(grep . wanted || true) -
        compared=$((compared + $(wc -l <part)))
    done
    ((compared > 0)) || fail 'no window has an event'
done

TARE_TRACE=series LD_PRELOAD=$PREFIX/lib/libtare-gomp.so.1 OMP_TOOL_LIBRARIES=$PREFIX/lib/libtare-ompt.so.1 ./steps 2000000
end=$(tare report --json series | jq '.run[0].duration_ns')
strace -y -o calls -e trace=pread64 tare export --from $((end / 2))ns --to $((end / 2 + 1000))ns series >/dev/null
bytes=$(awk '/^pread64.*\.tare>/ { sum += $NF } END { print sum + 0 }' calls)
((bytes > 0 && 4 * bytes < $(cat series/*.tare | wc -c))) || fail "a short window reads $bytes bytes of the trace"

# As on NFS, when another node packs a file that is open. The first such call is part of opening it.
tare export loose >whole
for call in pread64 %fstat; do
    strace -o calls -P "$(realpath loose/*.tare)" -e inject=$call:error=ESTALE:when=2 tare export loose | cmp - whole
    grep -q ESTALE calls || fail "no $call has failed"
done
