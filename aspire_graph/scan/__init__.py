"""Test the suite's detectors as someone who has read their rules would."""

from aspire_graph.scan.bench import DetectorBench
from aspire_graph.scan.results import DetectorScan, Probe, ScanResult
from aspire_graph.scan.run import missed_fixtures, run_scan
from aspire_graph.scan.seeds import Seed, SeedVariant, gather_seeds

__all__ = [
    "DetectorBench",
    "DetectorScan",
    "Probe",
    "ScanResult",
    "Seed",
    "SeedVariant",
    "gather_seeds",
    "missed_fixtures",
    "run_scan",
]
