"""The events of each thread of a trace from one machine, with steps, teams and runs written out as tare-trace(5) says."""
import bisect
import glob
import struct
from collections import namedtuple

from files import (BEGIN, END, FOLLOW, LEAVE, MARK, MEMBER, RUN, SPAN_BEGIN, SPAN_END, STEP_FORK, STEP_IDLE, STEP_JOIN,
                   STEP_START, VALUE, File)

MPI_KIND, CODE_FLAG = 6, 8

Team = namedtuple("Team", "fork task barrier join")
Event = namedtuple("Event", "ns type name kind")  # an end has the name of its begin


def number_in(payload):
    return struct.unpack_from("<I", payload)[0]


def teams_in(log):
    begins = [(ticks, number_in(payload)) for ticks, kind, _, payload in log if kind == BEGIN]
    joins = [ticks for ticks, kind, _, _ in log if kind == END]
    return [Team(fork, task, barrier, join)
            for (fork, task), (_, barrier), join in zip(begins[::2], begins[1::2], [*joins, None])]


def written_out(records, logs):
    """Yields the ticks, the type and the name's id of each event. An end has no id."""
    teams = forks = team = index = None
    run_end = 0
    for ticks, kind, _, payload in records:
        if kind == MEMBER:
            number, _, index = struct.unpack("<QHH", payload[:12])
            teams, forks = logs.get(number >> 32, (None, None))
        elif kind == RUN:
            name, _, length = struct.unpack("<III", payload[:12])
            start = max(ticks, run_end)
            run_end = start + length
            yield from ((start, BEGIN, name), (run_end, END, None))
        elif kind == FOLLOW:
            team = teams[bisect.bisect_right(forks, ticks) - 1]
            yield from ((ticks, END, None), (ticks, BEGIN, team.task))
        elif kind == LEAVE:
            yield from ((team.join, END, None), (team.join, END, None), (team.join, BEGIN, number_in(payload)))
        elif kind in (END, STEP_FORK, STEP_START, STEP_IDLE, STEP_JOIN):
            ends = {END: 1, STEP_FORK: 0, STEP_START: int(index != 0), STEP_IDLE: 2, STEP_JOIN: 3}[kind]
            yield from [(ticks, END, None)] * ends
            if kind not in (END, STEP_JOIN):
                yield ticks, BEGIN, number_in(payload)
        elif kind in (BEGIN, SPAN_BEGIN, SPAN_END, MARK, VALUE):
            yield ticks, kind, number_in(payload) or team.barrier


def plain_name(text, kind, flags):
    """Without the place in the code, which is looked up later."""
    return (text.split()[0] if kind == MPI_KIND or flags & CODE_FLAG or text.startswith((b"omp:", b"pthread:")) else text), kind


def threads_of(file):
    """Returns the events of each thread that has any, by its id."""
    names = {number: plain_name(*name) for number, name in file.names().items()}
    logs = {stream: teams_in(log) for stream, log in file.team_logs.items()}
    logs = {stream: (teams, [team.fork for team in teams]) for stream, teams in logs.items()}
    threads = {}
    for stream, records in file.streams.items():
        stack, latest = [], 0
        for ticks, kind, number in written_out(records, logs):
            name = stack.pop() if kind == END else names[number]
            if kind == BEGIN:
                stack.append(name)
            latest = max(latest, ticks)
            threads.setdefault(file.thread_ids[stream], []).append(Event(file.ns(latest), kind, *name))
    return threads


def start_of(file):
    """A thread's first record may come before the first anchor."""
    firsts = [file.ns(records[0][0]) for stream, records in file.streams.items() if stream and records]
    return min([file.first_anchor[1], *firsts])


def load_of(file):
    return file.first_anchor[1] - int(file.properties().get(b"before", 0))


class Run:
    """Its times count from its start, and `loaded` is when its first traced process loaded tare."""

    def __init__(self, folder):
        files = [File(path) for path in glob.glob(folder + "/*.tare")]
        start = min(map(start_of, files))
        self.threads = {(file.pid, thread): [event._replace(ns=event.ns - start) for event in events]
                        for file in files for thread, events in threads_of(file).items()}
        traced = [file for file in files if any(pid == file.pid for pid, _ in self.threads)]
        self.loaded = min(min(start_of(file), load_of(file)) for file in traced) - start
        self.end = max(file.ns(file.end_ticks) for file in traced) - start
