"""exported.py TRACE JSON: checks that `tare export --verbose TRACE >JSON` has each begin and end at its time.

It reads TRACE with none of tare's code, and prints how many events it has compared.
"""
import json
import sys
from collections import defaultdict

from files import BEGIN, END
from regions import Run

ROUNDING_NS = 5


def exported_threads(path):
    """Returns the begins and ends of each thread by its id, with which its name ends."""
    with open(path) as file:
        events = json.load(file)["traceEvents"]
    ids = {event["tid"]: int(event["args"]["name"].split()[-1]) for event in events if event["name"] == "thread_name"}
    threads = defaultdict(list)
    for event in events:
        if event["ph"] in ("B", "E") and not event["name"].startswith("tare: "):
            threads[ids[event["tid"]]].append(event)
    return threads


def is_same(event, exported):
    return exported["ph"] == {BEGIN: "B", END: "E"}[event.type] and exported["name"].startswith(event.name.decode()) \
        and abs(exported["ts"] * 1000 - event.ns) <= ROUNDING_NS


def main(trace, path):
    threads, count = exported_threads(path), 0
    for (_, thread), events in Run(trace).threads.items():
        regions = [event for event in events if event.type in (BEGIN, END)]
        for event, exported in zip(regions, threads[thread]):
            if not is_same(event, exported):
                sys.exit(f"thread {thread} has {event}, and the export {exported}")
        # A reader ends the regions that were still open.
        begins = sum(event.type == BEGIN for event in regions)
        if len(threads[thread]) != 2 * begins:
            sys.exit(f"thread {thread} has {begins} regions, and the export {len(threads[thread])} begins and ends")
        count += len(regions)
    print(count)


main(*sys.argv[1:])
