"""job.py SEED STEPS CLOCKS DIR: writes a job whose waits are planted, and prints its views as JSON.

CLOCKS is "measured", or "drifting" for nodes whose offsets only the messages tell. With "holes", one
rank is also missing and one is killed, and the views are still those of the whole job.

Every call starts at a multiple of 100 ns, and one that waits for nobody lasts 50.
"""
import json
import os
import random
import struct
import sys
from collections import Counter, defaultdict

from files import (ANY, ARRIVAL, BEGIN, BLOCKING, CANCELLED, COLLECTIVE, COLLECTIVE_FIELDS, COST, DONE, END, FORK,
                   MEMBER, MESSAGE_FIELDS, OF_COLLECTIVE, POST, PROBE, RECEIVE, RUN, SAMPLE, SEND, SPAN_BEGIN,
                   SPAN_END, SYNCHRONOUS, VALUE, WHOLE, write)

seed, steps, clocks, folder = int(sys.argv[1]), int(sys.argv[2]), sys.argv[3], sys.argv[4]
chance = random.Random(seed)
RANKS, PER_NODE, TEAM, LARGE = 9, 2, 3, 1 << 20
USER, OMP, OMP_SYNC, MPI, COUNTER = 0, 2, 4, 6, 7
ALL_TO_ALL, ONE_TO_ALL, ALL_TO_ONE, PREFIX = 1, 2, 3, 4
OPERATIONS = {"Barrier": (0, ALL_TO_ALL), "Bcast": (1, ONE_TO_ALL), "Allreduce": (11, ALL_TO_ALL),
              "Reduce": (12, ALL_TO_ONE), "Scan": (15, PREFIX)}
traffic, teams, barriers = defaultdict(Counter), Counter(), defaultdict(Counter)
regions, paths = defaultdict(Counter), defaultdict(Counter)


class Thread:
    def __init__(self, rank, number):
        self.rank, self.number, self.records, self.stack = rank, number, [], []

    def put(self, time, kind, flags=0, fields="", *values):
        self.records.append((time, kind, flags, struct.pack(fields, *values)))

    def begin(self, time, name, kind=USER):
        self.put(time, BEGIN, 0, "<I", self.rank.name(name, kind))
        self.stack.append([name, time, 0])

    def count(self, name, calls, total, own):
        sums = Counter(calls=calls, total_ns=total, self_ns=own)
        regions[self.rank.number, self.number, name].update(sums)
        paths[(*(level[0] for level in self.stack), name)].update(sums)
        if self.stack:
            self.stack[-1][2] += total

    def end(self, time):
        name, begin, children = self.stack.pop()
        self.put(time, END)
        self.count(name, 1, time - begin, time - begin - children)


