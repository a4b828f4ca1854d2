"""Prints the count and total ns of each name, from what another program made of an export."""
import collections, json, re, sys

kind, text = sys.argv[1], sys.stdin.read()
calls, stacks = collections.defaultdict(list), collections.defaultdict(list)


def begin(stack_id, time):
    stacks[stack_id].append(time)


def end(stack_id, name, time):
    calls[name].append(time - stacks[stack_id].pop())


if kind == "chrome":
    for event in json.loads(text)["traceEvents"]:
        stack_id, time = event.get("id", event["tid"]), round(event["ts"] * 1000)
        if event["ph"] == "X":
            calls[event["name"]].append(round(event["dur"] * 1000))
        elif event["ph"] in "Bb":
            begin(stack_id, time)
        elif event["ph"] in "Ee":
            end(stack_id, event["name"], time)
elif kind == "pj_dump":
    for fields in (line.split(", ") for line in text.splitlines()):
        if fields[0] in ("State", "Link"):
            calls[fields[7 if fields[0] == "State" else 6]].append(round(float(fields[5]) * 1e9))
elif kind == "otf2-print":
    for verb, stack_id, time, name in re.findall(r'^(ENTER|LEAVE) +(\d+) +(\d+) +Region: "(.*)"', text, re.M):
        if verb == "ENTER":
            begin(stack_id, int(time))
        else:
            end(stack_id, name, int(time))
    calls.pop("queued")
elif kind == "babeltrace2":
    pattern = r'^\[(\d+)\].* tare:(?:region|span)_(begin|end): .*tid = (\d+).*name = "(.*)"(?:.*span = (\d+))?'
    for time, verb, tid, name, span in re.findall(pattern, text, re.M):
        if verb == "begin":
            begin(span or tid, int(time))
        else:
            end(span or tid, name, int(time))
assert not any(stacks.values())
for line in sorted(f"{name if name.isalpha() else 'odd'} {len(ns)} {sum(ns)}" for name, ns in calls.items()):
    print(line)
