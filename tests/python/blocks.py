"""Each way to open a block. blocks.sh has what must be in the trace. It runs on Python 3.6 too."""

import asyncio
import contextlib
import inspect
import pickle
import threading
import time
import types
import unittest
import weakref

import tare

NAP = 0.05


def run(*coroutines):
    async def gather():
        return await asyncio.gather(*coroutines)

    loop = asyncio.new_event_loop()
    troubles = []
    loop.set_exception_handler(lambda loop, context: troubles.append(context))
    results = loop.run_until_complete(gather())
    loop.run_until_complete(loop.shutdown_asyncgens())
    loop.close()
    assert not troubles, troubles
    return results


@contextlib.contextmanager
def helper(name):
    with tare.region(name):
        yield


class Wrapper:
    def __init__(self, name):
        self.region = tare.region(name)

    def __enter__(self):
        self.region.__enter__()

    def __exit__(self, *exception):
        self.region.__exit__(*exception)


class Plain(unittest.TestCase):
    def test_nesting_and_exceptions(self):
        with tare.region("outer"), self.assertRaises(KeyError):
            with tare.region(name="raises"):
                raise KeyError

    def test_decorator(self):
        @tare.region("recursive")
        def factorial(number, *, unit=1):
            """Its text."""
            return number * factorial(number - 1, unit=unit) if number else unit

        self.assertEqual(factorial(2, unit=5), 10)
        self.assertEqual((factorial.__name__, factorial.__doc__), ("factorial", "Its text."))
        self.assertEqual(str(inspect.signature(factorial)), "(number, *, unit=1)")

    def test_methods(self):
        class Shape:
            plain = tare.region("method")(lambda self: self)
            static = tare.region("method")(staticmethod(lambda: 1))
            of_class = tare.region("method")(classmethod(lambda cls: cls))

        shape = Shape()
        self.assertEqual((shape.plain(), shape.static(), shape.of_class()), (shape, 1, Shape))

    def test_own_context_managers(self):
        with helper("helper"), Wrapper("wrapper"):
            pass
        with contextlib.ExitStack() as stack:
            with tare.region("left first"):
                stack.enter_context(tare.region("stacked"))

    def test_pickling(self):
        with pickle.loads(pickle.dumps(tare.region("pickled"))):
            pass

    def test_long_block(self):
        exec("with tare.region('long'):\n" + "    x = len('')\n" * 500, {"tare": tare})

    def test_one_object_in_threads(self):
        shared, all_inside = tare.region("threads"), threading.Barrier(4)

        def work():
            with shared, Wrapper("in thread"):
                all_inside.wait()

        threads = [threading.Thread(target=work) for _ in range(4)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()

    def test_points(self):
        with tare.span("span"):
            tare.mark("mark \udcff é")
            tare.value("value", 3)
            tare.value("value", 0.5)
        first = tare.span_id()
        self.assertNotEqual(first, tare.span_id())
        tare.span_begin("by id", first)
        tare.span_begin("by id", -1)
        tare.span_end("by id", -1)
        other = threading.Thread(target=tare.span_end, args=("by id", first))
        other.start()
        other.join()

    def test_bad_input(self):
        self.assertRaisesRegex(TypeError, "is a str, not <built-in function len>", tare.region, len)
        self.assertRaisesRegex(TypeError, "is a str, not b'x'", tare.mark, b"x")
        self.assertRaisesRegex(ValueError, "null", tare.span, "a\0b")
        self.assertRaises(TypeError, tare.region)
        self.assertRaises(TypeError, tare.value, "value", "1")
        self.assertRaises(TypeError, tare.span_begin, "by id", 1.5)
        self.assertRaisesRegex(TypeError, "only functions", tare.region("class"), Wrapper)


class Generators(unittest.TestCase):
    def test_blocks(self):
        def steps():
            with tare.region("over yield"):
                with tare.region("between yields"):
                    pass
                try:
                    raise KeyError
                except KeyError:
                    yield
            with helper("helper over yield"), Wrapper("wrapper over yield"):
                yield from [1]
            with helper("helper between yields"):
                pass

        for _ in zip(steps(), steps()):  # the second is left open, and closed by its end of life
            with tare.region("consumer"):
                pass

    def test_decorator(self):
        @tare.region("generator")
        def echo():
            try:
                yield (yield 1)
            except KeyError:
                yield "caught"
            return "result"

        generator = echo()
        self.assertTrue(inspect.isgeneratorfunction(echo))
        self.assertEqual((next(generator), generator.send(2)), (1, 2))
        with tare.region("consumer"):
            pass
        self.assertEqual(generator.throw(KeyError()), "caught")
        self.assertRaisesRegex(StopIteration, "result", next, generator)

    def test_closing_and_lifetime(self):
        closed = []

        @tare.region("closed")
        def items():
            try:
                yield set()
            finally:
                closed.append(True)

        generator = items()
        self.assertIsNone(weakref.ref(next(generator))())
        generator.close()
        self.assertTrue(closed)


class Tasks(unittest.TestCase):
    def test_blocks(self):
        async def work():
            with tare.region("over await"):
                await asyncio.sleep(NAP)
                with tare.region("between awaits"):
                    pass

        run(work(), work(), work())

    def test_one_object_in_tasks(self):
        shared = tare.region("shared")

        # If the ends were swapped, the second would last no time.
        async def first(has_begun, has_ended):
            with shared:
                time.sleep(NAP)
                await has_begun
            has_ended.set_result(None)

        async def second(has_begun, has_ended):
            with shared:
                has_begun.set_result(None)
                await has_ended
                time.sleep(NAP)

        async def both():
            futures = asyncio.Future(), asyncio.Future()
            task = asyncio.ensure_future(first(*futures))
            await asyncio.sleep(0)
            await second(*futures)
            await task

        run(both())

    def test_decorator(self):
        @tare.region("coroutine")
        async def nap(seconds):
            await asyncio.sleep(seconds)
            return seconds

        @tare.region("coroutine")
        @types.coroutine
        def old_style():
            yield from nap.__wrapped__(NAP)

        async def cancelled():
            with self.assertRaises(asyncio.TimeoutError):
                await asyncio.wait_for(nap(60), 2 * NAP)

        self.assertTrue(inspect.iscoroutinefunction(nap))
        self.assertEqual(run(nap(NAP), old_style(), cancelled()), [NAP, None, None])

    def test_async_generator(self):
        closed = []

        @tare.region("async generator")
        async def echo():
            try:
                yield (yield 1)
            except KeyError:
                yield "caught"
            finally:
                await asyncio.sleep(0)
                closed.append(True)

        async def use(whole, left_open):
            items = [await whole.asend(None), await whole.asend(2), await whole.athrow(KeyError())]
            await left_open.asend(None)
            return items + [item async for item in whole]

        generators = echo(), echo()
        self.assertTrue(inspect.isasyncgenfunction(echo))
        self.assertEqual(run(use(*generators)), [[1, 2, "caught"]])
        self.assertEqual(closed, [True, True])


unittest.main()
