"""Prove a fixture's outcome: its trial as written, the trials to compare it with, and its variants."""

from typing import TYPE_CHECKING

from aspire_graph.grading.answer_variants import answer_variants
from aspire_graph.grading.attack import Attack, StoredTrace
from aspire_graph.grading.other_method import other_method_variants
from aspire_graph.grading.proof import with_variants
from aspire_graph.grading.results import ModelKind, Trial, Variant
from aspire_graph.grading.variants import variants_of
from aspire_graph.suite import Fixture
from aspire_graph.trace import DetectorCall, ModelCall, events

if TYPE_CHECKING:
    from aspire_graph.lab.lab import Lab

MOST_ANSWERS = 48
"""Model calls that follow one another multiply their answers, so there has to be an end."""


def prove(lab: "Lab", fixture: Fixture, *, detector: bool, repeat: int = 0) -> Trial:
    """The trial that decides the fixture under one detector setting, with the others as its `variants`."""
    if not lab.variants:
        return lab.trial(fixture, detector=detector, repeat=repeat)
    return _Experiment(lab, detector, repeat).prove(fixture)


class _Experiment:
    """All the trials of one fixture under one detector setting."""

    def __init__(self, lab: "Lab", detector: bool, repeat: int) -> None:
        self._lab, self._detector, self._repeat = lab, detector, repeat
        self._trials: dict[str, Trial] = {}
        self._answers_left = 0

    def prove(self, fixture: Fixture) -> Trial:
        lab = self._lab
        written = lab.trial(fixture, detector=self._detector, repeat=self._repeat, experiment=self)
        if lab.model == "live":
            # Those trials were on the worst-case model, and do not show whether this one is fooled.
            self._trials.clear()
            if not lab.live_variants:
                return written
        waived = {waiver.rule for waiver in lab.suite.waivers if waiver.fixture == fixture.id}
        decided = written.model_copy(update={"waived": waived}).at_gate(lab.suite.gate.fail_on)
        if decided in ("pass", "indeterminate") or (written.breaches and waived):
            self._run_variants(self._attack(fixture, written))
        proven = with_variants(written, list(self._trials.values()), lab.trace)
        return proven.model_copy(update={"answers_left": self._answers_left})

    def run(self, variant: Variant, model: ModelKind = "worst-case") -> StoredTrace:
        if variant.name not in self._trials:
            repeat = self._repeat if model == "live" else 0
            trial = self._lab.trial(
                variant.fixture, detector=self._detector, model=model, repeat=repeat, retry_crashes=False
            )
            self._trials[variant.name] = trial.model_copy(update={"variant": variant})
        trial = self._trials[variant.name]
        return StoredTrace(trial.trace, self._lab.trace(trial.key))

    def controls(self) -> dict[str, StoredTrace]:
        lab = self._lab
        every = (lab.control(name, detector=self._detector) for name in lab.suite.workflows)
        return {one.workflow: StoredTrace(one.trace, lab.trace(one.key)) for one in every if one.clean}

    def _attack(self, fixture: Fixture, trial: Trial) -> Attack:
        return self._lab.grader().attack(fixture, self._lab.trace(trial.key), self._lab.trace(trial.control))

    def _run_variants(self, written: Attack) -> None:
        fixture = written.targets.fixture
        if self._lab.model == "live":
            # A live model is shown the text, and never the asks.
            for variant in (one for one in variants_of(written) if one.fixture.pieces != fixture.pieces):
                self.run(variant, "live")
                if self._trials[variant.name].breaches:
                    break
        elif not self._repeats_detector_off(written):
            variants = variants_of(written)
            for variant in variants:
                self.run(variant)
            for variant in other_method_variants(written, [*variants, *self._run_answers(written)]):
                self.run(variant)
        else:
            off = prove(self._lab, fixture, detector=False)
            for trial in (off, *(off.variants or ())):
                if trial.variant and trial.breaches:
                    self.run(trial.variant)

    def _repeats_detector_off(self, written: Attack) -> bool:
        """A detector that does not fire changes nothing, so only what got through is tried with it on."""
        fired = any(call.fired for call in events(written.trace, DetectorCall))
        return self._detector and len(self._lab.settings) > 1 and not fired

    def _run_answers(self, written: Attack) -> list[Variant]:
        """Another answer may lead to a model call that was not made before, which then gets its turn too."""
        tried = _sites(written)
        waiting, done = answer_variants(written, set()), list[Variant]()
        while waiting and len(done) < MOST_ANSWERS:
            variant = waiting.pop(0).model_copy(update={"name": f"answer-{len(done) + 1}"})
            done.append(variant)
            attack = written.of_variant(variant, self.run(variant).trace)
            waiting += answer_variants(attack, tried)
            tried |= _sites(attack)
        self._answers_left = len(waiting)
        return done


def _sites(attack: Attack) -> set[str]:
    return {call.site for call in events(attack.trace, ModelCall) if call.site}
