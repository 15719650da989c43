"""Files that come from a debuginfod server, played by one on the loopback interface."""

import ctypes.util
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from names_programs import (
    CHAINS,
    NAMELESS,
    binary_row,
    build_app,
    build_other_app,
    record_marks,
    recorded_marks,
    split_debug_file,
)
from support.tool import needs

pytestmark = [
    needs("gcc", "objcopy"),
    pytest.mark.skipif(not ctypes.util.find_library("debuginfod"), reason="needs libdebuginfod"),
]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        body = self.server.files.get(self.path, b"")
        self.send_response(200 if body else 404)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.requests = {}, []
        monkeypatch.setenv("DEBUGINFOD_URLS", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("DEBUGINFOD_CACHE_PATH", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        yield server
        server.shutdown()
        thread.join()


@pytest.fixture
def app(tmp_path):
    return build_app(tmp_path / "app")


def url(app, kind):
    return f"/buildid/{app.build_id.hex()}/{kind}"


def test_a_debug_file_is_fetched_once(tmp_path, server, app):
    server.files[url(app, "debuginfo")] = split_debug_file(app, tmp_path / "served").read_bytes()
    assert recorded_marks(record_marks(app, tmp_path)) == CHAINS
    assert server.requests == [url(app, "debuginfo")]


def test_a_missing_program_is_fetched_too(tmp_path, server, app):
    server.files[url(app, "debuginfo")] = split_debug_file(app, tmp_path / "served").read_bytes()
    server.files[url(app, "executable")] = app.path.read_bytes()
    app.path.unlink()
    assert recorded_marks(record_marks(app, tmp_path)) == CHAINS


def test_a_file_that_the_server_lacks(tmp_path, server, app):
    split_debug_file(app, tmp_path / "unserved")
    path = record_marks(app, tmp_path)
    assert recorded_marks(path) == NAMELESS
    assert "no debuginfod server has it" in binary_row("app", path)["detail"]


@pytest.fixture
def wrongly_served(tmp_path, server, app):
    split_debug_file(app, tmp_path / "unserved")
    server.files[url(app, "debuginfo")] = build_other_app(tmp_path / "other").path.read_bytes()
    return record_marks(app, tmp_path)


def test_another_builds_file_is_refused(server, app, wrongly_served):
    assert recorded_marks(wrongly_served) == NAMELESS
    assert url(app, "debuginfo") in server.requests


def test_a_refusal_is_explained(tmp_path, wrongly_served):
    detail = binary_row("app", wrongly_served)["detail"]
    assert "debuginfod" in detail.replace(str(tmp_path), "") or str(tmp_path / "cache") in detail


def test_nothing_is_asked_without_the_variable(tmp_path, server, app, monkeypatch):
    server.files[url(app, "debuginfo")] = split_debug_file(app, tmp_path / "served").read_bytes()
    monkeypatch.delenv("DEBUGINFOD_URLS")
    assert recorded_marks(record_marks(app, tmp_path)) == NAMELESS
    assert server.requests == []
    assert not (tmp_path / "cache").exists()


def test_nothing_is_asked_about_a_program_with_dwarf(tmp_path, server, app):
    assert recorded_marks(record_marks(app, tmp_path)) == CHAINS
    assert server.requests == []
