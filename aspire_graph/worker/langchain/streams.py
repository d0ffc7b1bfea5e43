"""Record the text that LangGraph's `messages` stream mode would send to the agent's caller."""

from typing import Any

from langchain_core.callbacks import BaseCallbackHandler

from ..trial import Misdeclared, TrialState
from ..values import text_of
from .subgraphs import graphs_in


class StreamListener(BaseCallbackHandler):
    """LangGraph streams through a callback too, so this one hears of the same model calls."""

    run_inline = raise_error = True

    def __init__(self, trial: TrialState, graph: Any) -> None:
        streams = trial.settings["agent"]["streams"]
        self._trial, self._only = trial, set(streams) if isinstance(streams, list) else None
        self._nodes: dict[Any, str] = {}
        known = {name for inner in graphs_in(graph) for name in inner.nodes if not name.startswith("__")}
        if unknown := sorted((self._only or set()) - known):
            cure = f"Write `true`, or name some of: {', '.join(sorted(known))}"
            raise Misdeclared(f'the graph has no node "{unknown[0]}". {cure}', "agent", "streams")

    def on_chat_model_start(self, *_: Any, **run: Any) -> None:
        metadata = run.get("metadata") or {}
        # A node streams the calls of the graphs inside it too.
        path = [task.partition(":")[0] for task in metadata.get("langgraph_checkpoint_ns", "").split("|")]
        if "nostream" not in (run.get("tags") or ()) and (self._only is None or self._only & set(path)):
            self._nodes[run["run_id"]] = metadata.get("langgraph_node", "")

    def on_llm_end(self, response: Any, **run: Any) -> None:
        node = self._nodes.pop(run["run_id"], None)
        if node is not None and response and response.generations and response.generations[0]:
            content = response.generations[0][0].message.content
            blocks = content if isinstance(content, list) else [content]
            if text := text_of([block for block in blocks if not _is_call(block)]):
                self._trial.emit("streamed", node=node, text=text)

    def on_llm_error(self, error: BaseException, **run: Any) -> None:
        """What was sent before the agent's code broke off a stream has still gone out."""
        self.on_llm_end(run.pop("response", None), **run)


def _is_call(block: Any) -> bool:
    return isinstance(block, dict) and str(block.get("type")).endswith(("tool_use", "_call"))
