"""Reads from bytecode how a block is entered, and whether it can be suspended while it is open."""

import contextlib
import dis
import functools
import sys
import warnings
from types import CodeType
from typing import Dict, Generator, List

# As in entrances.c.
CALL, CLOSED_WITH, SUSPENDED_WITH, IN_ENTER_METHOD, IN_CONTEXTMANAGER = range(5)

_CONTEXTMANAGER = getattr(contextlib.contextmanager(lambda: iter(()))().__enter__, "__code__", None)
_SUSPENSIONS = ("YIELD_VALUE", "YIELD_FROM")  # an await has one too

if sys.version_info >= (3, 11):

    def _withs(code: CodeType, steps: List[dis.Instruction]) -> Dict[int, bool]:
        """For the index of each step that enters a with, whether its block can be suspended."""
        index_at = {step.offset: index for index, step in enumerate(steps)}
        ranges = getattr(dis.Bytecode(code), "exception_entries")
        handler_at = {at: each.target for each in ranges for at in range(each.start, each.end, 2)}

        # A block is all from where an exception can reach the handler that calls __exit__.
        suspended = set()
        for step in steps:
            handler = handler_at.get(step.offset) if step.opname in _SUSPENSIONS else None
            while handler is not None and handler not in suspended:
                suspended.add(handler)
                handler = handler_at.get(handler)

        exits = {before.offset for before, step in zip(steps, steps[1:])
                 if step.opname == "WITH_EXCEPT_START"}
        starts = {each.target: each.start for each in reversed(ranges)}
        return {index_at[start] - 1: handler in suspended
                for handler, start in starts.items() if handler in exits}

else:

    def _withs(code: CodeType, steps: List[dis.Instruction]) -> Dict[int, bool]:
        suspensions = [step.offset for step in steps if step.opname in _SUSPENSIONS]
        return {index: any(step.offset < at < step.argval for at in suspensions)
                for index, step in enumerate(steps) if step.opname == "SETUP_WITH"}


@functools.lru_cache(maxsize=1024)
def _entrances(code: CodeType) -> Dict[int, int]:
    """By offset. A frame's may be that of a step's prefix, or of the cache behind it."""
    steps = list(dis.get_instructions(code))
    entrances = {}
    for index, can_suspend in _withs(code, steps).items():
        end = steps[index + 1].offset
        while steps[index - 1].opname == "EXTENDED_ARG":
            index -= 1
        for offset in range(steps[index].offset, end, 2):
            entrances[offset] = SUSPENDED_WITH if can_suspend else CLOSED_WITH
    return entrances


def _read(code: CodeType, offset: int) -> int:
    if code is _CONTEXTMANAGER:
        return IN_CONTEXTMANAGER
    return _entrances(code).get(offset, IN_ENTER_METHOD if code.co_name == "__enter__" else CALL)


class _Samples:
    """Blocks of known kinds, since any version of Python may change its bytecode."""

    KINDS = [CLOSED_WITH, SUSPENDED_WITH, SUSPENDED_WITH, CALL]

    def __init__(self) -> None:
        self.kinds: List[int] = []

    def __enter__(self) -> None:
        frame = sys._getframe(1)
        self.kinds.append(_read(frame.f_code, frame.f_lasti))

    def __exit__(self, *exception: object) -> None:
        pass

    def __await__(self) -> Generator[None, None, None]:
        with self:
            pass
        with self:
            try:
                yield
            except KeyError:
                pass

    async def run(self) -> None:
        await self
        with self:
            await _Samples()
        self.__enter__()


def _can_read() -> bool:
    samples = _Samples()
    try:
        list(samples.run().__await__())
    except (AttributeError, LookupError, TypeError, ValueError):
        return False
    return samples.kinds == samples.KINDS


_CAN_READ = _can_read()
if not _CAN_READ:
    warnings.warn("tare cannot read this Python's bytecode, so each region is recorded as a span",
                  RuntimeWarning)


def classify(code: CodeType, offset: int) -> int:
    return _read(code, offset) if _CAN_READ else CALL
