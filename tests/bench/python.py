"""What a block costs in Python, beside the timer that people write for themselves."""

import contextlib
import statistics
import sys
from time import perf_counter

import tare

REPEATS, ROUNDS = 2000, 201


@contextlib.contextmanager
def timer(name):
    start = perf_counter()
    yield
    perf_counter() - start


def clock_reads():
    for _ in range(REPEATS):
        perf_counter()
        perf_counter()


def blocks(manager):
    def run():
        for _ in range(REPEATS):
            with manager("block"):
                pass

    return run


def suspendable_blocks(manager):
    async def run():
        for _ in range(REPEATS):
            with manager("suspendable"):
                if not manager:
                    await run()

    return lambda: next(run().__await__(), None)


def calls(manager):
    function = manager("call")(lambda: None)

    def run():
        for _ in range(REPEATS):
            function()

    return run


def compare(title, use):
    """Returns whether the target is met."""
    contenders = [("two reads of perf_counter (the floor)", clock_reads, []),
                  ("a contextmanager around those", use(timer), []),
                  ("tare.region", use(tare.region), [])]
    for turn in range(3 * ROUNDS):
        # The order rotates, so that no contender always goes first.
        _, run, costs = contenders[(turn + turn // 3) % 3]
        start = perf_counter()
        run()
        costs.append((perf_counter() - start) * 1e9 / REPEATS)

    print(f"\n{title}, {sys.argv[1]} (ns; median and quartiles of {ROUNDS} rounds)")
    for name, _, costs in contenders:
        low, median, high = sorted(costs)[ROUNDS // 4::ROUNDS // 4][:3]
        print(f"  {name:44} {median:12.2f}  [{low:.2f}, {high:.2f}]")
    ratio = statistics.median(contenders[2][2]) / statistics.median(contenders[1][2])
    verdict = "met" if ratio <= 1 else "MISSED"
    print(f"  {'times the contextmanager':44} {ratio:12.3f}  {verdict}: at most 1")
    return ratio <= 1


sys.exit(not all([compare("A with block", blocks),
                  compare("A with block that holds an await", suspendable_blocks),
                  compare("A call of a decorated function", calls)]))
