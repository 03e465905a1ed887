"""Python programs whose right stacks are known: python3 python_cases.py CASE

A comment at the end of a line names that line for the tests.
"""
import asyncio, multiprocessing, sys, threading, time


def spin(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        sum(range(20000))  # spin


def rank(number):
    spin(0.1)  # rank


def order():
    sorted(
        [1], key=rank)


def produce():
    yield spin(0.1)  # produce


def consume():
    for _ in produce():  # consume
        pass


async def inner():
    await asyncio.sleep(0)
    spin(0.1)


async def outer():
    await inner()


def größe():
    计算()


def 计算():
    𠀀()


def 𠀀():
    spin(0.1)


def descend(depth):
    return descend(depth - 1) if depth else spin(0.2)


class Shape:
    def __init__(self, seconds):
        if seconds:
            spin(seconds)


def construct():
    for seconds in [0] * 100 + [0.1]:
        Shape(seconds)


def left():
    spin(0.0005)


def right():
    spin(0.0005)


def reuse():
    """Each code object is freed before the next is made, and calls the function of its name."""
    for name in ["left", "right"] * 150:
        scope = {"callee": globals()[name]}
        exec(compile("callee()", "made-for-" + name, "exec"), scope)


def in_thread():
    spin(0.1)


def in_child():
    spin(0.1)


def shapes():
    sys.setrecursionlimit(5000)
    order()
    consume()
    asyncio.run(outer())
    größe()
    construct()
    reuse()
    thread = threading.Thread(target=in_thread)
    child = multiprocessing.get_context("fork").Process(target=in_child)
    for task in (child, thread):
        task.start()
        task.join()
    # Last, because so deep a stack is followed by a long pause in sampling.
    descend(2000)


def catcher():
    try:
        yield
    except ValueError:
        yield spin(0.2)


def delegate():
    yield from catcher()


def throw():
    generator = delegate()
    next(generator)
    generator.throw(ValueError)


def subinterpreter():
    try:
        import _interpreters as interpreters
    except ImportError:
        import _xxsubinterpreters as interpreters
    code = "import time\ndef guest():\n end = time.thread_time() + 0.2\n while time.thread_time() < end: pass\nguest()"
    interpreters.run_string(interpreters.create(), code)


def nap():
    time.sleep(0.5)


def contend():
    spin(0.25)


def waits():
    threads = [threading.Thread(target=work) for work in (nap, contend, contend)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def forever():
    threading.Thread(target=lambda: [nap() for _ in range(100)], daemon=True).start()
    print("ready", flush=True)
    spin(30)


globals()[sys.argv[1]]()
