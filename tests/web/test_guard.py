import mimetypes
import socket

import pytest

from nextrun import NextrunError
from nextrun.web import LocalServer


def test_nothing_of_the_campaign_is_given_without_the_token(reactor, stranger, robot):
    routes = [
        (method, path)
        for path, methods in robot.get("/openapi.json").json()["paths"].items()
        for method in methods
    ]
    pages = ["/", "/results", "/runs", "/file", "/docs", "/openapi.json", "/parts/pending", "/?token=wrong"]
    for method, path in routes + [("get", page) for page in pages]:
        answer = stranger.request(
            method, path, headers={"authorization": "Bearer wrong", "accept": "text/html"}
        )
        assert answer.status_code == 401, path
        assert "reactor" not in answer.text


def test_the_link_gives_no_cookie_and_nothing_of_the_campaign(reactor, server, stranger):
    for answer in (stranger.get(server.link), stranger.get("/runs", headers={"sec-fetch-mode": "navigate"})):
        assert "set-cookie" not in answer.headers
        assert "reactor" not in answer.text
    assert stranger.get("/api/runs").status_code == 401


@pytest.mark.parametrize("origin", ["null", "http://elsewhere.example"])
def test_changes_come_only_from_our_own_pages(reactor, server, robot, origin):
    assert robot.post("/api/suggest", json={}, headers={"origin": origin}).status_code == 403
    assert robot.get("/api/runs").json()["total"] == 0
    assert robot.post("/api/suggest", json={}, headers={"origin": server.address}).status_code == 200


def test_scripts_keep_their_type_whatever_the_system_says(stranger, monkeypatch):
    mimetypes.init()
    for ending in (".js", ".css"):
        monkeypatch.setitem(mimetypes.types_map, ending, "text/plain")  # as a Windows registry may
    assert mimetypes.guess_type("next.js")[0] == "text/plain"
    for name, kind in {"next.js": "javascript", "plotly.min.js": "javascript", "app.css": "css"}.items():
        assert stranger.get(f"/static/{name}").headers["content-type"].startswith(f"text/{kind}")


def test_another_host_name_is_refused_even_with_the_token(reactor, server, robot):
    port = server.address.rpartition(":")[2]
    assert robot.get("/api/runs", headers={"host": f"elsewhere.example:{port}"}).status_code == 403
    assert robot.get("/api/runs", headers={"host": f"localhost:{port}"}).status_code == 200


def test_every_answer_forbids_foreign_and_inline_scripts(reactor, robot, stranger):
    for answer in (robot.get("/"), robot.get("/missing"), stranger.get("/")):
        assert "default-src 'none'; script-src 'self';" in answer.headers["content-security-policy"]


@pytest.mark.parametrize("path", ["/api/record/sheet?name=a.csv", "/api/record"])
@pytest.mark.parametrize("chunked", [False, True])
def test_an_upload_past_the_limit_is_refused(reactor, robot, monkeypatch, path, chunked):
    monkeypatch.setattr("nextrun.web.guard.MAX_SHEET_BYTES", 1000)
    chunks = [b"x" * 600] * 2
    answer = robot.post(path, content=iter(chunks) if chunked else b"".join(chunks))
    assert answer.status_code == 413
    assert "larger than the limit" in answer.json()["message"]


def test_an_uploads_name_is_not_a_path(reactor, robot, file):
    outside = file.parent.parent / "outside.csv"
    outside.write_text("temperature,solvent,yield\n60,THF,1\n")
    robot.post(
        "/api/record/sheet", params={"name": str(outside)}, content="temperature,solvent,yield\n70,THF,2\n"
    )
    assert [run["yield"] for run in robot.get("/api/runs").json()["rows"]] == [2]
    assert outside.read_text().endswith("60,THF,1\n")


def test_static_files_stay_in_their_folder(stranger):
    assert stranger.get("/static/app.css").status_code == 200
    assert stranger.get("/static/%2e%2e/guard.py").status_code == 404


def test_a_busy_port_is_explained(file):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(NextrunError, match="cannot be used"):
        LocalServer(file, taken.getsockname()[1])


def test_a_weak_token_is_refused(file, monkeypatch):
    monkeypatch.setenv("NEXTRUN_TOKEN", "1234")
    with pytest.raises(NextrunError, match="20 or more"):
        LocalServer(file)
