"""Reads from bytecode how a block is entered, and whether it can be suspended while it is open.

An entrance is the instruction that calls the block's __enter__."""

import contextlib
import dis
import functools
import sys
import warnings
from types import CodeType
from typing import Dict, Generator, List, Set

# The kinds of entrance, as in entrances.c.
CALL = 0  # none of the others, so nothing is known of when the block ends
CLOSED_WITH = 1  # a with statement that holds no yield or await
SUSPENDED_WITH = 2  # a with statement that holds one
IN_ENTER_METHOD = 3  # a call in the __enter__ of another context manager
IN_CONTEXTMANAGER = 4  # contextlib.contextmanager, which runs a generator up to its yield

_INSTRUCTION_SIZE = 2

# The code of the __enter__ that all of contextlib.contextmanager's objects have.
_CONTEXTMANAGER = getattr(contextlib.contextmanager(lambda: iter(()))().__enter__, "__code__", None)
_SUSPENSIONS = ("YIELD_VALUE", "YIELD_FROM")  # an await has one too

if sys.version_info >= (3, 11):

    def _suspended_handlers(steps: List[dis.Instruction], handler_at: Dict[int, int]) -> Set[int]:
        """The offsets of the handlers that an exception can reach from a yield or an await."""
        suspended = set()
        for step in steps:
            handler = handler_at.get(step.offset) if step.opname in _SUSPENSIONS else None
            while handler is not None and handler not in suspended:
                suspended.add(handler)
                handler = handler_at.get(handler)
        return suspended

    def _with_statements(code: CodeType, steps: List[dis.Instruction]) -> Dict[int, bool]:
        """For the index of each step that enters a with, whether its block can be suspended.

        A block is all the code from which an exception can reach the handler that calls __exit__.
        """
        entries = getattr(dis.Bytecode(code), "exception_entries")
        handler_at: Dict[int, int] = {}
        first_covered: Dict[int, int] = {}  # by handler
        for entry in entries:
            first_covered.setdefault(entry.target, entry.start)
            for offset in range(entry.start, entry.end, _INSTRUCTION_SIZE):
                handler_at[offset] = entry.target

        suspended = _suspended_handlers(steps, handler_at)
        exit_handlers = {before.offset for before, step in zip(steps, steps[1:])
                         if step.opname == "WITH_EXCEPT_START"}
        index_at = {step.offset: index for index, step in enumerate(steps)}
        return {index_at[start] - 1: handler in suspended
                for handler, start in first_covered.items() if handler in exit_handlers}

else:

    def _with_statements(code: CodeType, steps: List[dis.Instruction]) -> Dict[int, bool]:
        """The same, where a block lies between its SETUP_WITH and the target of that."""
        suspensions = [step.offset for step in steps if step.opname in _SUSPENSIONS]
        return {index: any(step.offset < at < step.argval for at in suspensions)
                for index, step in enumerate(steps) if step.opname == "SETUP_WITH"}


@functools.lru_cache(maxsize=1024)
def _entrances(code: CodeType) -> Dict[int, int]:
    """The kind of each with statement, by every offset that a frame may report as it enters.

    That may also be the offset of an EXTENDED_ARG before the step, or of the cache after it.
    """
    steps = list(dis.get_instructions(code))
    entrances = {}
    for index, can_suspend in _with_statements(code, steps).items():
        first = index
        while steps[first - 1].opname == "EXTENDED_ARG":
            first -= 1
        for offset in range(steps[first].offset, steps[index + 1].offset, _INSTRUCTION_SIZE):
            entrances[offset] = SUSPENDED_WITH if can_suspend else CLOSED_WITH
    return entrances


def _read(code: CodeType, offset: int) -> int:
    if code is _CONTEXTMANAGER:
        return IN_CONTEXTMANAGER
    return _entrances(code).get(offset, IN_ENTER_METHOD if code.co_name == "__enter__" else CALL)


class _Samples:
    """Blocks of known kinds, to check _read with: any version of Python may change its bytecode."""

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
    """The kind of the entrance at this offset. entrances.c calls it."""
    return _read(code, offset) if _CAN_READ else CALL
