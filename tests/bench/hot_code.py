"""hot_code.py TRACE PERF.DATA: the five hottest functions by each, which must agree to 3 points.

perf lists each address of a stripped binary by itself, so readelf's frames group those.
"""
import bisect
import collections
import json
import os
import re
import subprocess
import sys


def output(*command, **options):
    return subprocess.run(command, text=True, capture_output=True, check=True, **options).stdout


def frame_starts(path):
    frames = output("readelf", "--debug-dump=frames,no-follow-links", path)
    return sorted(int(start, 16) for start in re.findall(r" FDE .* pc=([0-9a-f]+)\.\.", frames))


def by_perf(data):
    paths = {os.path.basename(path): path for path in re.findall(r"/\S+", output("perf", "buildid-list", "-i", data))}
    starts, samples = {}, collections.Counter()
    report = output("perf", "report", "-i", data, "--stdio", "--no-demangle", "-t", "\t", "-F", "sample,comm,dso,sym")
    for line in report.splitlines():
        if not line.strip() or line.startswith("#"):
            continue
        count, program, binary, symbol = (field.strip() for field in line.split("\t"))
        if program in ("tare", "observer"):  # the two processes of tare record
            continue
        if symbol.startswith("[k]"):
            name = "[kernel]"
        elif binary == "[vdso]":
            name = binary
        elif symbol.startswith("[.] 0x") and binary in paths:
            if binary not in starts:
                starts[binary] = frame_starts(paths[binary])
            name = f"{binary}+{starts[binary][bisect.bisect(starts[binary], int(symbol[4:], 16)) - 1]:#x}"
        else:
            name = symbol[4:]
        samples[name] += int(count)
    names = output("c++filt", input="\n".join(samples)).splitlines()
    return {name: 100 * count / samples.total() for name, count in zip(names, samples.values())}


def symbol_of(function):
    """tare says in whose body clang's outlined code lies."""
    outlined = re.search(r"\.omp_outlined[.\w]*", function)
    return outlined[0] if outlined else function


rows = json.loads(output("tare", "report", "--table", "functions", "--json", sys.argv[1]))["functions"]
ours, theirs = {symbol_of(row["function"]): row["percent"] for row in reversed(rows)}, by_perf(sys.argv[2])
hottest = {name for side in (ours, theirs) for name in sorted(side, key=side.get)[-5:]}
print("    tare   perf  percent of the samples")
for name in sorted(hottest, key=lambda name: -ours.get(name, 0)):
    print(f"  {ours.get(name, 0):6.1f} {theirs.get(name, 0):6.1f}  {name[:80]}")
worst = max(abs(ours.get(name, 0) - theirs.get(name, 0)) for name in hottest)
print(f"  the largest difference is {worst:.1f} points (target: at most 3){' MISSED' if worst > 3 else ''}")
sys.exit(worst > 3)
