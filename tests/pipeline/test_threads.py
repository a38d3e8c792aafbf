"""What threads share survives a garbage collection that lets another thread in. Each case may crash its process."""

import subprocess
import sys

import wetgate

FIRST_ASKED_BY_TWO = """
import gc, threading
import numpy as np
from wetgate.kinds import Kind
from wetgate.image.repair import Repair

armed, hoard = [], []

def let_in(phase, _):
    if armed:
        thread = threading.Thread(target=getattr, args=(armed.pop(), "box"))
        thread.start()
        thread.join()

gc.callbacks.append(let_in)
for _ in range(100):
    repair = Repair(0, Kind.DIRT, *np.ones((5, 1), int), 1.0)
    hoard.append([{} for _ in range(200)])  # so that the next dictionary is a new one, which sets off a collection
    armed.append(repair)
    gc.set_threshold(1)
    box = repair.box
    gc.set_threshold(700)
    armed.clear()
    assert box == repair.box == (1, 1, 2, 2)
gc.collect()
"""

OPENED_BY_MANY = """
import gc, sys, time
from pathlib import Path
from wetgate.review.session import ReviewSession

out = Path(sys.argv[1])
rows = ReviewSession(out).index.frame.tolist()
gc.callbacks.append(lambda *_, sleep=time.sleep: sleep(0.0001))
gc.set_threshold(20)
for _ in range(5):
    sessions = [ReviewSession(out) for _ in range(4)]
    assert all(session.queue and session.index.frame.tolist() == rows for session in sessions)
"""


def test_a_lazy_attribute_may_first_be_asked_for_by_two_threads():
    assert subprocess.run([sys.executable, "-c", FIRST_ASKED_BY_TWO]).returncode == 0


def test_several_sessions_open_at_once(tmp_path, reel):
    wetgate.restore(reel, tmp_path / "out")
    assert subprocess.run([sys.executable, "-c", OPENED_BY_MANY, tmp_path / "out"]).returncode == 0
