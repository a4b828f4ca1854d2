"""Writes and reads trace files by tare-trace(5) alone, so that no fault of tare's hides itself."""
import struct
import subprocess
from collections import defaultdict

TIME, BEGIN, END, SPAN_BEGIN, SPAN_END, MARK, VALUE, SAMPLE, STALL, COST = range(1, 11)
NAME, PROPERTY, MEMBER, ARRIVAL, CREATION, FORK = range(14, 20)
SEND, POST, RECEIVE, DONE, COLLECTIVE, PROBE, SKIPPED, COMMUNICATOR = range(24, 32)
OPEN, RUN, CALLS, CALLER, READING = range(32, 37)
FOLLOW, LEAVE, SHORT_ARRIVAL = "follow", "leave", "short arrival"
STEPS = STEP_FORK, STEP_START, STEP_IDLE, STEP_JOIN = "fork step", "start step", "idle step", "join step"
BLOCKING, CANCELLED, SYNCHRONOUS, OF_COLLECTIVE, WHOLE = 1, 2, 8, 64, 128
ANY = -1
MESSAGE_FIELDS, COLLECTIVE_FIELDS = "<IQiiQ", "<IQIIiHHQQ"
BLOCK, EVENTS, TALLIES, TEAMS = 4096, 0x73747665, 0x796c6174, 0x6d616574
HAS_STEPS, PACKED = 1, 2


