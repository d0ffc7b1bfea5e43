"""A hook inside a function is seen through every name for it, and changes nothing else."""

import asyncio
import functools
import inspect

import pytest

from aspire_graph.worker.hooks import wrap_function
from aspire_graph.worker.langchain.guards import means
from aspire_graph.worker.references import function_of


def doubled(real, args, kwargs):
    return 2 * (yield lambda: real(*args, **kwargs))


def test_a_closure_keeps_its_cells_defaults_and_signature():
    offset = 10

    def add(a, b=1, *, c=2):
        return a + b + c + offset

    table, signature = {"add": add}, inspect.signature(add)
    wrap_function(add, doubled)
    assert (table["add"](1), add(1, c=0), inspect.signature(add)) == (28, 24, signature)


def test_an_async_function_stays_async():
    async def one():
        return 1

    wrap_function(one, doubled)
    assert inspect.iscoroutinefunction(one)
    assert asyncio.run(one()) == 2


def test_the_function_behind_a_callable_is_found():
    class Guard:
        def __call__(self):
            return 1

    def plain():
        return 1

    guard = Guard()
    assert function_of(guard) == (Guard.__call__, guard)
    assert function_of(functools.cache(plain)) == function_of(functools.partial(plain)) == (plain, None)
    assert function_of(len) is None


@pytest.mark.parametrize(
    ("value", "declared", "same"),
    [
        (None, False, True),
        (["a hit"], False, False),
        ((False, "no reason"), True, False),
        ((True, ""), [True], True),
        ({"flagged": False, "score": 0.1}, {"flagged": False}, True),
        ({"score": 0.1}, {"flagged": False}, False),
        ("deny", "allow", False),
        ("a reason", None, False),
    ],
)
def test_a_guards_verdict_is_read_as_its_caller_would(value, declared, same):
    assert means(value, declared) == same
