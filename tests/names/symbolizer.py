"""Compares tare's names with those of llvm-symbolizer, and prints how many agree.

Usage: symbolizer.py regions BINARY TRACE   for a trace in which no names are stored
       symbolizer.py places BINARY NAMER    for addresses all over its code; see places.c
"""
import collections
import csv
import json
import os
import re
import subprocess
import sys


def output_of(*command, lines=()):
    return subprocess.run(command, input="".join(f"{line}\n" for line in lines), text=True,
                          capture_output=True, check=True).stdout.splitlines()


def frames_at(binary, addresses):
    """For each address, its frames from the innermost on."""
    lines = output_of("llvm-symbolizer", "--output-style=JSON", "--obj", binary, lines=addresses)
    return [json.loads(line)["Symbol"] for line in lines]


def is_own(frame):
    return not any(frame[key].startswith("/usr/") for key in ("FileName", "StartFileName"))


def own_frame(frames):
    return next(filter(is_own, frames), frames[-1])


def calls_by_name(trace):
    rows = csv.DictReader(output_of("tare", "report", "--flat", "--csv", trace))
    return {row["name"]: int(row["calls"]) for row in rows}


def calls_by_address(binary, trace):
    os.rename(binary, binary + ".away")
    try:
        return {name: calls for name, calls in calls_by_name(trace).items() if "+0x" in name}
    finally:
        os.rename(binary + ".away", binary)


def compare_regions(binary, trace):
    unnamed = calls_by_address(binary, trace)
    addresses = [name.rpartition("+")[2] for name in unnamed]
    wanted = collections.Counter()
    for (name, calls), frames in zip(unnamed.items(), frames_at(binary, addresses)):
        frame = own_frame(frames)
        function = re.sub(r" \(\._omp_fn.*|\._omp_fn.*| \(\.cold.*", "", frame["FunctionName"])
        # It does not know whose body one of clang's is.
        function = ".+" if ".omp_" in function else re.escape(function)
        place = re.escape(f"{os.path.basename(frame['FileName'])}:{frame['Line']}")
        wanted[f"{name.split()[0]} {function} {place}"] += calls
    named = calls_by_name(trace)
    found = {pattern: sum(calls for name, calls in named.items() if re.fullmatch(pattern, name))
             for pattern in wanted}
    return [(pattern, wanted[pattern], found[pattern]) for pattern in wanted]


def compare_places(binary, namer):
    fields = next(line.split() for line in output_of("objdump", "-h", binary) if " .text " in line)
    size, start = int(fields[2], 16), int(fields[3], 16)
    addresses = [hex(start + offset) for offset in range(0, size, size // 3000 + 1)]
    results = []
    for address, frames, text in zip(addresses, frames_at(binary, addresses),
                                     output_of(namer, binary, lines=addresses)):
        frame = own_frame(frames)
        if not frame["Line"] or not frame["StartLine"]:  # between functions
            continue
        _, inlined, file, line = text.split("\t")
        depth = sum(is_own(each) and ".omp_" not in each["FunctionName"] for each in frames[:-1])
        results.append((address, (os.path.basename(frame["FileName"]), str(frame["Line"]), depth),
                        (file, line, len(re.findall("^.| > ", inlined)))))
    return results


def main(mode, *arguments):
    results = {"regions": compare_regions, "places": compare_places}[mode](*arguments)
    wrong = [result for result in results if result[1] != result[2]]
    for what, wanted, got in wrong[:40]:
        print(f"{what}: wanted {wanted}, got {got}", file=sys.stderr)
    print(len(results) - len(wrong), "of", len(results), "agree")
    return bool(wrong) or not results


sys.exit(main(*sys.argv[1:]))
