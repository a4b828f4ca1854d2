"""Runs seeded programs of `steps`, and compares every form of output with a plain model.

model.py SEED...
"""
import collections
import json
import os
import random
import re
import subprocess
import sys

FILE, FAULTS = "sysfs:::counter:count", "page-faults"
TRIES = 3
Reading = collections.namedtuple("Reading", "value is_good resets")
Call = collections.namedtuple("Call", "name begin")


class Model:
    """One counter of one process. Regions whose names start with "x" read nothing."""

    def __init__(self):
        self.shown = self.seen = self.value = self.resets = 0
        self.is_failing = False
        self.stack, self.rises, self.latest = [], [], None
        self.total, self.own = collections.Counter(), collections.Counter()
        self.status = collections.defaultdict(set)

    def read(self):
        if not self.is_failing:
            if self.shown < self.seen:
                self.resets += 1
                self.seen = 0
            self.value += self.shown - self.seen
            self.seen = self.shown
        now = Reading(self.value, not self.is_failing, self.resets)
        readers = [call.name for call in self.stack if call.begin]
        if readers and now.is_good and self.latest.is_good:
            self.own[readers[-1]] += now.value - self.latest.value
        elif readers:
            self.status[readers[-1]].add("failed")
        if readers and now.resets != self.latest.resets:
            self.status[readers[-1]].add("reset")
        self.latest = now
        return now

    def begin(self, name):
        self.stack.append(Call(name, None if name[0] == "x" else self.read()))

    def end(self, name):
        depth = max(i for i, call in enumerate(self.stack) if call.name == name)
        now = self.read() if any(call.begin for call in self.stack[depth:]) else None
        while len(self.stack) > depth:
            call = self.stack.pop()
            if call.begin:
                self.count(call, now)

    def count(self, call, now):
        is_known = call.begin.is_good and now.is_good
        rise = now.value - call.begin.value if is_known else None
        self.rises.append([call.name, rise])
        status = self.status[call.name]
        if not is_known:
            status.add("failed")
        if now.resets != call.begin.resets:
            status.add("reset")
        if is_known and all(outer.name != call.name for outer in self.stack):
            self.total[call.name] += rise

    def rows(self):
        return {name: (self.total[name], self.own[name], " ".join(sorted(status, reverse=True)))
                for name, status in self.status.items()}


def make_program(seed):
    """Even seeds nest deeper than the stacks start, and fill several chunks."""
    choice = random.Random(seed)
    file, faults, words = Model(), Model(), []
    for step in range(30000 if seed % 2 == 0 else 400):
        names, kind = [call.name for call in file.stack], choice.random()
        if kind < (0.45 if seed % 2 == 0 and step < 2000 else 0.3) or not names:
            name = choice.choice(["a", "b", "c", "x1", "x2", f"late{step // 100}"])
            words.append("+" + name)
            file.begin(name)
            faults.begin(name)
        elif kind < 0.6:
            name = choice.choice(names[-3:]) if choice.random() < 0.1 else names[-1]
            words.append("-" + name)
            file.end(name)
            faults.end(name)
        elif kind < 0.75:
            count = choice.randrange(4)
            words.append(f"f{count}")
            faults.shown += count
        else:
            file.is_failing = seed % 4 == 1 and choice.random() < 0.1
            is_reset = seed % 4 == 1 and choice.random() < 0.03
            file.shown = 5 if is_reset else file.shown + choice.choice([1, 1000, 1 << 33])
            words.append("=N/A" if file.is_failing else f"={file.shown}")
    while file.stack:
        name = file.stack[-1].name
        words.append("-" + name)
        file.end(name)
        faults.end(name)
    return words, {FILE: file, FAULTS: faults}


def tare(*arguments, **options):
    return subprocess.run(["tare", *arguments], capture_output=True, text=True, check=True, **options).stdout


def reported(trace, counter):
    rows = json.loads(tare("report", "--json", trace))["region_counters"]
    for row in rows:
        assert row["exact"] == (not row["status"]), row
        assert "failed" in row["status"] or None not in (row["value"], row["self_value"]), row
    return {row["name"]: (row["value"] or 0, row["self_value"] or 0, row["status"])
            for row in rows if row["counter"] == counter}


def printed(counter):
    table = open("report").read().split(f"'s {counter}")[1].split("tare: ")[0]
    rows = re.findall(r"^ +([-\d]+) +([-\d]+) +[-\d]+ +(\w+)(?: \((?:at least: )?(.*)\))?$", table, re.M)
    return {name: (int(total.replace("-", "0")), int(own.replace("-", "0")), status)
            for total, own, name, status in rows}


def exported(trace, counter):
    events = json.loads(tare("export", trace))["traceEvents"]
    return [[event["name"], event["args"][counter]] for event in events if counter in event["args"]]


def expect(what, wanted, got):
    if isinstance(wanted, dict):
        wanted, got = sorted(wanted.items()), sorted(got.items())
    assert wanted == got, (what, len(wanted), len(got), [pair for pair in zip(wanted, got) if pair[0] != pair[1]][:5])


def record(words, options, variables):
    open("report", "w").close()
    open("sys/count", "w").write("0")
    tare("record", "-fo", "trace", "--region-events", f"{FILE},{FAULTS}", "--region-names", "!x*", *options,
         "--", "./steps", *words, env={**os.environ, **variables})


def try_seed(seed):
    words, models = make_program(seed)
    if seed % 4 == 1:
        del models[FAULTS]  # the code that reports a failure faults, too
    for options, variables in [([], {}), (["--summary"], {}), (["--no-mmap"], {}), (["--every", "3"], {}),
                               ([], {"TARE_CLOCK": "monotonic"}), ([], {"TARE_REPORT": "report"})]:
        # Pages fault again if the kernel happens to write them to disk or to move them during a run.
        for _ in range(TRIES):
            record(words, options, variables)
            if FAULTS not in models or reported("trace", FAULTS) == models[FAULTS].rows():
                break
        traces = ["trace"]
        if not options and not variables:
            subprocess.run(["rm", "-rf", "compensated"], check=True)
            tare("compensate", "trace", "-o", "compensated")
            traces.append("compensated")
        for counter, model in models.items():
            what = (seed, counter, options, variables)
            for trace in traces:
                expect(what, model.rows(), reported(trace, counter))
                if not options:
                    expect(what, model.rises, exported(trace, counter))
            if "TARE_REPORT" in variables:
                expect(what, model.rows(), printed(counter))


for argument in sys.argv[1:]:
    try_seed(int(argument))
