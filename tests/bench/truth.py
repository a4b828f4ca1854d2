"""truth.py programs|kernels: runs what truth.sh or compensation.sh has built through `tare calibrate`."""
import json
import math
import os
import re
import statistics
import subprocess
import sys

MPICH = "mpirun.mpich -bind-to core -n 2"

# Those with a star have had no part in calibrating the costs.
PROGRAMS = {
    "LULESH, GCC": "./lulesh.g++ -s 8",
    "LULESH, clang": "./lulesh.clang++ -s 10 -i 150",
    "NAS SP, GCC": "./sp",
    "NAS LU, clang": "./lu",
    "NAS MG, clang *": "./mg",
    "BOTS health, GCC": "./health -f small.input",
    "PRK p2p, MPICH": f"{MPICH} ./p2p 1000 200 1000",
    "PRK transpose, MPICH": f"{MPICH} ./transpose 400000 8",
    "NetPIPE, Open MPI": "mpirun.openmpi -n 2 ./netpipe -n 10000 -u 64 -p 0",
    "PRK stencil, Open MPI *": "mpirun.openmpi -n 2 ./stencil 150000 24",
    "NAS BT, clang, functions": "./bt",
    "Splash FMM, GCC, functions": "./FMM <input.2.16384",
    "bzip2, clang, functions": "./bzip2 -c short-text",
    "gzip, GCC, functions": "./gzip -c long-text",
    "xz, clang, functions *": "./xz -c -T1 short-text",
}

# Here the probes take longer than the program.
DENSE_PROGRAMS = {
    "Lua, clang, functions": "./lua sort.lua",
    "LULESH, GCC, functions": "./lulesh-functions -s 10 -i 30",
}

KERNELS = {
    **{name: f"./pick kernels {name}" for name in ("chain", "independent", "stream", "chase", "branches")},
    "chain, OpenMP": "./pick dense openmp",
    "chain, MPI": f"{MPICH} ./pick dense mpi",
}


def quiet_pairs(pairs):
    """Those whose runs took as long as those of the next pair, within 2%. No estimate has a say in that."""
    return [pair for pair, after in zip(pairs, pairs[1:])
            if all(abs(pair[key] / after[key] - 1) <= 0.02 for key in ("bare_ns", "traced_ns"))]


def calibrate(name, command):
    line = f"tare calibrate --json --time-limit {os.environ.get('TIME_LIMIT', 60)} -- {command}"
    tables = json.loads(subprocess.run(line, shell=True, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, check=True).stdout)
    row = tables["calibration"][0]
    row["is_flagged"] = any("probes" in caveat["caveat"] for caveat in tables["caveats"])
    row["quiet"] = [pair["low_ns"] <= pair["bare_ns"] <= pair["high_ns"] for pair in quiet_pairs(tables["pairs"])]
    interval = "" if row["error_low"] is None else f"({row['error_low']:+.1f} to {row['error_high']:+.1f})"
    print(f"{name:27}{row['bare_ns'] / 1e6:6.0f}{row['overhead_percent']:+8.0f}{row['error_percent']:+7.1f} {interval:17}"
          f"{row['width_percent']:6.1f}{row['pairs']:6}{row['held']:5}{row['held_by_bare']:6}{row['held_without_noise']:7}"
          + ("  flagged" if row["is_flagged"] else ""), flush=True)
    return row


def calibrate_all(commands):
    print(f"{'':27}    ms  added%  error% (95%)           width% pairs held, bare, steady")
    return [calibrate(name, command) for name, command in commands.items() if re.search(os.environ.get("ONLY", ""), name)]


def verdict(what, figure, is_met, target):
    print(f"  {what:58}{figure:7.1f}  {'met' if is_met else 'MISSED'}: {target}")
    return is_met


def percent_of_pairs(rows, key):
    return statistics.mean(100 * row[key] / row["pairs"] for row in rows)


def judge_programs(rows):
    errors = [abs(row["error_percent"]) for row in rows]
    close = 100 * sum(error <= 3 for error in errors) / len(errors)
    width = statistics.median(row["width_percent"] for row in rows)
    held, steady = percent_of_pairs(rows, "held"), percent_of_pairs(rows, "held_without_noise")
    quiet = [100 * is_held for row in rows for is_held in row["quiet"]]
    held_if_quiet = statistics.mean(quiet) if quiet else math.nan
    return all([
        verdict("percent of the programs within 3%", close, close >= 80, "at least 80"),
        verdict("the largest error", max(errors), max(errors) <= 8, "at most 8"),
        verdict("the median width", width, width <= 10, "at most 10"),
        verdict("percent of the intervals that hold the median error", steady, steady >= 90, "at least 90"),
        verdict(f"percent that hold the bare run, of {len(quiet)} quiet pairs", held_if_quiet, held_if_quiet >= 90, "at least 90"),
        verdict("percent that hold the bare run of their pair", held, held >= 90,
                f"at least 90; noise allows {percent_of_pairs(rows, 'held_by_bare'):.0f}")])


def judge_dense(rows):
    failed = sum(abs(row["error_percent"]) > 5 and not (row["is_flagged"] and row["held_without_noise"] >= 0.9 * row["pairs"])
                 for row in rows)
    return verdict("neither within 5% nor flagged and held", failed, not failed, "none")


if sys.argv[1] == "kernels":
    sys.exit(not judge_dense(calibrate_all(KERNELS)))
programs = calibrate_all(PROGRAMS)
is_met = not programs or judge_programs(programs)
sys.exit(not (judge_dense(calibrate_all(DENSE_PROGRAMS)) and is_met))
