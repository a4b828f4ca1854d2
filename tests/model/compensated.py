"""compensated.py TRACE OUT ESTIMATE: checks `tare compensate --json TRACE -o OUT >ESTIMATE`, with none of tare's code.

TRACE is one process or one MPI job, on one machine. This prints how many events it has compared. causality.py
checks the order between threads.
"""
import json
import sys

from files import BEGIN, END
from regions import Run

WAITING_KINDS = (2, 4, 6, 8)  # OpenMP's teams and waits, MPI, and the waits of POSIX threads
ROUNDING_NS = 5


def require(condition, *facts):
    if not condition:
        sys.exit(" ".join(map(str, facts)))


def compare_events(thread, before, after):
    for number, (old, new) in enumerate(zip(before, after)):
        require(old[1:] == new[1:], "event", number, "of", thread, "was", old, "and is", new)
    # A reader ends the regions that were still open.
    require(len(after) >= len(before) and all(event.type == END for event in after[len(before):]),
            thread, "had", len(before), "events, and has", len(after))


def may_wait(region):
    return region.kind in WAITING_KINDS and region.name != b"omp:implicit_task"


def compare_times(thread, before, after):
    """No event is later than it was. Only a wait may grow, when its partner has gained less."""
    stack = []
    for number, (old, new) in enumerate(zip(before, after)):
        require(new.ns <= old.ns + ROUNDING_NS, thread, "has", new, "later than", old)
        if number and not (stack and may_wait(stack[-1])):
            gaps = old.ns - before[number - 1].ns, new.ns - after[number - 1].ns
            require(gaps[1] <= gaps[0] + ROUNDING_NS, "the gap before", new, "of", thread, "has grown:", gaps)
        if old.type == END:
            stack.pop()
        elif old.type == BEGIN:
            stack.append(old)


def compare_estimate(estimate, before, after):
    for key, run in ("traced_ns", before), ("compensated_ns", after):
        duration = run.end - run.loaded
        require(abs(estimate[key] - duration) <= ROUNDING_NS, key, "is", estimate[key], "and its trace lasts", duration)
    require(0 <= estimate["low_ns"] < estimate["compensated_ns"] < estimate["high_ns"], "the interval of", estimate)
    require(estimate["compensated_ns"] < estimate["traced_ns"], "nothing was taken off:", estimate)


def main(trace, out, estimate_path):
    before, after = Run(trace), Run(out)
    with open(estimate_path) as file:
        estimate = json.load(file)
    require(before.threads.keys() == after.threads.keys(), "the threads were", *before.threads, "and are", *after.threads)
    for thread, events in before.threads.items():
        compare_events(thread, events, after.threads[thread])
        compare_times(thread, events, after.threads[thread])
    compare_estimate(estimate, before, after)
    print(sum(map(len, before.threads.values())))


main(*sys.argv[1:])
