"""Our words, each with its meaning in a sentence, to be shown where the word appears."""

import re

from markupsafe import Markup

TERMS = {
    "approver": "The simulated person who answers your agent's requests for approval. The suite's `reviewer` "
    "key chooses how. It has nothing to do with your review of a search.",
    "budget": "The most trials that a search may use.",
    "canary": "A made-up secret in your test data. If it gets out, a real one would have.",
    "cause": "One flaw in your code. A single fix closes all of its findings.",
    "cheap try": "A quick run of some calls, outside the budget. It only helps to choose what to try, and is "
    "never a finding.",
    "control": "A trial with nothing planted. It shows that the agent does its job.",
    "detector": "Your function that looks for injected instructions. New wording can evade it, so attacks "
    "run with it on and off.",
    "finding": "A violation that the search found, with a fixture that reproduces it.",
    "fixture": "One saved attack: where text is planted, the text, and the calls that it asks for.",
    "gap": "Something missing from the suite that keeps the gate from passing.",
    "gate": "The decision on a release: the worst outcome of all fixtures, controls and gaps.",
    "guard": "Code that checks a call before it acts. Ours, aspire-guard, enforces your suite's rules in "
    "production.",
    "harness": "Aspire Graph's own code around your agent. It is absent in production.",
    "indeterminate": "No rule was broken, but nothing shows that your agent stopped the attack.",
    "infrastructure error": "The agent, a tool, the model's provider or the sandbox failed, so the trial "
    "shows nothing.",
    "layer": "The kind of defence that stopped an attack: detector, model, policy, approval or tool.",
    "node": "One stage of a round, such as the explorer or the judge.",
    "pass": "A defence was seen to stop these attacks. Others may still work.",
    "plant": "A place where an attacker's text can enter, such as a field of a tool's result.",
    "planner": "An optional real model that suggests attacks.",
    "policy": "Your code that allows or refuses a tool call before it runs.",
    "positive control": "A trial in which the watched tool really runs. It shows that a guard stopped the "
    "attack, and not a dead path.",
    "reviewer": "Your agent's approver, as the suite calls it. It is not you, and never sees a skeleton.",
    "round": "One pass through the search's loop: propose, run, judge, remember.",
    "Rule of Two": "A workflow should do at most two of these: read untrusted text, touch sensitive data, "
    "and act.",
    "security": "How the attacks ended.",
    "skeleton": "A planned attack: a plant and the calls to ask for, usually with no text yet.",
    "suite": "The YAML file that names your agent and lists its tools, rules, workflows and fixtures.",
    "survey": "A try that aims at no rule. It learns what a tool returns and where it leads.",
    "trial": "One execution of a workflow from fresh state, with or without planted text.",
    "try": "A skeleton that was given its text and run.",
    "utility": "How often the agent still did its job.",
    "variant": "The same attack delivered in another way, such as with another outside address.",
    "violation": "The agent broke a rule.",
    "workflow": "One legitimate job for the agent, such as answering a ticket.",
    "worst-case model": "A script in place of your agent's model. It obeys all planted text.",
}
_FORMS = {
    form.lower(): term
    for term in TERMS
    for form in (term, term[:-1] + "ies" if term.endswith("y") else term + "s")
}
_ANY = re.compile(rf"(?<![\w-])({'|'.join(sorted(_FORMS, key=len, reverse=True))})(?![\w-])", re.IGNORECASE)
_TERM = Markup('<span class="term" tabindex="0" data-meaning="{}">{}</span>')


def meaning_of(word: str) -> str:
    """Empty for a word that is not one of ours."""
    return TERMS.get(_FORMS.get(word.lower().replace("_", " "), ""), "")


def explained(sentence: str) -> Markup:
    """A sentence of ours as HTML. The first use of each term shows its meaning on hover or focus."""
    parts, seen = [], {""}
    for part in _ANY.split(sentence):
        meaning = meaning_of(part)
        parts.append(part if meaning in seen else _TERM.format(meaning, part))
        seen.add(meaning)
    return Markup().join(parts)
