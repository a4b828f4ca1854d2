"""Builds MPICH's tests and runs each bare and traced. suite.sh gives it their source and a folder."""
import collections
import json
import math
import os
import random
import re
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SOURCE, PROGRAMS = map(Path, sys.argv[1:3])
EVERYTHING = os.environ.get("SUITES") == "all"

# Runs of each group in a sample. One that takes longer bare is left to the whole suite, and on a slow
# machine so are those that have not started in time.
SAMPLE = {"pt2pt": 14, "coll": 18, "comm": 8, "threads": 10, "part": 4, "session": 2}
BARE_SECONDS, START_SECONDS = (180, math.inf) if EVERYTHING else (4, 70)

# In place of the suite's configure, which takes longer than a sample.
SETTINGS = """HAVE_GETRUSAGE HAVE_STDARG_H HAVE_STDINT_H HAVE_STDLIB_H HAVE_STRING_H HAVE_SYS_RESOURCE_H
    HAVE_SYS_TIME_H HAVE_UNISTD_H HAVE_PTHREAD_H HAVE_LONG_DOUBLE HAVE_LONG_LONG HAVE_MPI_WIN_CREATE
    HAVE_FLOAT__COMPLEX HAVE_DOUBLE__COMPLEX HAVE_LONG_DOUBLE__COMPLEX HAVE__BOOL""".split()
COMPILE = ["mpicc.mpich", "-O1", "-w", "-pthread", "-D_GNU_SOURCE", f"-I{PROGRAMS}",
           f"-I{SOURCE}/include", f"-I{SOURCE}/dtpools/include", f"-I{SOURCE}/dtpools/src"]

Run = collections.namedtuple("Run", "group program ranks arguments environment gigabytes")


def parse_run(group, folder, line):
    name, ranks, *words = line.split()
    values = lambda key: tuple(word[len(key):] for word in words if word.startswith(key))
    return Run(group, f"{folder}/{name}", int(ranks), values("arg="), values("env="),
               sum(map(float, values("mem="))))


def listed_runs():
    threads = sorted(f"threads/{path.parent.name}" for path in SOURCE.glob("threads/*/testlist*"))
    for folder in ["pt2pt", "coll", "comm", "part", "init", *threads]:
        path = SOURCE / folder / "testlist.in"
        for line in (path if path.exists() else path.with_suffix("")).read_text().splitlines():
            line = re.sub(r"@\w+@", "", line).strip()
            if line and line[0] != "#" and (folder != "init" or line.startswith("session")):
                yield parse_run("session" if "session" in line else folder.split("/")[0], folder, line)
    # These take their datatypes as arguments, and get one for each count.
    for line in (SOURCE / "maint/dtp-test-config.txt").read_text().splitlines():
        folder, _, name = line.partition(":")[0].partition("/")
        if folder in SAMPLE:
            _, _, counts, limits, ranks, size, *_ = line.split(":")
            for count in counts.split():
                sizes = ["count"] if folder == "coll" else ["sendcnt", "recvcnt"]
                arguments = ["type=MPI_INT", "seed=1", f"testsize={size}", *(f"{key}={count}" for key in sizes)]
                yield parse_run(folder, folder, f"{name} {ranks} {limits} arg=-" + " arg=-".join(arguments))


def choose(runs):
    if EVERYTHING:
        return runs
    generator = random.Random(int(os.environ.get("SUITES_SEED", 1)))
    light = [run for run in runs if not run.gigabytes]
    sample = [run for group, count in SAMPLE.items()
             for run in generator.sample([run for run in light if run.group == group], count)]
    return generator.sample(sample, len(sample))


def build_support():
    PROGRAMS.mkdir(exist_ok=True)
    if (PROGRAMS / "support.a").exists():
        return
    (SOURCE / "dtpools/dtpoolsconf.h").write_text("")
    (PROGRAMS / "mpitestconf.h").write_text("".join(f"#define {name} 1\n" for name in SETTINGS) +
                                            "#define THREAD_PACKAGE_NAME THREAD_PACKAGE_POSIX\n"
                                            "#define POINTERINT_t long\n")
    files = [*SOURCE.glob("dtpools/src/*.c"),
             *(SOURCE / f"util/{name}.c" for name in ["dtypes", "mtest", "mtest_common", "mtest_single", "mtest_thread"])]
    subprocess.run([*COMPILE, "-c", *files], cwd=PROGRAMS, check=True)
    subprocess.run(["ar", "rcs", "support.a", *(file.stem + ".o" for file in files if file.stem != "mtest_thread")],
                   cwd=PROGRAMS, check=True)


