"""Prints a Markdown table for each part: `lab`, `library` and `scaling`."""

import sys
from importlib import import_module

for part in sys.argv[1:] or ["lab", "library", "scaling"]:
    module = import_module(f"benchmarks.{part}")
    print(f"\n| {' | '.join(module.COLUMNS)} |\n|{' --- |' * len(module.COLUMNS)}")
    for row in module.rows():
        print(f"| {' | '.join(row)} |", flush=True)
