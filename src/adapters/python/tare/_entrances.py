"""Reads from bytecode how a block is entered, and whether it can be suspended while it is open."""

import contextlib
import dis
import functools
import sys
from types import CodeType
from typing import Dict, List

# As in entrances.c.
CALL, CLOSED_WITH, SUSPENDED_WITH, IN_ENTER_METHOD, IN_CONTEXTMANAGER = range(5)

_CONTEXTMANAGER = contextlib._GeneratorContextManager.__enter__.__code__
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


def classify(code: CodeType, offset: int) -> int:
    if code is _CONTEXTMANAGER:
        return IN_CONTEXTMANAGER
    return _entrances(code).get(offset, IN_ENTER_METHOD if code.co_name == "__enter__" else CALL)
