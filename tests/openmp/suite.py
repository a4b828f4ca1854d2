"""Builds libgomp's tests and runs each bare and traced. suite.sh gives it their source and a folder."""
import collections
import json
import os
import random
import re
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

SOURCE, PROGRAMS = map(Path, sys.argv[1:3])
EVERYTHING = os.environ.get("SUITES") == "all"

# Programs of each compiler in a sample. One that takes longer bare is left to the whole suite.
SAMPLE = {"gcc": 45, "g++": 25, "gfortran": 10, "clang": 15, "clang++": 10}
BARE_SECONDS = 20 if EVERYTHING else 1

FILES = {"gcc": ["libgomp.c/**/*.c", "libgomp.c-c++-common/*.c"],
         "g++": ["libgomp.c++/**/*.C", "libgomp.c-c++-common/*.c"],
         "gfortran": ["libgomp.fortran/**/*.[fF]90"]}
FILES.update({"clang": FILES["gcc"], "clang++": FILES["g++"]})

# The loader tells which of these the bare program has called, and then the trace must have that name.
EXPECTED = {r"GOMP_parallel(_loop_.*|_sections|_reductions)?(?<!_start)|__kmpc_fork_call": "omp:parallel",
            r"GOMP_teams_reg|__kmpc_fork_teams": "omp:teams",
            r"GOMP_loop_.*start|__kmpc_dispatch_init.*": "omp:loop",
            r"GOMP_sections2?_start": "omp:sections",
            r"GOMP_single_.*|__kmpc_single": "omp:single",
            r"GOMP_critical_.*start|__kmpc_critical": "omp:critical",
            r"GOMP_atomic_start": "omp:atomic",
            r"GOMP_ordered_start|GOMP_doacross.*wait|__kmpc_doacross_wait": "omp:ordered",
            r"omp_set(_nest)?_lock_?": "omp:lock",
            r"GOMP_task|__kmpc_omp_task": "omp:task",
            r"GOMP_taskloop.*|__kmpc_taskloop": "omp:taskloop",
            r"GOMP_taskwait.*|__kmpc_omp_taskwait": "omp:taskwait",
            r"GOMP_taskgroup_end": "omp:taskgroup"}

# These call exit inside a parallel region, which then is rightly unfinished.
EXIT_INSIDE = {"pr66133.c", "sections-2.c"}

# libomp does not report a taskloop that has no iteration.
EMPTY_TASKLOOP = {"task-reduction-4.c"}

Run = collections.namedtuple("Run", "compiler path")
Result = collections.namedtuple("Result", "status output errors")


def directives(run, name):
    """The texts of each such comment for GCC's test driver, unless it is for some targets only."""
    text = run.path.read_text(errors="replace")
    return [re.findall(r'"([^"]*)"|(\S+)', words) for words in re.findall(rf"{{ {name} ([^{{}}]*)}}", text)]


def words(run, name):
    return [word for found in directives(run, name) for pair in found for word in "".join(pair).split()]


def choose():
    generator = random.Random(int(os.environ.get("SUITES_SEED", 1)))
    for compiler, patterns in FILES.items():
        runs = [Run(compiler, path) for pattern in patterns for path in sorted(SOURCE.glob(pattern))]
        runs = [run for run in runs if re.search(os.environ.get("SUITES_ONLY", ""), f"{compiler} {run.path}")]
        yield from runs if EVERYTHING else generator.sample(runs, min(SAMPLE[compiler], len(runs)))


def build(run, folder):
    """Returns the program's path, or None."""
    program = PROGRAMS / run.compiler / run.path.relative_to(SOURCE).with_suffix(".program")
    program.parent.mkdir(parents=True, exist_ok=True)
    options = words(run, "dg-options") + words(run, "dg-additional-options")
    others = [run.path.parent / name for name in words(run, "dg-additional-sources")]
    language = ["-x", "c++"] if run.compiler.endswith("++") else []
    if not program.exists():
        execute([run.compiler, "-O1", "-g", "-w", *options, "-fopenmp", *language, run.path, *others,
                 "-o", program, "-lm", "-latomic", "-Wl,-z,lazy"], {}, folder, 10 * BARE_SECONDS)
    return program if program.exists() else None


