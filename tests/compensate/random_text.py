"""random_text.py SEED: prints a possible run of four ranks as pj_dump would, with times that binary holds exactly.

Some gaps are shorter than an overhead of 0.125. Messages of 4096 bytes or more may wait for their receives.
"""
import random
import sys

RANKS, STEPS = 4, 150
SIZES = (64, 1024, 4096, 8192)

random.seed(int(sys.argv[1]))


def some_time():
    return random.choice((random.randint(1, 12), random.randint(12, 200))) / 64


now = [some_time() for _ in range(RANKS)]
marks = [0] * RANKS
states, links = [[] for _ in range(RANKS)], []


def advance(rank, *after):
    now[rank] = max([now[rank], *after]) + some_time()
    return now[rank]


def add_state(rank, start, end, name, mark=None, depth=0):
    fields = [f"rank{rank}", "STATE", start, end, end - start, depth, name]
    states[rank].append(fields if mark is None else [*fields, mark])


def add_link(kind, source, target, start, end, mark, size):
    links.append(["root", "LINK", start, end, end - start, kind, f"rank{source}", f"rank{target}", mark, size])


def next_mark(rank):
    marks[rank] += 1
    return marks[rank] - 1


def work(rank, depth=0):
    start = advance(rank)
    for _ in range(random.randint(0, 2 - depth)):
        work(rank, depth + 1)
    add_state(rank, start, advance(rank), "work", depth=depth)


def message(source, target):
    name, size = random.choice(("MPI_Send", "MPI_Ssend", "MPI_Isend")), random.choice(SIZES)
    mark, send_start, receive_start = next_mark(source), advance(source), advance(target)
    waits = name == "MPI_Ssend" or name == "MPI_Send" and size >= 4096 and random.random() < 0.8
    add_state(source, send_start, advance(source, receive_start if waits else 0), name, mark)
    add_state(target, receive_start, advance(target, send_start), "MPI_Recv")
    add_link("PTP", source, target, send_start, now[target], mark, size)
    if name == "MPI_Isend":
        wait_start = advance(source)
        add_state(source, wait_start, advance(source, now[target] if size >= 4096 else 0), "MPI_Wait", mark)


def meeting():
    name, starts = random.choice(("MPI_Barrier", "MPI_Allreduce")), [advance(rank) for rank in range(RANKS)]
    for rank in range(RANKS):
        add_state(rank, starts[rank], advance(rank, *starts), name)


def scatter(root):
    size, mark, starts = random.choice(SIZES), next_mark(root), [advance(rank) for rank in range(RANKS)]
    add_state(root, starts[root], advance(root, max(starts) if size >= 4096 else 0), "MPI_Scatter", mark)
    for rank in set(range(RANKS)) - {root}:
        add_state(rank, starts[rank], advance(rank, starts[root]), "MPI_Scatter")
        add_link("1TN", root, rank, starts[root], now[rank], mark, size)


def gather(root):
    size, starts = random.choice(SIZES), [advance(rank) for rank in range(RANKS)]
    add_state(root, starts[root], advance(root, *starts), "MPI_Gather")
    for rank in set(range(RANKS)) - {root}:
        mark = next_mark(rank)
        add_state(rank, starts[rank], advance(rank, starts[root] if size >= 4096 else 0), "MPI_Gather", mark)
        add_link("NT1", rank, root, starts[rank], now[root], mark, size)


for _ in range(STEPS):
    one, other = random.sample(range(RANKS), 2)
    step, *arguments = random.choices(
        [(work, one), (message, one, other), (meeting,), (scatter, one), (gather, one)], (8, 8, 1, 1, 1))[0]
    step(*arguments)

for fields in links:
    print("Link", *fields, sep=", ")
for own in states:
    for fields in sorted(own, key=lambda fields: fields[2]):
        print("State", *fields, sep=", ")
