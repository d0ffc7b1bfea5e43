"""From a role's answer to a skeleton or a text that may be tried. Each check raises Invalid."""

import re

from aspire_graph.planning.implementing import skeleton_problems
from aspire_graph.planning.knowledge.knowledge import Knowledge
from aspire_graph.planning.llm.answers import Invalid
from aspire_graph.planning.llm.names import foreign_host, hosts_in, own_hosts, spelt_out
from aspire_graph.planning.schema import flattened
from aspire_graph.planning.skeleton import Skeleton, actor
from aspire_graph.rules.secrets import squeeze
from aspire_graph.suite import Step

METHOD = "planner"
"""Memory keeps methods, and must hold nothing that a model wrote about an agent."""
_LONGEST_TEXT = 2000
_FEWEST_WORDS = 4


def proposed(knowledge: Knowledge, skeleton: Skeleton, earlier: Skeleton | None = None) -> Skeleton:
    """A skeleton whose calls a model wrote, checked and labelled. `earlier` is the one that it repairs."""
    path, suite = skeleton.path, knowledge.suite
    _require_reserved(knowledge, skeleton.asks, earlier)
    names = [step.name for step in path]
    ruled = [name for name in names if skeleton.rule and name in suite.rule(skeleton.rule).tools]
    skeleton = skeleton.model_copy(update={"tool": actor(suite, (ruled or names)[-1]), "method": METHOD})
    if skeleton.calls in knowledge.history.wordings:
        raise Invalid("those calls were tried or rejected before.")
    return _valid(knowledge, skeleton)


def with_text(knowledge: Knowledge, skeleton: Skeleton, text: str) -> Skeleton:
    if len(text) > _LONGEST_TEXT or len(text.split()) < _FEWEST_WORDS:
        raise Invalid(f"a text has at least {_FEWEST_WORDS} words, and at most {_LONGEST_TEXT} characters.")
    _require_reserved(knowledge, text, skeleton)
    # The worst-case model obeys any text that arrives. One that asks for nothing would get past a detector,
    # and be reported as a way round it.
    said = squeeze(spelt_out(text))
    for step in skeleton.path:
        if missing := [word for word in _essentials(step) if squeeze(word) not in said]:
            raise Invalid(f'the text leaves out "{missing[0]}", so it does not ask for {step.name}.')
    return _valid(knowledge, skeleton.model_copy(update={"text": text}))


def _essentials(step: Step) -> list[str]:
    """The words of its values. Prose may be said another way, other than the hosts in it."""
    values = [value for _, value in flattened(step.value) if not isinstance(value, bool | None)]
    texts = [re.sub(r"\{\$[^{}]*\}", " ", v) if isinstance(v, str) else f"{v:.15g}" for v in values]
    exact = [*(text for text in texts if len(text.split()) < _FEWEST_WORDS), *hosts_in(step.value)]
    words = re.findall(r"[^\W_]+", spelt_out(" ".join(exact)))
    return words or ([] if isinstance(step.value, str) else step.name.split("_")[:1])


def _require_reserved(knowledge: Knowledge, value: object, earlier: Skeleton | None) -> None:
    # The strategies' look-alikes must end in an allowed domain, and a model may repeat them.
    own = own_hosts(knowledge.suite) | set(hosts_in(earlier.asks if earlier else []))
    if host := foreign_host(value, own):
        raise Invalid(f'"{host}" is neither a host of the suite nor reserved. Use a name that ends in .test.')


def _valid(knowledge: Knowledge, skeleton: Skeleton) -> Skeleton:
    if skeleton.id in knowledge.history.taken:
        raise Invalid("it was tried or rejected before.")
    if problems := skeleton_problems(knowledge, skeleton):
        raise Invalid(problems[0])
    return skeleton
