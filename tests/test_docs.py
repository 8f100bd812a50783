"""The docs' examples run, against a sandbox. Their `console` blocks are the subject of test_install."""

import ast
import asyncio
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from kaleidr_nb.trace.checker import SEVERITIES

from .streams import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page):
    return re.findall(r"```(python|sh)\n(.*?)```", page.read_text("utf-8"), re.S)


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.stem)
def test_each_example_runs(page, sandbox, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KALEIDR_API_KEY", sandbox.api_key)
    monkeypatch.setenv("KALEIDR_BASE_URL", sandbox.url)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    names = {}
    for language, code in examples(page):
        if language == "sh":
            subprocess.run(["sh", "-ec", code], check=True)
        elif pending := eval(compile(code, page, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names):
            asyncio.run(pending)
    assert names.get("sandbox", sandbox).requests


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [heading.lower().replace("`", "").replace(" ", "-") for heading in headings]


def test_troubleshooting_quotes_real_messages():
    source = " ".join(path.read_text("utf-8") for path in ROOT.glob("kaleidr_nb/**/*.py"))
    source = re.sub(r'"\s+f?"', "", source)
    rows = re.findall(r"^\| (`[^|]*)\|", (ROOT / "docs/troubleshooting.md").read_text("utf-8"), re.M)
    quotes = [
        re.sub("no (Kaleidr|Mapaprop) ", "no {self.service} ", q)
        for row in rows
        for q in re.findall("`(.*?)`", row)
    ]
    assert len(quotes) > 40 and [quote for quote in quotes if quote not in source] == []


def test_every_finding_is_documented():
    page = (ROOT / "docs/inspector.md").read_text("utf-8")
    assert all(re.search(rf"\| {severity} \|[^|]*`{code}`", page) for code, severity in SEVERITIES.items())
