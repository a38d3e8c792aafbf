"""The manual is true: its examples run, its commands exist, and its links lead somewhere."""

import re
import shlex
import shutil
import subprocess
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
import pytest
from markdown_it import MarkdownIt
from reels import FIRST, HEIGHT, WIDTH, clean_clip, quantised, wetgate_says, write_dpx_reel
from typer.main import get_command

import wetgate
from wetgate.cli import app
from wetgate.lab.simulation.dirt import add_dirt
from wetgate.lab.simulation.samples import write_png
from wetgate.lab.simulation.scanner import Scanner
from wetgate.lab.simulation.stock import Stock
from wetgate.record.decisions import Act
from wetgate.review.session import ReviewSession

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
NOT_RUN = "<!-- not run: "
NEEDS_SLURM = re.compile("#SBATCH|SLURMCluster")
FRAMES = 8


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def examples(page):
    """The language and text of each fenced block that can be run."""
    return [
        (block.info, block.content)
        for before, block in pairwise(tokens(page))
        if block.type == "fence" and not before.content.startswith(NOT_RUN) and not NEEDS_SLURM.search(block.content)
    ]


def each_page(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.stem)


def operate(session, *server):
    """In place of the page and its operator: enough decisions each way to teach, and a frame signed off."""
    session.decide(Act.PROMOTE, session.index.heads[::2])
    session.decide(Act.REJECT, session.index.heads[1::2])
    session.sign_off(FIRST)


@pytest.fixture(scope="module")
def arrays():
    """What the Python examples take as given."""
    rng, clean = np.random.default_rng(0), clean_clip(FRAMES)
    clip = clean.copy()
    opacity = add_dirt(rng, Stock(), clip, 12, 0.6)
    scans = np.stack([Scanner().scan(rng, *each) for each in zip(clean, opacity, strict=True)])
    rgbi = np.concatenate([clip, scans[..., None]], 3)
    return {"clip": clip, "frames": clip, "photograph": clip[0], "hole": opacity[0], "scans": scans, "rgbi_clip": rgbi}


@pytest.fixture(scope="module")
def studio(tmp_path_factory, arrays):
    """The files that the examples take as given. `reel-1` and `reel-2` are restored and reviewed."""
    folder = tmp_path_factory.mktemp("studio")
    for name in ("scan", "scan-2"):
        write_dpx_reel(folder / name, arrays["clip"])
    for number, rgbi in enumerate(quantised(arrays["rgbi_clip"], 8), FIRST):
        write_png(folder / "scan-ir" / f"{number}.png", rgbi[..., 3])
        write_png(folder / "scan-rgbi" / f"{number}.png", rgbi[..., [3, 0, 1, 2]])  # it reverses the channels
    for path in (folder / "logo.png", folder / "mattes" / f"{FIRST + 3}.png"):
        write_png(path, cv2.circle(np.zeros((HEIGHT, WIDTH), np.uint8), (100, 70), 5, 255, -1))
    for name in ("reel-1", "reel-2"):
        wetgate.restore(folder / "scan", folder / name)
        operate(ReviewSession(folder / name))
        wetgate.apply(folder / name)
    return folder


@each_page([page for page in PAGES if examples(page)])
def test_examples_run_in_order(page, studio, arrays, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(studio, tmp_path / "studio"))
    monkeypatch.setattr("wetgate.review.server.serve", operate)
    names = dict(arrays)
    for language, text in examples(page):
        if language == "python":
            exec(compile(text, page, "exec"), names)
        elif language == "toml":
            Path(text.splitlines()[0].removeprefix("# ")).write_text(text, "utf-8")
        else:
            assert language == "sh"
            for line in text.splitlines():
                program, *words = shlex.split(line, comments=True)
                if program == "wetgate":  # in this process, which has its libraries loaded
                    wetgate_says(*words)
                else:
                    subprocess.run(line, shell=True, check=True)


@each_page(PAGES)
def test_every_command_and_option_in_a_block_exists(page):
    commands = get_command(app).commands
    code = "".join(block.content for block in tokens(page) if block.type in ("fence", "code_block"))
    for name, rest in re.findall(r'(?<![\w./-])(?<!import )wetgate ([a-z]+)([^"#\n]*)', code):
        known = {option for each in commands[name].params for option in (*each.opts, *each.secondary_opts)}
        assert set(re.findall(r"(?<=[ \[])--?[a-z][a-z-]*", rest)) <= known


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = (text.content for opening, text in pairwise(tokens(page)) if opening.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page(PAGES)
def test_every_link_leads_to_a_file_and_a_heading(page):
    spans = (span for block in tokens(page) for span in block.children or ())
    for link in filter(None, (span.attrs.get("href") or span.attrs.get("src") for span in spans)):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert "://" in link or (target.exists() and (not anchor or anchor in anchors(target))), link
