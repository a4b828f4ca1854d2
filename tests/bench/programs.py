"""Runs what programs.sh has built. The argument is the number of rounds."""
import glob
import json
import re
import shutil
import statistics
import subprocess
import sys
import time

ROUNDS = int(sys.argv[1])
RECORD = "tare record -o trace"
MODES = {"bare again": "", "every event": RECORD, "--budget 5%": f"{RECORD} --budget 5%", "--summary": f"{RECORD} --summary"}
FLOOR = {"a tool that only stamps forks and joins": "env OMP_TOOL_LIBRARIES=./floor.so"}
missed = False


def output(command):
    return subprocess.run(command.split(), capture_output=True, text=True, check=True).stdout


def run(launcher, program):
    """Returns a time by the program's own timer, and that of the whole command."""
    shutil.rmtree("trace", ignore_errors=True)
    start = time.monotonic()
    text = output(f"{launcher} {program}")
    whole = time.monotonic() - start
    rate = re.search(r"Mop/s total\s*=\s*(\S+)", text)
    return 1 / float(rate[1]) if rate else float(re.search(r"\(\s*(\S+) overall\)", text)[1]), whole


def verdict(figure, target):
    global missed
    if target is None:
        return ""
    missed |= figure > target
    return f"  {'MISSED' if figure > target else 'met'}: at most {target}"


def compare(program, modes, targets, rounds=ROUNDS):
    launchers = {"bare": "", **modes}
    times = {name: [] for name in launchers}
    for turn in range(rounds):
        first = turn % len(launchers)
        for name in list(launchers)[first:] + list(launchers)[:first]:
            times[name].append(run(launchers[name], program))
    print(f"{program}: {statistics.median(whole for _, whole in times['bare']):.2f} s bare")
    for name in modes:
        own, whole = (statistics.quantiles([100 * (a[i] / b[i] - 1) for a, b in zip(times[name], times["bare"])]) for i in (0, 1))
        print(f"  {name:40} {own[1]:+5.1f} ({own[0]:+.1f} to {own[2]:+.1f}), whole command {whole[1]:+5.1f}"
              + verdict(own[1], targets.get(name)), flush=True)


def report(launcher, program, view=""):
    run(launcher, program)
    return json.loads(output(f"tare report --json {view} trace"))


def planted_imbalance(program):
    def worst(mode):
        return report(MODES[mode], program, "--openmp")["openmp"][0]

    pairs = [(worst("--budget 5%"), worst("every event")) for _ in range(ROUNDS // 2)]
    assert all(sampled["estimated"] for sampled, _ in pairs)
    low, middle, high = statistics.quantiles([100 * abs(a["imbalance_ns"] / b["imbalance_ns"] - 1) for a, b in pairs])
    print(f"{program}: the planted imbalance under a budget is {middle:.1f}% ({low:.1f} to {high:.1f}) from that of a full trace"
          + verdict(middle, 10))


def sizes(program):
    full = report(RECORD, program)["run"][0]
    print(f"{program}: {full['bytes'] / full['events']:.2f} bytes an event" + verdict(full["bytes"] / full["events"], 1.3))
    short, long = (report(MODES["--summary"], f"{program} -i {steps}")["run"][0]["bytes"] for steps in (20, 200))
    print(f"{program}: a summary of {short} bytes grows by {long - short} with ten times the steps" + verdict(long - short, 0))


print("Time added in percent by each program's own timer, as the median of paired runs (quartiles)")
for compiler in "g++", "clang++":
    lulesh = f"./lulesh.{compiler}"
    compare(f"{lulesh} -s 10", {**MODES, **(FLOOR if compiler == "clang++" else {})},
            {"every event": 12, "--budget 5%": 5, "--summary": 5})
    compare(f"{lulesh} -s 30 -i 20", MODES, {"every event": 1.5, "--budget 5%": 5, "--summary": 5})
    planted_imbalance(f"./planted.{compiler} -s 10")
    sizes(f"{lulesh} -s 10")
    for program in sorted(glob.glob(f"./??.?.{compiler}")):
        compare(program, MODES, {"every event": 1.5, "--budget 5%": 5, "--summary": 5}, ROUNDS // 3)
print("With GCC's -finstrument-functions; bare, it calls libc's empty hooks")
compare("./lulesh-functions -s 10", {"--budget 5%": MODES["--budget 5%"]}, {"--budget 5%": 30}, ROUNDS // 3)
sys.exit(missed)
