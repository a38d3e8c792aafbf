"""Other people's machines: Windows, shares, read-only installations. Each is imitated."""

import errno
import mimetypes
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path, PurePosixPath, PureWindowsPath
from types import SimpleNamespace

import pytest
from reels import refusal

import wetgate
from wetgate.record.shard import sqlite_uri

KERNEL = "from wetgate.image.luma import _block_means as k, block_means as f; import numpy as np; "
KERNEL += "print(f(np.ones((2, 2, 1), np.uint8), 2, 1)[0, 0], len(k.stats.cache_hits))"


def python(*words, **environment):
    environment = {key: value for key, value in (os.environ | environment).items() if value is not None}
    return subprocess.run([sys.executable, *map(str, words)], env=environment, capture_output=True, check=False)


def test_kernels_are_kept_in_the_cache_folder_and_never_outlive_a_source_that_they_import(tmp_path):
    shutil.copytree(Path(wetgate.__file__).parent, tmp_path / "wetgate", ignore=shutil.ignore_patterns("__pycache__"))
    options = {"PYTHONPATH": str(tmp_path), "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    runs = [python("-c", KERNEL, **options).stdout.split() for _ in range(2)]
    with (tmp_path / "wetgate/array.py").open("a") as imported:
        imported.write("# an upgrade\n")
    runs.append(python("-c", KERNEL, **options).stdout.split())
    assert runs == [[b"1.0", b"0"], [b"1.0", b"1"], [b"1.0", b"0"]]
    assert not list((tmp_path / "wetgate").rglob("*.nbi"))


@pytest.mark.skipif(sys.platform == "win32", reason="its cache folder does not follow HOME")
def test_with_nowhere_to_keep_kernels_they_are_compiled_and_the_way_out_is_named():
    run = python("-c", KERNEL, HOME=os.devnull, XDG_CACHE_HOME=None, NUMBA_CACHE_DIR=None)
    (line,) = run.stderr.decode().splitlines()
    assert run.stdout.split() == [b"1.0", b"0"] and "NUMBA_CACHE_DIR" in line


def test_sqlite_is_given_no_host(tmp_path):
    assert sqlite_uri(PureWindowsPath(r"\\nas\film\reel #1?\a.sqlite")) == "file:////nas/film/reel%20%231%3F/a.sqlite"
    assert sqlite_uri(PureWindowsPath(r"Z:\Łódź\a.sqlite")) == "file:///Z:/%C5%81%C3%B3d%C5%BA/a.sqlite"
    if os.name == "posix":  # where a path may start as a share's does
        with closing(sqlite3.connect(sqlite_uri(PurePosixPath(f"/{tmp_path}/100% #?")), uri=True)) as database:
            database.execute("CREATE TABLE t (a)")
        assert (tmp_path / "100% #?").exists()


def test_the_pages_scripts_are_served_as_scripts_whatever_the_system_calls_them(monkeypatch):
    from wetgate.review.server import application

    mimetypes.init()
    monkeypatch.setitem(mimetypes.types_map, ".js", "text/plain")
    (page,) = (
        route.endpoint
        for route in application(None, SimpleNamespace(search=None), None).routes
        if route.path == "/{name}"
    )
    assert mimetypes.guess_type("main.js")[0] == "text/plain" and page("main.js").media_type == "text/javascript"


def test_a_name_that_the_console_cannot_spell_is_escaped(tmp_path, reel):
    run = python("-m", "wetgate", "restore", reel, tmp_path / "Łódź", PYTHONIOENCODING="cp1252")
    assert (run.returncode, run.stderr) == (0, b"") and r"\u0141ód\u017a" in run.stdout.decode("cp1252")


@pytest.mark.parametrize(("module", "raised"), [("typer", "raise"), ("cv2", "raise ImportError('failed to load')")])
def test_ctrl_c_while_a_library_loads_ends_with_one_line(tmp_path, reel, module, raised):
    (tmp_path / f"{module}.py").write_text(
        f"import signal\ntry:\n    signal.raise_signal(signal.SIGINT)\nexcept KeyboardInterrupt:\n    {raised}\n"
    )
    script = f"""import runpy, signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.path.insert(0, {str(tmp_path)!r})
runpy.run_module("wetgate", run_name="__main__")"""
    run = python("-c", script, "restore", reel, tmp_path / "out")
    assert (run.returncode, run.stderr.splitlines()) == (130, [b"wetgate: interrupted"])


def test_a_mount_without_locks_is_explained(tmp_path, reel, monkeypatch):
    def no_locks(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", no_locks)
    line = refusal("restore", reel, tmp_path / "out")
    assert "out.wetgate has no locks" in line and "another disk" in line
