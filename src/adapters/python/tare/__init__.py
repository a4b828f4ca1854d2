"""Regions, spans, marks and values, and the tables of a trace. tare-python(3) is the manual."""

import sys
from typing import Any, Callable, TypeVar, Union

# The objects of a free-threaded build have another layout, so the extension would crash it.
if "t" in sys.abiflags:
    raise ImportError("tare does not work with a free-threaded build of Python")

from ._probes import Region, Span, mark, pause, resume, span_begin, span_end, span_id, value
from ._report import ReportError, ReportWarning, report

__all__ = ["ReportError", "ReportWarning", "mark", "pause", "region", "report", "resume", "span",
           "span_begin", "span_end", "span_id", "value"]

_Function = TypeVar("_Function", bound=Callable[..., Any])


def _decorate(block: Union[Region, Span], function: _Function) -> _Function:
    from ._decorators import decorate  # which loads inspect, and so takes milliseconds

    return decorate(function, block)


class region(Region):
    """Time a with block, or each call of a function, under a name.

    A block that can be suspended by a yield or an await is recorded as a span.
    """

    __slots__ = ()

    def __call__(self, function: _Function) -> _Function:
        return _decorate(self, function)


class span(Span):
    """As region, but always a span, which may overlap others and exists only in traces."""

    __slots__ = ()

    def __call__(self, function: _Function) -> _Function:
        return _decorate(self, function)