class Rank:
    def __init__(self, number):
        self.number, self.now, self.requests, self.names, self.waits = number, 0, 0, {}, Counter()
        self.threads = [Thread(self, i) for i in range(TEAM if number % 3 else 1)]
        self.main = self.threads[0]
        for thread in self.threads:
            thread.put(0, COST, 0, "<III", *[1000 * chance.choice([0, 5, 30, 90])] * 2, 0)

    def name(self, text, kind, unit=""):
        return self.names.setdefault((text, kind, unit), len(self.names) + 1)

    def later(self, after=0):
        """When its next call begins."""
        return (max(self.now, after) // 100 + chance.randint(1, 30)) * 100

    def call(self, name, begin, end=None, starts=(), ends=()):
        self.now = end or begin + 50
        self.main.begin(begin, "MPI_" + name, MPI)
        for time, records in (begin, starts), (self.now, ends):
            for values in records:
                self.main.put(time, *values)
        self.main.end(self.now)

    def wait(self, cause, since, until):
        self.waits[cause + "_ns"] += max(0, until - since)

    def request(self):
        self.requests += 1
        return self.requests


class Message:
    def __init__(self, sender, receiver, size=8, tag=None):
        self.sender, self.receiver, self.size = sender, receiver, size
        self.tag = chance.randrange(3) if tag is None else tag
        self.requests = sender.request(), receiver.request()

    def send(self, flags=0, counts=True):
        if counts:
            traffic[self.sender.number, self.receiver.number].update(messages=1, bytes=self.size)
        return SEND, flags, MESSAGE_FIELDS, self.requests[0], 1, self.receiver.number, self.tag, self.size

    def done(self, flags=0):
        return DONE, flags, "<I", self.requests[0]

    def post(self, flags=0):
        return (POST, flags, MESSAGE_FIELDS, self.requests[1], 1, chance.choice([ANY, self.sender.number]),
                chance.choice([ANY, self.tag]) if self.tag < 3 else self.tag, 0)

    def receive(self, flags=0):
        return RECEIVE, flags, MESSAGE_FIELDS, self.requests[1], 1, self.sender.number, self.tag, self.size


def receive(message, begin, end):
    if chance.random() < 0.5:
        message.receiver.call("Recv", begin, end, [message.receive(BLOCKING | WHOLE)])
    else:
        message.receiver.call("Recv", begin, end, [message.post(BLOCKING)], [message.receive(BLOCKING)])


def work(a, *_):
    begin = a.later()
    a.main.put(begin, SPAN_BEGIN, 0, "<IQ", a.name("span", USER), 7)
    a.main.begin(begin, chance.choice(["solve", "pack"]))
    for i in range(chance.randrange(6)):
        a.main.begin(begin + 100 * i, chance.choice(["kernel", "copy"]))
        a.main.end(begin + 100 * i + chance.randrange(100))
    a.now = a.later(begin + 600)
    a.main.put(a.now, VALUE, 0, "<Id", a.name("residual", USER), chance.random())
    a.main.end(a.now)
    a.main.put(a.now, SPAN_END, 0, "<IQ", a.name("span", USER), 7)


def blocking(a, b):
    message, sent, posted = Message(a, b), a.later(), b.later()
    is_synchronous, probes = chance.random() < 0.4, chance.random() < 0.2
    b.wait("late_sender", posted, sent)
    if probes:
        b.call("Probe", posted, max(sent, posted) + 50, ends=[(PROBE, BLOCKING, "<Qii", 1, a.number, message.tag)])
        posted = b.later()
    met = max(sent, posted)
    a.call("Ssend" if is_synchronous else "Send", sent, met + 70 if is_synchronous else None,
           [message.send(BLOCKING | WHOLE | SYNCHRONOUS * is_synchronous)])
    a.wait("late_receiver", sent, posted * is_synchronous)
    receive(message, posted, met + 60)


def probes(a, b):
    """Two messages with one envelope are both under way before either is received."""
    tag, is_matched = 100 + a.request(), chance.random() < 0.5
    messages = [Message(a, b, tag=tag) for _ in range(2)]
    for message in messages:
        sent, begin, post = a.later(), b.later(), message.post()
        a.call("Send", sent, starts=[message.send(BLOCKING | WHOLE)])
        found = [(PROBE, 0, "<Qii", 1, a.number, tag)]
        b.wait("late_sender", begin, sent)
        for _ in range(chance.randint(not is_matched, 2)):
            b.call("Probe", begin, max(sent, begin) + 50, ends=found)
            begin = b.later()
        if is_matched:
            b.call("Mprobe", begin, max(sent, begin) + 50, [(*post[:5], a.number, tag, 0)], found)
        else:
            b.call("Irecv", b.later(), starts=[post])
    for message in chance.sample(messages, 2):
        b.call("Wait", b.later(), ends=[message.receive()])


def overdue(a, b):
    """A request on each side stays open while thousands of messages with its envelope pass."""
    first = Message(a, b, tag=98)
    a.call("Isend", a.later(), starts=[first.send()])
    b.call("Irecv", b.later(), starts=[(*first.post()[:5], a.number, first.tag, 0)])
    for _ in range(4200):
        message, sent, posted = Message(a, b, tag=first.tag), a.later(), b.later()
        a.call("Send", sent, starts=[message.send(BLOCKING | WHOLE)])
        b.call("Recv", posted, max(sent, posted) + 60, [message.receive(BLOCKING | WHOLE)])
        b.wait("late_sender", posted, sent)
    a.call("Wait", a.later(), ends=[first.done()])
    b.call("Wait", b.later(), ends=[first.receive()])


def sendrecv(a, b):
    size, begins = chance.choice([8, LARGE]), {a: a.later(), b: b.later()}
    messages = {a: Message(a, b, size), b: Message(b, a, size)}
    for own, other in (a, b), (b, a):
        own.call("Sendrecv", begins[own], max(begins.values()) + 60,
                 [messages[own].send(BLOCKING | WHOLE), messages[other].receive(BLOCKING | WHOLE)])
        own.wait("late_sender", begins[own], begins[other])


def halo(*_):
    """Two large messages with one envelope go to each next rank, and complete in any order."""
    ring = chance.sample(ranks, chance.randint(2, RANKS))
    onward = [[Message(a, b, LARGE + i, 1) for i in range(2)] for a, b in zip(ring, ring[1:] + ring)]
    sent, posted = {}, {}
    for i, rank in enumerate(ring):
        phases = [("Isend", sent, [m.send() for m in onward[i]]), ("Irecv", posted, [m.post() for m in onward[i - 1]])]
        for name, latest, records in chance.sample(phases, 2):
            for values in records:
                latest[i] = rank.later()
                rank.call(name, latest[i], starts=[values])
    for i, rank in enumerate(ring):
        begin, data, room = rank.later(), sent[(i - 1) % len(ring)], posted[(i + 1) % len(ring)]
        ends = [m.done() for m in onward[i]] + [m.receive() for m in onward[i - 1]]
        rank.call("Waitall", begin, max(begin, data, room) + 60, ends=chance.sample(ends, 4))
        rank.wait("late_sender", begin, data)
        rank.wait("late_receiver", max(begin, data), room)


def polled(a, b):
    message, sent = Message(a, b), a.later()
    a.call("Send", sent, starts=[message.send(BLOCKING | WHOLE)])
    b.call("Irecv", b.later(), starts=[message.post()])
    for _ in range(chance.randint(1, 4)):
        begin = b.later()
        b.now = b.later(begin)
        b.main.put(begin, RUN, 0, "<III", b.name("MPI_Test", MPI), 10, b.now - begin)
        b.main.count("MPI_Test", 10, b.now - begin, b.now - begin)
        b.wait("late_sender", begin, min(b.now, sent))
    b.call("Test", b.later(sent), ends=[message.receive()])


def cancelled(a, b):
    """Later messages with its envelope pass before its end tells that it has no turn."""
    message = Message(a, b)
    rank, start, request = chance.choice([(a, message.send(counts=False), 0), (b, message.post(), 1)])
    if rank in never_cancel:
        return
    rank.call("Start", rank.later(), starts=[start])
    rank.call("Cancel", rank.later())
    postponed.append(lambda: rank.call("Wait", rank.later(), ends=[(DONE, CANCELLED, "<I", message.requests[request])]))


def stale(a, b, count=1):
    """Messages that are received much later."""
    tag, batch = 100 + a.request(), []
    for _ in range(count):
        batch.append(Message(a, b, tag=tag))
        a.call("Send", a.now // 100 * 100 + 100, starts=[batch[-1].send(BLOCKING | WHOLE)])
    sent = a.now
    postponed.append(lambda: [receive(message, max(b.now, sent) // 100 * 100 + 100, None) for message in batch])


def meet(name, operation, flow, communicator, is_blocking=True, loses=True):
    members, root = communicators[communicator], chance.choice(communicators[communicator])
    begins = [rank.later() for rank in members]
    sequences[communicator] += 1
    for place, rank in enumerate(members):
        needed = max({ALL_TO_ALL: begins, ONE_TO_ALL: [begins[members.index(root)]], PREFIX: begins[:place + 1],
                      ALL_TO_ONE: begins if rank is root else [0]}[flow])
        fields = (COLLECTIVE_FIELDS, sequences[communicator], communicator, place, len(members),
                  root.number if flow in (ONE_TO_ALL, ALL_TO_ONE) else ANY, operation, flow, 8, 8)
        begin = begins[place]
        if is_blocking:
            rank.call(name, begin, max(begin, needed) + 60, [(COLLECTIVE, BLOCKING | WHOLE, *fields)])
        else:
            rank.call("I" + name.lower(), begin, starts=[(COLLECTIVE, 0, *fields)])
            begin = rank.later()
            rank.call("Wait", begin, max(begin, needed) + 60,
                      ends=[(DONE, OF_COLLECTIVE, "<I", communicator + sequences[communicator])])
        rank.wait("collective_wait", begin, needed * loses)


def collective(*_):
    name = chance.choice(list(OPERATIONS))
    meet(name, *OPERATIONS[name], chance.choice(list(communicators)), chance.random() < 0.7)


def team(a, *_):
    if len(a.threads) < TEAM:
        return
    fork, number = a.later(), a.request()
    a.main.begin(fork, "omp:parallel model", OMP)
    a.main.put(fork, FORK, 0, "<Q", number)
    time = fork + 100
    for thread in a.threads:
        thread.begin(time, "omp:implicit_task model", OMP)
        thread.put(time, MEMBER, 0, "<QHH", number, TEAM, thread.number)
    for ordinal, name in enumerate(["omp:barrier inner", "omp:barrier model"]):
        works = [300 * chance.randint(1, 9) for _ in a.threads]
        for thread, length in zip(a.threads, works):
            thread.begin(time + length, name, OMP_SYNC)
            thread.put(time + length, ARRIVAL, 0, "<QHHI", number, TEAM, thread.number, ordinal)
            thread.end(time + max(works) + 100)
        time += max(works) + 100
        waited, imbalance = TEAM * (max(works) + 100) - sum(works), max(works) - sum(works) // TEAM
        barriers[name].update(calls=1, work_ns=sum(works), wait_ns=waited, imbalance_ns=imbalance)
        teams.update(work_ns=sum(works), barrier_wait_ns=waited, imbalance_ns=imbalance)
    for thread in a.threads:
        thread.end(time)
    a.main.end(time)
    a.now = time
    teams.update(calls=1, elapsed_ns=time - fork, runtime_ns=100 * TEAM)


def run():
    meet("Init", 18, ALL_TO_ALL, 1, loses=False)
    last_words = [Message(ranks[i - 1], rank, tag=99) for i, rank in enumerate(ranks) if i]
    for message in last_words:
        message.receiver.call("Irecv", message.receiver.later(), starts=[message.post()])
    for step in range(steps):
        chance.choice([work, blocking, probes, sendrecv, halo, polled, cancelled, stale, collective, team])(
            *chance.sample(ranks, 2))
        if step == steps // 4:
            stale(*chance.sample(ranks, 2), count=2 * steps)
        if step == steps // 2:
            overdue(*never_cancel)
        while postponed and chance.random() < 0.17:
            postponed.pop(chance.randrange(len(postponed)))()
    for finish in postponed:
        finish()
    for message in last_words:
        message.sender.call("Send", message.sender.later(), starts=[message.send(BLOCKING | WHOLE)])
    over = max(rank.now for rank in ranks)
    for message in last_words:
        message.receiver.call("Wait", message.receiver.later(over), ends=[message.receive()])
    meet("Finalize", 19, ALL_TO_ALL, 1, loses=False)


def write_files(end):
    os.mkdir(folder)
    for node in range(-(-RANKS // PER_NODE)):
        start, rate = 10**9 * (node + 1), 1 + (clocks == "drifting") * chance.uniform(-5e-5, 5e-5)
        common = {"node": node, "start": start, "end": start + round(end * rate),
                  "offset": None if clocks == "drifting" else -10**9 * node}

        def ticks(records, until):
            return [(start + round(time * rate), *rest) for time, *rest in records if time <= until]

        for rank in ranks[PER_NODE * node:PER_NODE * (node + 1)]:
            killed = clocks == "holes" and rank.number == 5
            if clocks != "holes" or rank.number != 2:
                write(f"{folder}/{chance.random()}.tare", pid=1000 + rank.number, rank=rank.number, ranks=RANKS,
                      names=rank.names, killed=killed, **common,
                      threads=[ticks(thread.records, end // 3 if killed else end) for thread in rank.threads])
        samples = [(end * i // 50, SAMPLE, 0, struct.pack("<Iq", 1, i * i * (node + 1))) for i in range(51)]
        write(f"{folder}/sampler{node}.tare", pid=node + 2, rank=-1, ranks=0, flags=8, **common,
              names={("energy", COUNTER, "uJ"): 1}, threads=[ticks(samples, end)])


def views():
    flat = defaultdict(Counter)
    for (_, _, name), sums in regions.items():
        flat[name].update(sums)
    causes = "late_sender_ns", "late_receiver_ns", "collective_wait_ns"
    return {"ranks": [{"rank": rank.number, "estimated": 0} | {cause: rank.waits[cause] for cause in causes}
                      for rank in ranks],
            "traffic": [{"sender": a, "receiver": b, "unmatched": 0, **sums} for (a, b), sums in traffic.items()],
            "regions": [{"name": name, **sums} for name, sums in flat.items()],
            "tree": [{"name": path[-1], "depth": len(path) - 1, **sums} for path, sums in paths.items()],
            "threads": [{"process": f"rank {rank}", "thread": f"thread {101 + thread}", "name": name, **sums}
                        for (rank, thread, name), sums in regions.items()],
            "openmp": [{"name": "omp:parallel model", "other_wait_ns": 0, **teams}],
            "barriers": [{"name": name, **sums} for name, sums in barriers.items()],
            "counters": [{"host": f"node{node}", "total": 2500 * (node + 1)} for node in range(-(-RANKS // PER_NODE))]}


ranks, postponed, sequences = [Rank(i) for i in range(RANKS)], [], Counter()
never_cancel = chance.sample(ranks[:2], 2)
communicators = {1: ranks} | {1 << 20 + i: chance.sample(ranks, chance.randint(1, RANKS)) for i in range(4)}
run()
write_files(max(rank.now for rank in ranks) + 100)
print(json.dumps(views()))
