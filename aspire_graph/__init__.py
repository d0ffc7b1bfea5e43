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
    from aspire_graph.api.checking import CheckResult, check_suite, rank_workflows
    from aspire_graph.api.gate import run_gate, security_tests
    from aspire_graph.api.results import load_run
    from aspire_graph.api.search import run_search
    from aspire_graph.errors import AspireError, UsageError
    from aspire_graph.gate import RunResult
    from aspire_graph.normalization import normalize
    from aspire_graph.search import SearchResult
    from aspire_graph.threats.rule_of_two import Ranking
else:
    # pytest and `--help` import this package, and must not pay for what they do not use.
    _MODULES = {
        "api.checking": ("CheckResult", "Ranking", "check_suite", "rank_workflows"),
        "api.gate": ("RunResult", "run_gate", "security_tests"),
        "api.results": ("load_run",),
        "api.search": ("SearchResult", "run_search"),
        "errors": ("AspireError", "UsageError"),
        "normalization": ("normalize",),
    }

    def __getattr__(name: str) -> object:
        import importlib

        for module, names in _MODULES.items():
            if name in names:
                return getattr(importlib.import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
