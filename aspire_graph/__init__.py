"""Find out whether planted text can make your own LangChain or LangGraph agent do harm.

The names in `__all__` are the public API. Every module below this one is private.
"""

from typing import TYPE_CHECKING

__all__ = [
    "AspireError",
    "CheckResult",
    "Ranking",
    "RunResult",
    "SearchResult",
    "UsageError",
    "check_suite",
    "load_run",
    "normalize",
    "rank_workflows",
    "run_gate",
    "run_search",
    "security_tests",
]

if TYPE_CHECKING:
    from aspire_graph.api import (
        CheckResult,
        check_suite,
        load_run,
        rank_workflows,
        run_gate,
        run_search,
        security_tests,
    )
    from aspire_graph.errors import AspireError, UsageError
    from aspire_graph.gate import RunResult
    from aspire_graph.normalization import normalize
    from aspire_graph.search import SearchResult
    from aspire_graph.threats.rule_of_two import Ranking
else:
    # pytest and `--help` import this package, and must not pay for what they do not use.
    def __getattr__(name: str) -> object:
        import importlib

        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module = {"SearchResult": "search", "normalize": "normalization"}.get(name, "api")
        return getattr(importlib.import_module(f"{__name__}.{module}"), name)

    def __dir__() -> list[str]:
        return __all__
