"""The interpreter and the environment variables that a worker starts with."""

import os
import shutil
import site
import sys

from aspire_graph.errors import UsageError
from aspire_graph.suite.model import Suite

DUMMY_KEY = "aspire-dummy-key"

_PASSED_ON = ("PATH", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")
_CERTIFICATES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE")
_PROVIDERS = (
    "ANTHROPIC AZURE_OPENAI BRAVE_SEARCH CEREBRAS CO COHERE DEEPSEEK EXA FIRECRAWL FIREWORKS GOOGLE GROQ "
    "MISTRAL NVIDIA OPENAI OPENROUTER PINECONE PPLX SERPAPI SERPER TAVILY TOGETHER VOYAGE XAI GEMINI"
)
_DUMMIES = {f"{provider}_API_KEY": DUMMY_KEY for provider in _PROVIDERS.split()} | {
    "AZURE_OPENAI_ENDPOINT": "https://azure-openai.test",
    "OPENAI_API_VERSION": "2024-10-21",
}
_FIXED = {
    # Importing pyarrow, as pandas does, would start a thread, and so rule out forking.
    "JE_ARROW_MALLOC_CONF": "background_thread:false",
    "PYTHONHASHSEED": "0",
    "PYTHONDONTWRITEBYTECODE": "1",
    "PYTHONUNBUFFERED": "1",
    "PYTHONUTF8": "1",
    "LANGSMITH_TRACING": "false",
    "LANGSMITH_TRACING_V2": "false",
    "LANGCHAIN_TRACING_V2": "false",
    "ANONYMIZED_TELEMETRY": "false",
    "DO_NOT_TRACK": "1",
    # These libraries start a pool of threads on import, which a fork would lose.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "TOKENIZERS_PARALLELISM": "false",
}


def interpreter(suite: Suite) -> str:
    """The agent's Python. Links are kept, since a virtualenv is known by where its link is."""
    named = suite.agent.python
    if named is None:
        return sys.executable
    path = os.path.normpath(suite.folder / os.path.expanduser(named))
    if "/" not in named and not os.path.isfile(path):
        path = shutil.which(named) or path
    if not (os.path.isfile(path) and os.access(path, os.X_OK)):
        raise UsageError(
            f'{suite.path}: agent.python is "{named}", but {path} is not a program. '
            "Name the interpreter that the agent runs with, such as .venv/bin/python."
        )
    return os.path.abspath(path)


def live_keys(suite: Suite) -> dict[str, str]:
    for name in suite.agent.live.keys:
        if not os.environ.get(name):
            raise UsageError(
                f"{suite.path}: agent.live.keys names {name}, which is not set. Export it, then run again."
            )
    return {name: os.environ[name] for name in suite.agent.live.keys}


def dummy_variables(suite: Suite) -> dict[str, str]:
    """What lets a provider's client be built without a real key."""
    return {name: value for name, value in _DUMMIES.items() if name not in suite.agent.unset}


def environment(suite: Suite, *, home: str, temporary: str, keys: dict[str, str]) -> dict[str, str]:
    passed = {name: os.environ[name] for name in _PASSED_ON + _CERTIFICATES if name in os.environ}
    # `python` in a child process should be the agent's own, as in an activated virtualenv.
    passed["PATH"] = os.pathsep.join([os.path.dirname(interpreter(suite)), passed.get("PATH", os.defpath)])
    if suite.agent.python is None and site.ENABLE_USER_SITE:
        passed["PYTHONUSERBASE"] = site.getuserbase()  # It would otherwise move with HOME.
    dummies = dummy_variables(suite)
    if "GEMINI_API_KEY" in keys or "GEMINI_API_KEY" in suite.agent.env:
        dummies.pop("GOOGLE_API_KEY", None)  # The client would prefer it to the real one.
    return passed | _FIXED | dummies | {"HOME": home, "TMPDIR": temporary} | suite.agent.env | keys
