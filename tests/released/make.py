"""Keeps what a release stores, for `test_released.py`: an OUT, its record with every kind of decision, and a model.

Run it once for each release, with that release installed: `PYTHONPATH=tests/support python tests/released/make.py`
"""

import shutil
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from reels import FIRST, HEIGHT, write_dpx_reel
from reviewed import apply, scratched, snowy

import wetgate
from wetgate.image.box import Box
from wetgate.kinds import Kind
from wetgate.record.decisions import Act
from wetgate.record.manifest import manifest_of
from wetgate.review.marking import save_mark
from wetgate.review.session import ReviewSession
from wetgate.settings import Span

NUMBERS = range(FIRST - 4, FIRST + 14)  # in two blocks
LEVELS = 64  # few, so that the frames pack small
SETTINGS = {"keep_out": [f"0,0,8,8@{FIRST}"], "range": [{"frames": NUMBERS[1], "strength": 0}], "manifest": True}


def decide(session):
    """Bright specks are snow, and all else is damage. The last decision is undone, and can be redone."""
    index, here = session.index, Span(FIRST, FIRST)
    specks = index.heads[~index.of_kind(Kind.SCRATCH)[index.heads]]
    cores = [session.source_cache.frame(int(index.frame[row])).values(index.box(row)) for row in specks]
    bright = np.array([core.max() > 0.97 for core in cores])
    missed = specks[~bright & ~index.applied[specks]]
    session.decide(Act.ACCEPT, index.heads[index.of_kind(Kind.SCRATCH)[index.heads]], seen=False)
    session.decide(Act.REJECT, specks[bright])
    session.decide(Act.ACCEPT, specks[~bright & index.applied[specks]])
    session.decide(Act.PROMOTE, missed)
    session.decide(Act.REOPEN, missed[:1])
    session.mark(Act.CLICK, here, [(110, 80)], 3)
    session.mark(Act.BRUSH, here, [(104, 20), (116, 24)], 2)
    session.mark(Act.LINE, here, [(100, 0), (101, HEIGHT)], 0)
    session.erase(session.mark(Act.CLICK, here, [(120, 50)], 3).id)
    session.keep_out(Span(FIRST + 1, FIRST + 2), Box(0, 56, 30, 76))
    lasso = [(84, 40), (100, 40), (100, 52), (84, 52)]
    for act, number in ((Act.REBUILD, FIRST - 2), (Act.REVEAL, FIRST - 1)):
        save_mark(session, act, number, Span(number, number), lasso, 0, shape="lasso")
    save_mark(session, Act.GATE, FIRST + 3, Span(FIRST + 3, FIRST + 3), [(110, 30), (114, 40)], 2)
    for starts in (True, False):
        session.cut(FIRST + 2, starts)
    session.sign_off(FIRST)
    session.decide(Act.PROMOTE, missed[:1])
    session.record.decisions.undo()


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


def main():
    with TemporaryDirectory() as name:
        folder = Path(name)
        scan = write_dpx_reel(folder / "scan", np.rint(LEVELS * scratched(snowy(len(NUMBERS), 1))) / LEVELS, NUMBERS)
        wetgate.restore(scan, folder / "clean", **SETTINGS)
        session = ReviewSession(folder / "clean")
        decide(session)
        apply(session)
        print(*session.teach())
        wetgate.teach(folder / "clean", folder / "model.json")
        wetgate.report(folder / "clean", csv=folder / "repairs.csv")
        (folder / "scan.md5").write_bytes(manifest_of(sorted(scan.iterdir())))
        job = session.record.path / "job.json"
        job.write_text(job.read_text().replace(name, "/film"))
        for needless in (scan, session.record.path / "index"):
            shutil.rmtree(needless)
        with tarfile.open(Path(__file__).with_name(f"{wetgate.__version__}.tar.xz"), "w:xz") as archive:
            archive.add(folder, ".", filter=anonymous)


if __name__ == "__main__":
    main()
