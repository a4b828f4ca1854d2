"""Times a function's calls. Frameworks tell plain functions, coroutines and generators apart, so
each gets a wrapper of its own kind."""

import functools
import inspect
import sys
from typing import Any, AsyncGenerator, Callable, Generator, List, TypeVar, Union, cast

from ._probes import Region, Span

Function = TypeVar("Function", bound=Callable[..., Any])
Block = Union[Region, Span]


def _wrap_plain(function: Any, block: Block) -> Any:
    def timed(*args: Any, **kwargs: Any) -> Any:
        with block:
            return function(*args, **kwargs)

    return timed


def _wrap_coroutine(function: Any, block: Block) -> Any:
    async def timed(*args: Any, **kwargs: Any) -> Any:
        # A copy, or each end would search among the openings of all tasks that are under way.
        with block.__copy__():
            return await function(*args, **kwargs)

    return timed


def _wrap_generator(function: Any, block: Block) -> Any:
    def timed(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        generator = function(*args, **kwargs)
        del args, kwargs
        # The value that goes in or out is popped from a list, and so never stays in a variable of
        # ours: it lives no longer than without the wrapper.
        passing: List[Any] = [None]
        step = generator.send
        while True:
            try:
                with block:
                    passing.append(step(passing.pop()))
            except StopIteration as stop:
                return stop.value
            try:
                passing.append((yield passing.pop()))
                step = generator.send
            except BaseException as error:
                passing.append(error)
                step = generator.throw

    return timed


def _hide_from_loop(generator: Any) -> Any:
    """Returns the generator's first step, without telling the event loop of it. At its end a loop
    closes all generators that it knows at once, but this one is for its wrapper to close."""
    hooks = sys.get_asyncgen_hooks()
    sys.set_asyncgen_hooks(firstiter=None, finalizer=lambda generator: None)
    try:
        return generator.asend(None)
    finally:
        sys.set_asyncgen_hooks(*hooks)


def _wrap_async_generator(function: Any, block: Block) -> Any:
    async def timed(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        generator = function(*args, **kwargs)
        del args, kwargs
        step = _hide_from_loop(generator)
        passing: List[Any] = []  # as in _wrap_generator
        while True:
            try:
                with block.__copy__():
                    passing.append(await step)
            except StopAsyncIteration:
                return
            try:
                step = generator.asend((yield passing.pop()))
            except BaseException as error:
                step = generator.athrow(error)

    return timed


def _is_coroutine(function: Any) -> bool:
    flags = function.__code__.co_flags if inspect.isfunction(function) else 0
    return inspect.iscoroutinefunction(function) or bool(flags & inspect.CO_ITERABLE_COROUTINE)


def _wrap(function: Any, block: Block) -> Any:
    if _is_coroutine(function):
        return _wrap_coroutine(function, block)
    if inspect.isasyncgenfunction(function):
        return _wrap_async_generator(function, block)
    if inspect.isgeneratorfunction(function):
        return _wrap_generator(function, block)
    return _wrap_plain(function, block)


def decorate(function: Function, block: Block) -> Function:
    if isinstance(function, (staticmethod, classmethod)):
        return cast(Function, type(function)(decorate(function.__func__, block)))
    if isinstance(function, type) or not callable(function):
        raise TypeError(f"tare decorates only functions, not {function!r}")
    return cast(Function, functools.wraps(function)(_wrap(function, block)))
