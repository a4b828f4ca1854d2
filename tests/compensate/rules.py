"""rules.py TRACE COPYTIME OVERHEAD SYNC-BYTES [--lower]: compensates text by the rules of tare-compensate(1).

It has none of tare's code, and computes in exact fractions. It prints the container, start, end and name of
each state, and the two containers, start, end and mark of each link.
"""
import sys
from collections import defaultdict
from fractions import Fraction

BLOCKING_SENDS = ("MPI_Send", "MPI_Ssend")
SENDS = (*BLOCKING_SENDS, "MPI_Isend")
MEETINGS = ("MPI_Barrier", "MPI_Allreduce")
CARRIED_EVENTS = 8

trace_path, copy_path, overhead, sync_bytes, *options = sys.argv[1:]
overhead, sync_bytes, is_lower = Fraction(overhead), int(sync_bytes), options == ["--lower"]
with open(copy_path) as file:
    copy_times = {int(size): Fraction(time) for size, time in map(str.split, file)}


class Event:
    """The start or the end of a state."""

    def __init__(self, time):
        self.time = Fraction(time)
        self.cost = overhead
        self.previous = None  # on its container
        self.partners = []  # events that it has waited for
        self.follows = []  # other events, each with the least time from there to here
        self.own_time = None  # the least time from the previous event, if that is not the whole gap
        self.moved = None
        self.carried = 0  # cost that found no room before this event

    def needs(self):
        return [self.previous, *self.partners, *(event for event, _ in self.follows)]

    def move(self):
        waited_for = [self.previous, *self.partners]
        own_time = self.time - max(event.time for event in waited_for)
        if self.own_time is not None:
            own_time = min(own_time, self.own_time)
        ready = max([self.previous.moved - self.previous.carried, *(event.moved for event in self.partners)])
        wanted = max([ready + own_time, *(event.moved + time for event, time in self.follows)]) - self.cost
        self.moved = max(wanted, *(event.moved for event in self.needs()))
        self.carried = min(self.moved - wanted, CARRIED_EVENTS * overhead)


class State:
    def __init__(self, container, _type, start, end, _duration, _depth, name, mark=None):
        self.container, self.name, self.mark = container, name, mark
        self.start, self.end = Event(start), Event(end)
        if name in SENDS:
            self.end.cost += overhead  # for its link


class Link:
    def __init__(self, _container, _type, start, end, _duration, kind, source, target, mark, size):
        self.start, self.end, self.kind = Fraction(start), Fraction(end), kind
        self.source, self.target, self.mark, self.size = source, target, mark, int(size)


def read(path):
    states, links = defaultdict(list), []
    with open(path) as file:
        for kind, *fields in (line.strip().split(", ") for line in file):
            if kind == "State":
                states[fields[0]].append(State(*fields))
            elif kind == "Link":
                links.append(Link(*fields))
    return states, links


def in_order(states):
    """The starts and ends of one container, whose parents come before their children."""
    open_states = []
    for state in states:
        while open_states and open_states[-1].end.time <= state.start.time:
            yield open_states.pop().end
        yield state.start
        open_states.append(state)
    yield from (state.end for state in reversed(open_states))


def innermost_at(states, time):
    return [state for state in states if state.start.time <= time <= state.end.time][-1]


def join_synchronous(send, receive):
    """Each end comes as long after the later of the two starts as it did."""
    send.end.partners.append(receive.start)
    receive.end.partners.append(send.start)


def join_asynchronous(send, receive, copy_time):
    under_way = receive.end.time - send.start.time
    if is_lower and receive.start.time >= send.end.time:
        under_way = min(under_way, 2 * copy_time)
    receive.end.follows.append((send.start, under_way))
    receive.end.own_time = copy_time


def join_wait(wait, link):
    if link.size >= sync_bytes:
        wait.end.partners.append(link.receive.end)
    else:
        # This time is no part of the wait, so the wait's cost does not come off it.
        copied = min(copy_times[link.size], wait.end.time - link.send.end.time)
        wait.end.follows.append((link.send.end, copied + wait.end.cost))


def join_link(link, states):
    send = link.send = innermost_at(states[link.source], link.start)
    receive = link.receive = innermost_at(states[link.target], link.end)
    is_blocking = send.name in BLOCKING_SENDS or link.kind != "PTP"
    needs_receiver = link.size >= sync_bytes or send.name == "MPI_Ssend"
    if is_blocking and needs_receiver and send.end.time > receive.start.time:
        join_synchronous(send, receive)
    else:
        join_asynchronous(send, receive, copy_times[link.size])
    for state in states[link.source]:
        if state.name == "MPI_Wait" and state.mark == link.mark and link.kind == "PTP":
            join_wait(state, link)


def join_meetings(states):
    for name in MEETINGS:
        for members in zip(*([state for state in own if state.name == name] for own in states.values())):
            for member in members:
                member.end.partners += [other.start for other in members if other.start.time <= member.end.time]


def move_all(states):
    unmoved = []
    for own in states.values():
        events = list(in_order(own))
        events[0].moved = events[0].time
        for previous, event in zip(events, events[1:]):
            event.previous = previous
        unmoved += events[1:]
    # In these traces an event needs only earlier ones.
    for event in sorted(unmoved, key=lambda event: event.time):
        event.move()


def main():
    states, links = read(trace_path)
    for link in links:
        join_link(link, states)
    join_meetings(states)
    move_all(states)
    rows = [(state.container, state.start, state.end, state.name) for own in states.values() for state in own]
    rows += [(f"{link.source}>{link.target}", link.send.start, link.receive.end, link.mark) for link in links]
    for where, start, end, name in rows:
        print(f"{where} {float(start.moved):.6f} {float(end.moved):.6f} {name}")


main()
