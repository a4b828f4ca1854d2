"""truth.py programs|kernels: runs what truth.sh or compensation.sh has built through `tare calibrate`."""
import json
import math
import os
import re
import statistics
import subprocess
import sys

# A shared host changes its state every few minutes, so each program's time is spread over the whole run.
ROUNDS = 4

MPICH = "mpirun.mpich -bind-to core -n 2"

# Those with a star are kept out when the costs are fitted.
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
    "PRK stencil, Open MPI": "mpirun.openmpi -n 2 ./stencil 300000 24",
    "PRK global, Open MPI *": "mpirun.openmpi -n 2 ./global 1200000 32",
    "NAS BT, clang, functions": "./bt",
    "Splash FMM, GCC, functions": "./FMM <fmm.input",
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


def calibrate(command):
    seconds = float(os.environ.get("TIME_LIMIT", 60)) / ROUNDS
    line = f"tare calibrate --json --time-limit {seconds:g} -- {command}"
    return json.loads(subprocess.run(line, shell=True, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, check=True).stdout)


def interval_contains(pair, ns):
    return pair["low_ns"] <= ns <= pair["high_ns"]


def median_percent(pairs, key):
    return statistics.median(100 * (pair[key] / pair["bare_ns"] - 1) for pair in pairs)


def summarise(name, rounds):
    pairs = [pair for tables in rounds for pair in tables["pairs"]]
    medians = [tables["calibration"][0] for tables in rounds]
    errors = [median["error_percent"] for median in medians]
    error = median_percent(pairs, "compensated_ns")
    row = {
        "error": error,
        "width": statistics.median(100 * (pair["high_ns"] - pair["low_ns"]) / pair["compensated_ns"] for pair in pairs),
        "pairs": len(pairs),
        "held": sum(median["held"] for median in medians),
        "held_by_bare": sum(median["held_by_bare"] or 0 for median in medians),
        "held_without_noise": sum(interval_contains(pair, pair["compensated_ns"] / (1 + error / 100)) for pair in pairs),
        "quiet": [interval_contains(pair, pair["bare_ns"]) for tables in rounds for pair in quiet_pairs(tables["pairs"])],
        "is_flagged": any("probes" in caveat["caveat"] for tables in rounds for caveat in tables["caveats"]),
    }
    bare_ms = statistics.median(pair["bare_ns"] for pair in pairs) / 1e6
    spread = f"({min(errors):+.1f} to {max(errors):+.1f})"
    print(f"{name:27}{bare_ms:6.0f}{median_percent(pairs, 'traced_ns'):+8.0f}{error:+7.1f} {spread:17}"
          f"{row['width']:6.1f}{row['pairs']:6}{row['held']:5}{row['held_by_bare']:6}{row['held_without_noise']:7}"
          + ("  flagged" if row["is_flagged"] else ""), flush=True)
    return row


def calibrate_all(commands):
    names = [name for name in commands if re.search(os.environ.get("ONLY", ""), name)]
    rounds = [{name: calibrate(commands[name]) for name in names} for _ in range(ROUNDS)]
    print(f"{'':27}    ms  added%  error% (rounds)        width% pairs held, bare, steady")
    return [summarise(name, [results[name] for results in rounds]) for name in names]


def verdict(what, figure, is_met, target):
    print(f"  {what:58}{figure:7.1f}  {'met' if is_met else 'MISSED'}: {target}")
    return is_met


def percent_of_pairs(rows, key):
    return statistics.mean(100 * row[key] / row["pairs"] for row in rows)


def judge_programs(rows):
    errors = [abs(row["error"]) for row in rows]
    close = 100 * sum(error <= 3 for error in errors) / len(errors)
    width = statistics.median(row["width"] for row in rows)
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
    failed = sum(abs(row["error"]) > 5 and not (row["is_flagged"] and row["held_without_noise"] >= 0.9 * row["pairs"])
                 for row in rows)
    return verdict("neither within 5% nor flagged and held", failed, not failed, "none")


if sys.argv[1] == "kernels":
    sys.exit(not judge_dense(calibrate_all(KERNELS)))
programs = calibrate_all(PROGRAMS)
is_met = not programs or judge_programs(programs)
sys.exit(not (judge_dense(calibrate_all(DENSE_PROGRAMS)) and is_met))
