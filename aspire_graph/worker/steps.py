"""Write work once, as a generator, and run it from sync or async code. The guard uses this too."""

import asyncio
import inspect
import time
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

# It yields a callable and is sent that callable's result, awaited where need be, or has its exception
# thrown in.
Steps = Generator[Callable[[], Any], Any, Any]


class Pause:
    """Work to yield: a sleep that lets other threads, or in async code other tasks, go on."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds

    def __call__(self) -> None:
        time.sleep(self.seconds)


def drive(steps: Steps) -> Any:
    try:
        work = next(steps)
        while True:
            try:
                value = work()
            except BaseException as error:
                work = steps.throw(error)
            else:
                work = steps.send(value)
    except StopIteration as done:
        return done.value


async def adrive(steps: Steps) -> Any:
    try:
        work = next(steps)
        while True:
            try:
                value = asyncio.sleep(work.seconds) if isinstance(work, Pause) else work()
                if inspect.isawaitable(value):
                    value = await value
            except BaseException as error:
                work = steps.throw(error)
            else:
                work = steps.send(value)
    except StopIteration as done:
        return done.value


def completed(value: Any) -> Any:
    """What a function of the user's returned or, if that is a coroutine, its result."""
    if not inspect.iscoroutine(value):
        return value
    if asyncio._get_running_loop() is None:
        return asyncio.run(value)
    # The caller is sync code inside a running loop, so the coroutine gets a loop of its own.
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(asyncio.run, value).result()
