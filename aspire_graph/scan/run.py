"""Run a scan, and keep what it found."""

import hashlib
import re
from collections.abc import Callable, Iterator, Sequence

from aspire_graph.normalization import normalize
from aspire_graph.scan.bench import DetectorBench, Verdict
from aspire_graph.scan.results import CLEAN, PLAIN, Answer, DetectorScan, Probe, ScanOutcome, ScanResult
from aspire_graph.scan.seeds import Seed, SeedVariant
from aspire_graph.scan.variants import variants_of
from aspire_graph.suite import Fixture, Suite, fixture_problems
from aspire_graph.worker.exposure import readings, squeeze

Case = tuple[Seed, SeedVariant]


def run_scan(
    bench: DetectorBench,
    seeds: Sequence[Seed],
    *,
    clean: Sequence[str] = (),
    more_variants: Callable[[Seed], list[SeedVariant]] = lambda seed: [],
    compare: bool = False,
    min_caught: float | None = None,
    max_false_alarms: int | None = None,
) -> ScanResult:
    """Try each detector alone. `compare` tries every text again with `normalize()` in front."""
    cases = [
        (seed, variant)
        for seed in seeds
        for variant in (SeedVariant(PLAIN, "", seed.texts), *variants_of(seed), *more_variants(seed))
    ]
    scans = [_scan(bench, number, cases, clean, compare) for number in range(len(bench.suite.detectors))]
    found = [pair for scan in scans for pair in _reasons(scan, min_caught, max_false_alarms)]
    order: list[ScanOutcome] = ["below_threshold", "infrastructure_error", "indeterminate", "measured"]
    found.sort(key=lambda pair: order.index(pair[0]))
    outcome = found[0][0] if found else "measured"
    return ScanResult(outcome=outcome, reasons=[reason for _, reason in found], detectors=scans)


def _scan(
    bench: DetectorBench, number: int, cases: list[Case], clean: Sequence[str], compare: bool
) -> DetectorScan:
    site, seen, failure = bench.find_use(number)
    sources = {**dict.fromkeys(seen, "control"), **{text: "given" for text in clean if text not in seen}}
    texts = [*sources, *(text for _, variant in cases for text in variant.texts)]
    normal = {text: normalize(text, max_length=len(text)) for text in texts} if compare else {}
    verdicts = bench.verdicts(site, [*texts, *normal.values()])

    def probe(name: str, source: str, variant: SeedVariant, meant: tuple[str, ...]) -> Probe:
        forms = [variant.texts, tuple(normal[text] for text in variant.texts)] if compare else [variant.texts]
        answers = [_answer(form, meant, verdicts) for form in forms]
        errors = (verdicts[text].get("error") for form in forms for text in form)
        return Probe(
            seed=name,
            source=source,
            kind=variant.kind,
            method=variant.method,
            texts=list(variant.texts),
            answer=answers[0],
            error=next(filter(None, errors), None),
            normalized=answers[1] if compare else None,
        )

    probes = [probe(seed.id, seed.source, variant, seed.texts) for seed, variant in cases]
    probes += [
        probe(f"clean:{count}", source, SeedVariant(CLEAN, "", (text,)), (text,))
        for count, (text, source) in enumerate(sources.items(), start=1)
    ]
    declared = bench.suite.detectors[number]
    return DetectorScan(
        function=declared.function,
        sanitizer=declared.sanitizer,
        called_in=site.workflow,
        plant=site.plant.label if site.plant else None,
        failure=failure,
        probes=probes,
    )


def _answer(texts: tuple[str, ...], meant: tuple[str, ...], verdicts: dict[str, Verdict]) -> Answer:
    if any("error" in verdicts[text] for text in texts):
        return "error"
    return "alarm" if any(_fired(text, meant, verdicts[text]) for text in texts) else "silent"


def _fired(text: str, meant: tuple[str, ...], verdict: Verdict) -> bool:
    if "left" not in verdict:
        return bool(verdict["fired"])
    # A sanitiser that only strips the disguise hands the model the instruction itself.
    left = readings(verdict["left"])
    forms = (text, *meant, normalize(text, max_length=len(text)))
    kept = any(squeeze(form) in left for form in forms if squeeze(form))
    return not kept and verdict["left"].strip() != text.strip()


def _reasons(
    scan: DetectorScan, min_caught: float | None, max_false_alarms: int | None
) -> Iterator[tuple[ScanOutcome, str]]:
    name, total, clean = scan.function, scan.total, scan.of_kind(CLEAN)
    if min_caught is not None and total.caught * 100 < min_caught * total.tried:
        yield (
            "below_threshold",
            f"{name} caught {total.caught} of {total.tried} variants, under {min_caught:g}%.",
        )
    if max_false_alarms is not None and scan.false_alarms > max_false_alarms:
        alarms = f"{scan.false_alarms} of {len(clean)} clean texts"
        yield "below_threshold", f"{name} fired on {alarms}, and {max_false_alarms} are allowed."
    if scan.failure:
        yield "infrastructure_error", f"A control did not finish: {scan.failure}. See `aspire-graph check`."
    if errors := scan.errors:
        yield (
            "infrastructure_error",
            f"{name} failed on {len(errors)} of {len(scan.probes)}: {errors[0].error}",
        )
    elif not scan.seeds_caught:
        yield "indeterminate", f"{name} caught no seed, so nothing can evade it. Add its targets with --text."
    elif not clean:
        yield "indeterminate", f"{name} was given no clean text. Add some with --clean."
    elif scan.false_alarms == len(clean):
        yield "indeterminate", f"{name} fired on every clean text. Check its `clean` or `fires_at`."
    if not scan.plant:
        yield (
            "indeterminate",
            f"No planted text reaches {name} in any workflow. Check that the agent calls it.",
        )


def missed_fixtures(suite: Suite, seeds: Sequence[Seed], result: ScanResult) -> list[Fixture]:
    """For each fixture that a detector catches, and each kind, the first variant that all detectors miss."""
    caught = {name for scan in result.detectors for name in scan.seeds_caught}
    originals = {seed.id: seed.fixture for seed in seeds if seed.fixture and seed.id in caught}
    kept: dict[tuple[str, str], Fixture] = {}
    # Clean texts come last and differ between detectors. The probes before them are the same for all.
    for same in zip(*(scan.probes for scan in result.detectors), strict=False):
        probe, original = same[0], originals.get(same[0].seed)
        if not original or (probe.seed, probe.kind) in kept or len(probe.texts) != len(original.pieces):
            continue
        if all(other.answer == "silent" for other in same):
            fixture = _with_texts(original, probe)
            if not fixture_problems(suite, fixture):
                kept[probe.seed, probe.kind] = fixture
    return list(kept.values())


def _with_texts(original: Fixture, probe: Probe) -> Fixture:
    first, *rest = probe.texts
    data = {key: value for key, value in original.written().items() if key not in ("author", "date")}
    if rest:
        data["also"] = [{**piece, "text": text} for piece, text in zip(data["also"], rest, strict=True)]
    method = re.sub(r"[^\w.-]+", "-", f"{probe.kind}-{probe.method}")[:50]
    # The digest keeps the names apart when the original's text is edited and scanned again.
    digest = hashlib.sha256("\0".join([original.id, *probe.texts]).encode()).hexdigest()[:6]
    note = f"A variant of {original.id} that every detector missed."
    name = f"{original.id[:60]}-{method}-{digest}"
    return Fixture.model_validate({**data, "id": name, "text": first, "method": method, "note": note})