def execute(command, variables, folder, seconds):
    with subprocess.Popen(command, cwd=folder, env=dict(os.environ, **variables), stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, errors="replace",
                          start_new_session=True) as process:
        try:
            output, errors = process.communicate(timeout=seconds)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            return Result("timeout", *process.communicate())
    return Result(process.returncode, output, errors)


def judge_trace(run, trace, expected):
    report = execute(["tare", "report", "--json", "--strict", trace], {}, ".", 300)
    if run.path.name in EXIT_INSIDE:
        return None if "omp:parallel" in report.output else f"it lacks omp:parallel: {report.errors}"
    if report.status or report.errors:
        return f"the report exited with {report.status}: {report.errors}"
    tables = json.loads(report.output)
    rows = tables["regions"] + tables.get("spans", [])
    lacking = expected - {row["name"].split()[0] for row in rows}
    unfinished = [row["name"] for row in rows if row.get("unfinished")]
    if lacking or unfinished:
        return f"it lacks {lacking}, and these are unfinished: {unfinished}"
    if "omp:parallel" not in expected:
        return None
    teams = execute(["tare", "report", "--openmp", trace], {}, ".", 300)
    return None if "omp:parallel" in teams.output and not teams.errors else f"--openmp says {teams}"


def try_run(run, folder):
    """Returns the outcome, which starts with FAIL if it is tare's fault."""
    program = build(run, folder)
    if not program:
        return "does not build"
    variables = {"".join(name): "".join(value) for name, value in directives(run, "dg-set-target-env-var")}
    variables.setdefault("OMP_NUM_THREADS", "3")
    variables["OMP_WAIT_POLICY"] = "passive"  # there may be fewer cores than threads
    bare = execute([program], variables, folder, BARE_SECONDS)
    if bare.status:
        return "does not pass bare"
    watched = execute([program], dict(variables, LD_DEBUG="bindings", LD_DEBUG_OUTPUT="calls"), folder, BARE_SECONDS)
    called = {symbol for log in Path(folder).glob("calls.*")
              for symbol in re.findall(r"binding file \S+\.program .* symbol `(\w+)'", log.read_text())}
    expected = {name for symbol, name in EXPECTED.items() if any(re.fullmatch(symbol, call) for call in called)}
    if "OMP_CANCELLATION" in variables:
        expected.discard("omp:task")  # none may come to run
    if run.path.name in EMPTY_TASKLOOP and "__kmpc_taskloop" in called:
        expected.discard("omp:taskloop")

    traced = execute(["tare", "record", "-o", "trace", "--", program], variables, folder, 20 * BARE_SECONDS)
    errors = re.sub(r"tare: (nothing|only hot code) was recorded.*\n", "", traced.errors)
    # With OMP_DISPLAY_ENV, libomp prints this variable of ours.
    traced = traced._replace(errors=re.sub(r"(OMP_TOOL_LIBRARIES)='.*'", r"\1: value is not defined", errors))
    if traced != bare:
        # Some tests race, or print process ids and addresses.
        others = [watched] + [execute([program], variables, folder, BARE_SECONDS) for _ in range(20)]
        if any(other.status for other in others):
            return "does not always pass bare"
        reordered = sorted(traced.output.splitlines()) == sorted(bare.output.splitlines())
        varies = any(other != bare for other in others) or (reordered and traced.errors == bare.errors)
        if traced.status or "tare:" in traced.errors or not varies:
            return f"FAIL traced: {str(traced)[:500]}"
    fault = judge_trace(run, f"{folder}/trace", expected)
    if fault:
        return f"FAIL in its trace: {fault}"
    return "agrees" if expected else "agrees, with no construct"


def main():
    counts = collections.Counter()
    for run in choose():
        with tempfile.TemporaryDirectory(dir=os.getcwd()) as folder:
            outcome = try_run(run, folder)
        counts[run.compiler, outcome.split(":")[0]] += 1
        print(run.compiler, run.path.relative_to(SOURCE), outcome, flush=True)
    for (compiler, outcome), count in sorted(counts.items()):
        print(f"{compiler}: {count} {outcome}")
    if any(outcome.startswith("FAIL") for _, outcome in counts):
        sys.exit("FAIL: tare changed a program, or its trace is not whole")
    if not counts or any(not counts[compiler, "agrees"] for compiler, _ in counts):
        sys.exit("FAIL: a compiler's programs showed nothing")


main()