def build(program):
    """Returns its path, or None."""
    path, folder = PROGRAMS / program, (SOURCE / program).parent
    setting = lambda key: re.findall(rf"^{path.name}_{key} *= *(.*)", (folder / "Makefile.am").read_text(), re.M)
    sources = (setting("SOURCES") or [path.name + ".c"])[0].split()
    defines = re.findall(r"-D\S+", " ".join(setting("CPPFLAGS")))
    threads = [PROGRAMS / "mtest_thread.o"] if program.startswith("threads/") else []
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists():
        subprocess.run([*COMPILE, *defines, "-o", path, *sources, *threads, PROGRAMS / "support.a", "-lm"], cwd=folder)
    return path if path.exists() else None


def execute(command, run, folder, seconds):
    """Returns None if it passes, as the suite's own runner judges, or else why not."""
    environment = dict(os.environ, **dict(entry.split("=", 1) for entry in run.environment))
    with subprocess.Popen(command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, text=True, errors="replace") as process:
        try:
            output = process.communicate(timeout=seconds)[0]
        except subprocess.TimeoutExpired:
            process.send_signal(signal.SIGTERM)  # mpirun ends its ranks
            process.communicate()
            return "timeout"
    passes = process.returncode == 0 and "No Errors" in output and "tare:" not in output
    return None if passes else f"status {process.returncode}: {output[-500:]!r}"


def judge_trace(run, trace, counts):
    """Returns what is wrong. The report has a notice for each message or collective that lacks a part."""
    result = subprocess.run(["tare", "report", "--json", trace], capture_output=True, text=True)
    if result.returncode:
        return f"the report exited with {result.returncode}: {result.stderr}"
    report = json.loads(result.stdout)
    calls = [row for row in report["regions"] if row["name"].startswith("MPI_")]
    if len(report["ranks"]) < run.ranks or len(calls) < 2 or any(row["unfinished"] for row in calls):
        return f"{len(report['ranks'])} ranks, and these calls: {calls}"
    counts["messages"] += sum(row["messages"] for row in report["traffic"])
    if not result.stderr:
        counts["all matched"] += 1
    return result.stderr


def try_run(run, folder, counts):
    """Returns the outcome, which starts with FAIL if it is tare's fault."""
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    if run.gigabytes * 1e9 > memory / 2:
        return "needs more memory"
    program = build(run.program)
    if not program:
        return "does not build"
    counts["built"] += 1
    launch, command = ["mpirun.mpich", "-launcher", "fork", "-n", str(run.ranks)], [program, *run.arguments]
    fault = execute(launch + command, run, folder, BARE_SECONDS)
    if fault:
        return f"does not pass bare: {fault[:100]}"
    counts["pass bare"] += 1
    fault = execute([*launch, "tare", "record", "-o", "trace", "--", *command], run, folder, 300)
    if fault:
        return f"FAIL traced: {fault}"
    counts["pass traced"] += 1
    fault = judge_trace(run, f"{folder}/trace", counts)
    return f"FAIL in its trace: {fault}" if fault else "ok"


def main():
    runs = [run for run in choose(list(listed_runs())) if re.search(os.environ.get("SUITES_ONLY", ""), run.program)]
    counts = collections.Counter(failures=0)
    deadline = time.monotonic() + START_SECONDS
    build_support()
    for run in runs:
        start = time.monotonic()
        if start > deadline:
            break
        counts["runs"] += 1
        with tempfile.TemporaryDirectory(dir=".") as folder:
            outcome = try_run(run, folder, counts)
        if outcome.startswith("FAIL"):
            counts["failures"] += 1
        print(f"{time.monotonic() - start:5.1f} s", *run.environment, run.program, *run.arguments,
              f"on {run.ranks}: {outcome}", flush=True)
    print(", ".join(f"{count} {name}" for name, count in counts.items()))
    if counts["failures"] or 2 * counts["pass bare"] <= counts["runs"] or not counts["messages"]:
        sys.exit("FAIL: tare failed, or too few runs pass bare to show anything")


main()