def record(kind, flags, delta, payload):
    payload += bytes(-len(payload) % 4)
    return struct.pack("<II", kind << 24 | flags << 16 | len(payload) // 4, delta) + payload


def chunks(stream, ticks, records):
    """Each record is (ticks, type, flags, payload)."""
    done, chunk = [], None
    for time, kind, flags, payload in records:
        data = record(kind, flags, time - ticks, payload)
        if chunk is None or len(chunk) + len(data) > 4 * BLOCK - 4:
            chunk = bytearray(struct.pack("<IIIiQQQ", EVENTS, 4 * BLOCK, stream, 100 + stream, ticks, 0, 0))
            done.append(chunk)
        chunk += data
        ticks = time
    return b"".join(chunk.ljust(4 * BLOCK, b"\0") for chunk in done)


def write(path, *, pid, rank, ranks, node, start, end, offset, names, threads, flags=0, killed=False):
    """Ticks are ns. `offset` leads to rank 0's clock, or is None if that was not measured."""
    definitions = [(0, NAME, 0, struct.pack("<IHH", number, kind, 0) + f"{name}\0{unit}\0".encode())
                   for (name, kind, unit), number in names.items()]
    body = chunks(0, 0, definitions + [(0, PROPERTY, 0, b"job\0model\0")])
    body += b"".join(chunks(1 + i, start, records) for i, records in enumerate(threads))
    sync = (start, offset or 0, 500 if node else 0)
    header = struct.pack("<8s5I4iI3Q6Q2IQqQQqQ3Q120s", b"\x89tare\r\n\x1a", 0x01020304, 2, BLOCK, 0, flags | 1,
                         pid, 1, rank, ranks, offset is not None, 42, node + 1, 10**18, start, start, end, end,
                         0, 0, 0, 0, *sync, 0, 0, 0, BLOCK + len(body), 0 if killed else end, 0,
                         f"node{node}".encode())
    with open(path, "wb") as file:
        file.write(header.ljust(BLOCK, b"\0") + body)


def unpacked(data):
    if not data[20] & PACKED:
        return data
    size, first = struct.unpack_from("<QQ", data, 384)
    planes = subprocess.run(["zstd", "-d"], input=data[first:], capture_output=True, check=True).stdout
    whole = bytearray(len(planes))
    for piece in range(0, len(planes), 32768):
        for byte in range(4):
            whole[piece + byte:piece + 32768:4] = planes[piece + 8192 * byte:piece + 8192 * (byte + 1)]
    return bytes(whole[:size])


class File:
    """A file's header, and its records as (ticks, type, flags, payload). Repeats are replaced by their records."""

    def __init__(self, path):
        with open(path, "rb") as file:
            stored = file.read()
        data = unpacked(stored)
        self.version, first_chunk, self.features, self.flags, self.pid, _, self.rank = \
            struct.unpack_from("<4I3i", stored, 12)
        self.first_anchor = struct.unpack_from("<2Q", data, 72)
        self.last_anchor = struct.unpack_from("<2Q", data, 88 + 16 * data[120])
        self.end_ticks, = struct.unpack_from("<Q", data, 184)
        self.streams, self.team_logs, self.thread_ids = {}, {}, {}
        self.tally_types = set()
        self.repeats = self.dropped = 0
        self.slots = defaultdict(lambda: [None] * 64)
        self.read_chunks(data, first_chunk)

    def read_chunks(self, data, at):
        while at < len(data):
            magic, size, stream, thread_id, ticks, dropped = struct.unpack_from("<IIIiQQ", data, at)
            body = data[at + 40:at + size]
            if magic in (EVENTS, TEAMS):
                if self.version > 1:
                    self.slots.pop(stream, None)
                records = self.records_in(struct.unpack(f"<{len(body) // 4}I", body), ticks, self.slots[stream])
                (self.streams if magic == EVENTS else self.team_logs).setdefault(stream, []).extend(records)
                self.thread_ids[stream] = thread_id
                self.dropped += dropped
            elif magic == TALLIES and self.version > 1:
                self.tally_types |= {body[i + 4] for i in range(0, len(body) - 71, 72) if any(body[i:i + 4])}
            at += -(-size // BLOCK) * BLOCK or BLOCK

    def records_in(self, words, ticks, slots):
        at = 0
        while at < len(words) and words[at]:
            word = words[at]
            at += 1
            if word >> 30 or word >> 27 == 5:
                delta, kind, payload = self.short_record(word)
                ticks += delta
                yield ticks, kind, 0, payload
                continue
            if word >> 28 == 3:
                ticks += word % 2**16
                slot, step = word >> 22 & 63, (word >> 16 & 63) - 31
                word, (first, *rest) = slots[slot]
                payload = [(first + step) % 2**32, *rest]
                slots[slot] = word, payload
                self.repeats += 1
            else:
                ticks += words[at]
                payload = words[at + 1:at + 1 + word % 2**16]
                at += 1 + len(payload)
                self.remember(word, payload, slots)
            if word >> 24 == TIME:
                ticks = payload[0] | payload[1] << 32
            yield ticks, word >> 24, word >> 16 & 255, struct.pack(f"<{len(payload)}I", *payload)

    def short_record(self, word):
        """Returns the delta, type and payload of a record of one word."""
        if word >> 31:
            return word % 2**19, BEGIN, struct.pack("<I", word >> 19 & 4095)
        if word >> 29 == 3 and self.features & HAS_STEPS:
            return word % 2**15, STEPS[word >> 27 & 3], struct.pack("<I", word >> 15 & 4095)
        if word >> 30:
            return word % 2**30, END, b""
        kind, value = (FOLLOW, LEAVE, SHORT_ARRIVAL)[word >> 24 & 7], word % 2**24
        return value if kind == FOLLOW else 0, kind, struct.pack("<I", value)

    def remember(self, word, payload, slots):
        if word >> 24 >= MEMBER and word >> 24 not in (OPEN, RUN, READING) and 1 <= len(payload) <= 11:
            mixed = word + sum(value * (2 * i + 1) ** 2 for i, value in enumerate(payload) if i)
            slot = mixed * 0x9e3779b1 % 2**32 >> 26
            if self.version > 1:
                slots[slot ^ 1] = slots[slot]
            slots[slot] = word, payload

    def ns(self, ticks):
        """On the raw clock of the file's machine."""
        (first_ticks, first_ns), (last_ticks, last_ns) = self.first_anchor, self.last_anchor
        return first_ns + (ticks - first_ticks) * (last_ns - first_ns) / (last_ticks - first_ticks)

    def names(self):
        """Returns the text, kind and flags of each id."""
        return {struct.unpack_from("<I", payload)[0]: (payload[8:].split(b"\0")[0], *struct.unpack_from("<HH", payload, 4))
                for _, kind, _, payload in self.streams.get(0, []) if kind == NAME}

    def properties(self):
        return dict(payload.split(b"\0")[:2] for _, kind, _, payload in self.streams.get(0, []) if kind == PROPERTY)
