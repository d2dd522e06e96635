"""Every example in the manual runs. A page's blocks run in order, in a folder with `examples/`."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import rulegen

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)[^\n]*\n(.*?)^```$", re.MULTILINE | re.DOTALL)

# One process for a page, so that its Python blocks share their names.
RUNNER = """
import importlib, subprocess, sys
names = {}
for kind, code in BLOCKS:
    if kind == "sh":
        subprocess.run(["bash", "-euo", "pipefail", "-c", code], check=True)
    else:
        importlib.invalidate_caches()
        exec(code, names)
    sys.stdout.flush()
"""


def blocks_of(page, *kinds):
    found = BLOCK.findall(page.read_text(encoding="utf-8"))
    return [(kind, code) for kind, code in found if kind in kinds]


def pages_with(*kinds):
    return [pytest.param(page, id=page.name) for page in PAGES if blocks_of(page, *kinds)]


@pytest.mark.parametrize("page", pages_with("sh", "python"))
def test_examples_run_and_print_what_the_page_shows(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    script = f"BLOCKS = {blocks_of(page, 'sh', 'python')!r}{RUNNER}"
    done = subprocess.run(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env={**os.environ, "PATH": path},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-3000:]
    printed = {line.strip() for line in done.stdout.splitlines()}
    shown = re.findall(r"^```\w+ output\n(.*?)^```$", page.read_text(encoding="utf-8"), re.M | re.S)
    lines = [line.strip() for block in shown for line in block.splitlines()]
    assert [line for line in lines if line not in {*printed, "", "..."}] == []


@pytest.mark.parametrize("page", pages_with("rules"))
def test_rule_files_parse(page):
    for _, text in blocks_of(page, "rules"):
        assert rulegen.parse(text).decisions


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
