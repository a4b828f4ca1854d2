"""Prints each arrow that Perfetto would draw for the Chrome JSON on stdin, as FROM>TO processes.

It follows these rules of that importer. A flow event belongs to the innermost slice that is open
on its thread, where an instant is a slice too, and is lost if there is none. An arrow leads from
the slice that began first. Events go by time, and where that is equal, either as in the file or,
with the argument `sorted`, ends first and then the longest slices."""
import collections, json, math, sys


def ns(event, key):
    return round(event.get(key, 0) * 1000)


def order(event):
    if sys.argv[1] != "sorted":
        return ns(event, "ts"), 0
    return ns(event, "ts"), -math.inf if event["ph"] == "E" else -ns(event, "dur")


Slice = collections.namedtuple("Slice", "begin end event")
stacks, starts = collections.defaultdict(list), {}
for event in sorted(json.load(sys.stdin)["traceEvents"], key=order):
    stack, time, phase = stacks[event["tid"]], ns(event, "ts"), event["ph"]
    while phase in "BEXI" and stack and stack[-1].end <= time:
        stack.pop()
    if phase in "BXI":
        stack.append(Slice(time, math.inf if phase == "B" else time + ns(event, "dur"), event))
    elif phase == "E" and stack:
        stack.pop()
    elif phase == "s" and stack:
        starts[event["id"]] = stack[-1]
    elif phase == "f" and stack and event["id"] in starts:
        ends = sorted([starts[event["id"]], stack[-1]], key=lambda end: end.begin)
        print(">".join(f"{end.event['pid']}:{end.event['name']}" for end in ends))
