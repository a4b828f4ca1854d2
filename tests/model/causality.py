"""causality.py DIR [NS]: checks the order of a compensated trace in its own ticks, with none of tare's code.

Prints how many messages, collectives and OpenMP barriers it has checked, and how many of those have an
end before a start that it needs, or a member that begins before its team's fork.
NS makes rank 0 that much later first, to show that the check can fail.
"""
import glob
import struct
import sys
from collections import defaultdict

from files import (ARRIVAL, BEGIN, CANCELLED, COLLECTIVE, COLLECTIVE_FIELDS, DONE, END, FORK, MEMBER, MESSAGE_FIELDS,
                   OF_COLLECTIVE, POST, RECEIVE, SEND, SYNCHRONOUS, File)

BARRIER, BCAST, ALLREDUCE, REDUCE, SCAN = 0, 1, 11, 12, 15
sends, receives, collectives, barriers = (defaultdict(list) for _ in range(4))
forks = {}


def read_messages(rank, records):
    requests = {}
    for order, (time, kind, flags, payload) in enumerate(records):
        if kind == COLLECTIVE:
            sequence, communicator, place, _, root, operation, _, sent, _ = struct.unpack(COLLECTIVE_FIELDS, payload)
            member = {"start": time, "place": place, "is_root": root == rank, "moves": sent or not operation}
            collectives[communicator, sequence, operation].append(member)
            requests[OF_COLLECTIVE, (communicator + sequence) % 2**32] = member
        elif kind == DONE:
            operation = requests.pop((flags & OF_COLLECTIVE, *struct.unpack("<I", payload)), {})
            operation.update(end=time, is_cancelled=flags & CANCELLED)
        elif kind in (SEND, POST, RECEIVE):
            request, communicator, peer, tag, _ = struct.unpack(MESSAGE_FIELDS, payload)
            if kind != RECEIVE:
                requests[0, request] = {"start": time, "order": order, "waits": flags & SYNCHRONOUS}
            if kind == SEND:
                sends[communicator, rank, peer, tag].append(requests[0, request])
            if kind == RECEIVE:
                receives[communicator, peer, rank, tag].append(requests.pop((0, request)) | {"end": time})


def read_barriers(path, records):
    stack = []
    for time, kind, _, payload in records:
        if kind == BEGIN:
            if stack and "team" in stack[-1]:
                stack[-1]["team"]["start"] = time
            stack.append({"start": time})
        elif kind == END:
            region = stack.pop()
            region["end"] = time
            if "team" in region:
                region["team"]["end"] = time
        elif kind == FORK:
            forks[path, payload[:8]] = stack[-1]["start"]
        elif kind == MEMBER:
            # The last region of an implicit task is the team's last barrier, which has no arrival record.
            stack[-1]["team"] = {"joined": time, "start": time}
            barriers[path, payload[:8], "last"].append(stack[-1]["team"])
        elif kind == ARRIVAL:
            barriers[path, payload[:8], payload[12:]].append(stack[-1])


def needs(operation, taker, giver):
    return operation in (BARRIER, ALLREDUCE) and giver["moves"] or operation == BCAST and giver["is_root"] \
        and giver["moves"] or operation == REDUCE and taker["is_root"] and giver["moves"] \
        or operation == SCAN and giver["place"] < taker["place"] and giver["moves"]


def is_early(taker, giver):
    return "end" in taker and taker["end"] < giver["start"]


for path in glob.glob(sys.argv[1] + "/*.tare"):
    file = File(path)
    rank, streams = file.rank, file.streams
    delay = int(sys.argv[2]) if rank == 0 and len(sys.argv) > 2 else 0
    threads = [[(time + delay, *rest) for time, *rest in records] for stream, records in streams.items() if stream]
    read_messages(rank, sorted((record for records in threads for record in records), key=lambda record: record[0]))
    for records in threads:
        read_barriers(path, records)

pairs = [pair for envelope, posted in receives.items()
         for pair in zip([send for send in sends[envelope] if not send.get("is_cancelled")],
                         sorted(posted, key=lambda receive: receive["order"]))]
faults = sum(is_early(receive, send) or bool(send["waits"]) and is_early(send, receive) for send, receive in pairs)
faults += sum(any(needs(key[2], a, b) and is_early(a, b) for a in members for b in members)
              for key, members in collectives.items())
faults += sum(any(is_early(a, b) for a in members for b in members) for members in barriers.values())
faults += sum(member["joined"] < start for team, start in forks.items() for member in barriers.get((*team, "last"), []))
print(len(pairs), len(collectives), len(barriers), faults)
