"""The server answers only its own page, and bad requests change nothing."""

import json
import signal
import socket
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from reels import FIRST, refusal
from reviewed import restored, served


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    _, session = restored(tmp_path_factory.mktemp("served"))
    with served(session.record.out) as (address, _):
        yield urlsplit(address), session


def ask(address, path, body=None, **headers):
    """The status and the body. `path` goes exactly as it is given."""
    headers["Content-Type"] = "application/json"
    with closing(HTTPConnection(address.hostname, address.port, timeout=60)) as connection:
        connection.request("GET" if body is None else "POST", path, None if body is None else json.dumps(body), headers)
        response = connection.getresponse()
        return response.status, response.read()


def test_it_listens_on_loopback_and_needs_the_token(server):
    address, _ = server
    assert address.hostname == "127.0.0.1" and ask(address, f"{address.path}api/job")[0] == 200
    for path in ("/", "/api/job", "/main.js", f"{address.path[:-2]}/api/job", f"{address.path[:-1]}x/", "/%C3%A9/"):
        status, body = ask(address, path)
        assert status == 403 and address.path.strip("/").encode() not in body


@pytest.mark.parametrize(
    "headers",
    [{"Host": "film.example"}, {"Host": "localhost.example:80"}, {"Origin": "http://film.example"}, {"Origin": "null"}],
)
def test_another_host_or_origin_is_refused_even_with_the_token(server, headers):
    address, session = server
    assert ask(address, f"{address.path}api/verdict", {"act": "reject", "matching": {}}, **headers)[0] == 403
    assert not session.record.decisions.standing()


@pytest.mark.parametrize("path", ["../server.py", "%2e%2e/server.py", "..%2fdesk.py", "api/frames/../../../desk.py"])
def test_no_file_but_the_pages_own_is_served(server, path):
    assert ask(server[0], server[0].path + path)[0] == 404


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("frames/1", None),
        (f"frames/{10**30}/picture", None),
        (f"frames/{FIRST}/blink/999", None),
        (f"frames/{FIRST}/picture?exposure=nan", None),
        ("queue?show=nonsense", None),
        ("verdict", {"act": "reject", "repairs": [[FIRST, 999]]}),
        ("verdict", {"act": "reject"}),
        ("mark", {"act": "brush", "frames": [FIRST, FIRST], "points": []}),
        ("mark", {"act": "brush", "frames": [FIRST, FIRST], "points": [[1, float("nan")]]}),
        ("mark", {"act": "click", "frames": [5, 5], "points": [[1, 1]]}),
        ("mark", {"act": "reveal", "frames": [FIRST, FIRST], "points": [[1, 1]], "offset": 0}),
        ("mark", {"act": "gate", "frames": [FIRST, FIRST], "points": [], "shape": "frame"}),
        ("keep-out", {"frames": [FIRST, FIRST], "box": [500, 500, 600, 600]}),
        ("erase/7", {}),
        ("teach", {}),
    ],
)
def test_bad_request_gets_one_line_and_saves_nothing(server, path, body):
    address, session = server
    status, answer = ask(address, f"{address.path}api/{path}", body)
    assert status == 400 and "\n" not in json.loads(answer)["problem"]
    assert not session.record.decisions.standing()


def test_missing_record_or_busy_port_gets_one_line(server, tmp_path):
    assert "has no record" in refusal("review", tmp_path / "nothing")
    with socket.create_server(("127.0.0.1", 0)) as busy:
        assert "cannot be used" in refusal("review", server[1].record.out, "--port", busy.getsockname()[1])


def test_ctrl_c_ends_it_cleanly(server):
    with served(server[1].record.out) as (address, process):
        assert ask(urlsplit(address), urlsplit(address).path)[0] == 200
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 0
