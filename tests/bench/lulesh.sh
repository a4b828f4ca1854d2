#!/bin/bash
# GCC's build of LULESH 2.0, bare and traced in turns. LULESH names the folder of its source.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need g++ python3
[ -n "${LULESH-}" ] || {
    echo "LULESH is not measured: set LULESH to the folder of LLNL's source"
    exit 0
}

g++ -O2 -g -fopenmp -DUSE_MPI=0 -o lulesh "$LULESH"/lulesh*.cc
OMP_NUM_THREADS=2 python3 - "${ROUNDS-81}" <<'END'
import re, shutil, statistics, subprocess, sys, time

TARGET = 6


def run(launcher, arguments):
    """Returns the time by LULESH's own timer, and that of the whole command."""
    start = time.monotonic()
    output = subprocess.run([*launcher, "./lulesh", *arguments], capture_output=True, text=True, check=True).stdout
    whole = time.monotonic() - start
    shutil.rmtree("trace", ignore_errors=True)
    return float(re.search(r"\(\s*(\S+) overall\)", output)[1]), whole


def added(traced, bare, column):
    return statistics.quantiles([100 * (a[column] / b[column] - 1) for a, b in zip(traced, bare)], n=4)


def shown(quartiles):
    return "{1:+.1f} ({0:+.1f} to {2:+.1f})".format(*quartiles)


print("LULESH on libgomp, two threads: time added in percent, as the median of paired runs (quartiles)")
for arguments in ["-s", "10"], ["-s", "30", "-i", "20"]:
    launchers = {"bare": [], "bare again": [], "tare record": ["tare", "record", "-o", "trace", "--"]}
    times = {name: [] for name in launchers}
    for turn in range(int(sys.argv[1])):
        for name in list(launchers)[turn % 3:] + list(launchers)[:turn % 3]:
            times[name].append(run(launchers[name], arguments))
    print(f"{' '.join(arguments)}: {statistics.median(own for own, _ in times['bare']):.3f} s bare")
    for name in "bare again", "tare record":
        own, whole = (shown(added(times[name], times["bare"], column)) for column in (0, 1))
        print(f"  {name:12} by its own timer {own}, the whole command {whole}", flush=True)
    if arguments[1] == "10":
        overhead = added(times["tare record"], times["bare"], 0)[1]
if overhead > TARGET:
    sys.exit(f"size 10 misses its target of {TARGET}%")
END
