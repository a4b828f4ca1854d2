"""Writes and reads trace files by tare-trace(5) alone, so that no fault of tare's hides itself."""
import struct
import subprocess

TIME, BEGIN, END, SPAN_BEGIN, SPAN_END, MARK, VALUE, SAMPLE, STALL, COST = range(1, 11)
NAME, PROPERTY, MEMBER, ARRIVAL, CREATION, FORK = range(14, 20)
SEND, POST, RECEIVE, DONE, COLLECTIVE, PROBE, SKIPPED, COMMUNICATOR = range(24, 32)
RUN = 33
BLOCKING, CANCELLED, SYNCHRONOUS, OF_COLLECTIVE, WHOLE = 1, 2, 8, 64, 128
ANY = -1
MESSAGE_FIELDS, COLLECTIVE_FIELDS = "<IQiiQ", "<IQIIiHHQQ"
BLOCK, EVENTS = 4096, 0x73747665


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
    if not data[20] & 2:
        return data
    size, first = struct.unpack_from("<QQ", data, 384)
    planes = subprocess.run(["zstd", "-d"], input=data[first:], capture_output=True, check=True).stdout
    whole = bytearray(len(planes))
    for piece in range(0, len(planes), 32768):
        for byte in range(4):
            whole[piece + byte:piece + 32768:4] = planes[piece + 8192 * byte:piece + 8192 * (byte + 1)]
    return bytes(whole[:size])


def records_in(words, ticks):
    """It knows the forms that `tare compensate` writes."""
    slots, at = [None] * 64, 0
    while at < len(words) and words[at]:
        word = words[at]
        at += 1
        if word >> 31:
            ticks += word % 2**19
            yield ticks, BEGIN, 0, struct.pack("<I", word >> 19 & 4095)
            continue
        if word >> 30:
            ticks += word % 2**29
            yield ticks, END, 0, b""
            continue
        if word >> 28 == 3:
            ticks += word % 2**16
            slot, step = word >> 22 & 63, (word >> 16 & 63) - 31
            word, (first, *rest) = slots[slot]
            payload = [(first + step) % 2**32, *rest]
            slots[slot] = word, payload
        else:
            ticks += words[at]
            payload = words[at + 1:at + 1 + word % 2**16]
            at += 1 + len(payload)
            if word >> 24 >= MEMBER and word >> 24 not in (32, RUN) and 1 <= len(payload) <= 11:
                mixed = word + sum(value * (2 * i + 1) ** 2 for i, value in enumerate(payload) if i)
                slot = mixed * 0x9e3779b1 % 2**32 >> 26
                slots[slot ^ 1], slots[slot] = slots[slot], (word, payload)
        if word >> 24 == TIME:
            ticks = payload[0] | payload[1] << 32
        else:
            yield ticks, word >> 24, word >> 16 & 255, struct.pack(f"<{len(payload)}I", *payload)


def read(path):
    """Returns the rank, and the records of each stream."""
    with open(path, "rb") as file:
        data = unpacked(file.read())
    streams, at = {}, struct.unpack_from("<I", data, 16)[0]
    while at < len(data):
        magic, size, stream, _, ticks = struct.unpack_from("<IIIiQ", data, at)
        if magic == EVENTS:
            words = struct.unpack_from(f"<{size // 4 - 10}I", data, at + 40)
            streams.setdefault(stream, []).extend(records_in(words, ticks))
        at += -(-size // BLOCK) * BLOCK or BLOCK
    return struct.unpack_from("<i", data, 36)[0], streams
