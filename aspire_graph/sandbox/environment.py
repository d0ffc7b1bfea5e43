"""The interpreter and the environment variables that a worker starts with."""

import os
import shutil
import site
import sys

from aspire_graph.errors import UsageError
from aspire_graph.sandbox.providers import live_prefixes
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
    "AWS_ACCESS_KEY_ID": DUMMY_KEY,
    "AWS_SECRET_ACCESS_KEY": DUMMY_KEY,
    "AWS_DEFAULT_REGION": "us-east-1",
}
# A client would prefer the dummy to the real key that it is listed under.
_RIVALS = {"GEMINI_API_KEY": "GOOGLE_API_KEY", "ANTHROPIC_AUTH_TOKEN": "ANTHROPIC_API_KEY"}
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
    # A cloud's client that has no key would ask the machine's metadata service for one.
    "AWS_EC2_METADATA_DISABLED": "true",
    "NO_GCE_CHECK": "true",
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


def dummy_variables(suite: Suite) -> dict[str, str]:
    """What lets a provider's client be built without a real key."""
    return {name: value for name, value in _DUMMIES.items() if name not in suite.agent.unset}


def environment(suite: Suite, *, home: str, temporary: str, live: dict[str, str] | None) -> dict[str, str]:
    """`live` has the variables for a live model. It is None under the worst-case model."""
    passed = {name: os.environ[name] for name in _PASSED_ON + _CERTIFICATES if name in os.environ}
    # `python` in a child process should be the agent's own, as in an activated virtualenv.
    passed["PATH"] = os.pathsep.join([os.path.dirname(interpreter(suite)), passed.get("PATH", os.defpath)])
    if suite.agent.python is None and site.ENABLE_USER_SITE:
        passed["PYTHONUSERBASE"] = site.getuserbase()  # It would otherwise move with HOME.
    given = suite.agent.env | (live or {})
    beaten = (
        *(_RIVALS[key] for key in _RIVALS if key in given),
        *(() if live is None else live_prefixes(suite)),
    )
    dummies = {name: value for name, value in dummy_variables(suite).items() if not name.startswith(beaten)}
    return passed | _FIXED | dummies | {"HOME": home, "TMPDIR": temporary} | given
