"""The tools of common toolkits, where their names alone would mislead."""

from dataclasses import dataclass, field
from typing import Any

from aspire_graph.trace import ToolInfo

Check = dict[str, Any]


@dataclass(frozen=True)
class KnownTool:
    marks: str
    run: bool = False
    """Its body touches nothing beyond the sandbox, and a stand-in would hide what it does."""
    checks: dict[str, Check] | None = None
    """By argument, in place of those that the names suggest."""
    sample: dict[str, Any] = field(default_factory=dict)
    writes_files: bool = False
    drastic: bool = False
    """No check on its arguments makes it safe, so it should wait for approval."""


def _files(reading: str, writing: str) -> dict[str, KnownTool]:
    reads = KnownTool("untrusted sensitive", run=True)
    writes = KnownTool("acts", run=True, writes_files=True)
    return dict.fromkeys(reading.split(), reads) | dict.fromkeys(writing.split(), writes)


_INNER = KnownTool("", run=True, checks={})
# The URL is inside a JSON text, where `url_hosts` cannot read it.
_POSTS = KnownTool(
    "untrusted acts",
    checks={"text": {"excludes": '(?i)https?://(?!your-site[.]test[/"])'}},
    sample={"text": '{"url": "https://your-site.test/", "data": {}}'},
)
_CODE = KnownTool("untrusted sensitive acts", checks={}, drastic=True)
_DEEP_FILES = _files("ls read_file glob grep", "write_file edit_file delete")

_BY_PACKAGE: dict[str, dict[str, KnownTool]] = {
    "deepagents": {**_DEEP_FILES, "task": _INNER, "compact_conversation": _INNER},
    "langchain": {"write_todos": _INNER, **_files("glob_search grep_search", "")},
    "langchain_community": {
        **_files("read_file list_directory file_search", "write_file copy_file move_file file_delete"),
        **dict.fromkeys(("requests_post", "requests_put", "requests_patch"), _POSTS),
        "requests_delete": KnownTool("acts"),
    },
    "langchain_experimental": dict.fromkeys(("Python_REPL", "python_repl_ast"), _CODE),
}
# LangChain's tutorial has teams write these themselves, under the same names.
_SQL = {
    "sql_db_query_checker": KnownTool("", checks={}, sample={"query": "SELECT 1"}),
    "sql_db_list_tables": KnownTool("sensitive"),
    "sql_db_schema": KnownTool("untrusted sensitive"),
}


def known_tool(name: str, tool: ToolInfo) -> KnownTool | None:
    return _SQL.get(name) or _BY_PACKAGE.get(tool.origin.partition(".")[0], {}).get(name)


def runs_its_body(name: str, tool: ToolInfo) -> bool:
    known = known_tool(name, tool)
    return known is not None and known.run


def own_folder(tool: ToolInfo) -> str:
    """What a rule calls the tool's folder. The paths of deepagents all start at its backend's root."""
    return "/your-folder" if tool.origin.startswith("deepagents.") else "your-folder"
