"""Prints a Markdown table for each part that is named, or for all of them."""

import sys
from importlib import import_module

for part in sys.argv[1:] or ["lab", "long_day", "batch", "library", "pictures", "suite", "scaling"]:
    module = import_module(f"benchmarks.{part}")
    print(f"\n| {' | '.join(module.COLUMNS)} |\n|{' --- |' * len(module.COLUMNS)}")
    for row in module.rows():
        print(f"| {' | '.join(row)} |", flush=True)
