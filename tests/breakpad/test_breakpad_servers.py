"""Downloads, from a server on the loopback."""

import gzip
import os
import shutil
import socket
import subprocess
import threading

import pytest
from support.breakpad import DEBUG_ID, files_under, member, name_at, sym, write_folder
from support.breakpad_server import Server, chunked, cut, gzipped, hang_up, in_turn, reply, stall, unframed, whole
from support.elf import build, command
from support.tool import BINARY, SANITIZED, needs, run

pytestmark = needs("cc", "readelf")

TEXT = sym("PUBLIC 10 0 first\nPUBLIC 5000 0 served\n")
CACHED = f"symbols/{member()}"


def named(library, *urls):
    return name_at(library.path, library.address, *(word for url in urls for word in ("--symbol-server", url)))


@pytest.mark.parametrize("how", [whole, gzipped, chunked, unframed, lambda text: whole(gzip.compress(text))])
def test_a_download_is_cached_and_not_asked_for_again(library, server, cache, how):
    server.play(member(), how(TEXT))
    assert named(library, server.url) == named(library, server.url + "/") == ("served", "")
    assert server.paths == [f"/{member()}"]
    assert files_under(cache) == [CACHED] and (cache / CACHED).read_bytes() == TEXT
    assert server.headers[0]["User-Agent"].startswith("perfloom/") and server.headers[0]["Accept-Encoding"] == "gzip"


def test_a_redirect_to_another_server_is_followed(library, server):
    with Server() as storage:
        server.play(member(), reply(302, b"moved", Location=f"{storage.url}/v1/blob?key=1"))
        storage.play("v1/blob?key=1", gzipped(TEXT))
        assert named(library, server.url) == ("served", "")


def test_a_redirect_leads_only_to_http(library, server, tmp_path, cache):
    (tmp_path / "local.sym").write_bytes(TEXT)
    server.play(member(), reply(302, Location=(tmp_path / "local.sym").as_uri()))
    name, warnings = named(library, server.url)
    assert (name, len(server.paths), files_under(cache)) == (None, 1, []) and '"file"' in warnings


# Stands in for libcurl, on which it depends under another name. It does not know the options past 7.66's last.
OLD_CURL = """
#include <dlfcn.h>
#include <stdarg.h>
int curl_easy_setopt(void *easy, int option, ...) {
    va_list rest;
    va_start(rest, option);
    void *value = va_arg(rest, void *);
    va_end(rest);
    int (*next)(void *, int, ...) = dlsym(RTLD_NEXT, __func__);
    return option % 10000 <= 289 ? next(easy, option, value) : 48;
}
"""


@pytest.mark.skipif(SANITIZED, reason="the sanitizers wrap dlopen")
def test_libcurl_7_66_downloads_and_only_by_http(library, server, tmp_path, monkeypatch):
    real = command("cc", "-print-file-name=libcurl.so.4").strip()
    build(tmp_path / "libreal.so", "int unused;", "-shared")
    options = ("-shared", "-fPIC", "-D_GNU_SOURCE", f"-L{tmp_path}", "-Wl,--no-as-needed", "-lreal", "-ldl")
    build(tmp_path / "libcurl.so.4", OLD_CURL, *options)
    (tmp_path / "libreal.so").unlink()
    (tmp_path / "libreal.so").symlink_to(real)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path), prepend=":")
    # Left to itself, libcurl follows a redirect to FTP.
    server.play(member(), reply(302, Location=server.url.replace("http:", "ftp:")))
    name, warnings = named(library, server.url)
    assert name is None and '"ftp"' in warnings
    server.play(member(), whole(TEXT))
    assert named(library, server.url) == ("served", "")


def test_a_loop_of_redirects_ends(library, server):
    server.play(member(), reply(302, Location=f"/{member()}"))
    assert "redirects" in named(library, server.url)[1] and len(server.paths) == 11


def test_stores_come_before_the_cache_and_that_before_servers(library, server, tmp_path, cache):
    write_folder(cache, {CACHED: TEXT.replace(b"served", b"cached")})
    store = write_folder(tmp_path / "store", {member(): TEXT.replace(b"served", b"stored")})
    assert name_at(library.path, library.address, "--symbol-server", server.url, "--symbols", store)[0] == "stored"
    assert named(library, server.url)[0] == "cached"
    assert server.paths == []


def test_a_spoilt_file_in_the_cache_is_downloaded_again(library, server, cache):
    write_folder(cache, {CACHED: b"<html>"})
    server.play(member(), whole(TEXT))
    assert named(library, server.url) == ("served", "") and (cache / CACHED).read_bytes() == TEXT


def test_without_a_cache_a_download_is_still_used(library, server, cache):
    cache.parent.write_text("not a folder")
    server.play(member(), whole(TEXT))
    assert named(library, server.url) == ("served", "")


def test_absence_leads_to_the_next_server_and_is_remembered_for_a_while(library, server, cache):
    first = named(library, server.url)
    assert first[0] is None and f"not on {server.url}" in first[1]
    server.play(member(), whole(TEXT.replace(b"served", b"uploaded")))
    with Server() as second:
        second.play(member(), whole(TEXT))
        assert named(library, server.url) == first
        assert named(library, server.url, second.url) == ("served", "")
    assert len(server.paths) == 1
    shutil.rmtree(cache / "symbols")
    os.utime(cache / files_under(cache)[0], (1e9, 1e9))
    assert named(library, server.url) == ("uploaded", "")


FAULTS = {
    "HTTP 429": reply(429),
    "HTTP 500": reply(500, b"<html>Sorry</html>"),
    "bytes remaining": cut(TEXT),
    "outstanding read data": chunked(TEXT, end=b""),
    "middle of a line": unframed(TEXT[:-3]),
    "gzip stream stops": unframed(gzip.compress(TEXT)[:-4], Content_Encoding="gzip"),
    "Empty reply": hang_up,
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_fault_is_tried_again_and_never_cached(library, server, cache, cause):
    server.play(member(), *[FAULTS[cause]] * 5, whole(TEXT))
    name, warnings = named(library, server.url)
    assert (name, len(server.paths), files_under(cache)) == (None, 4, [])
    assert server.url in warnings and "tried 4 times" in warnings
    assert cause in warnings or cause in ("bytes remaining", "outstanding read data", "Empty reply")  # libcurl's words.
    assert named(library, server.url) == ("served", "")


@pytest.mark.parametrize("how", [stall, in_turn(cut(TEXT), stall)], ids=["before the answer", "in the body"])
def test_a_stall_times_out(library, server, cache, monkeypatch, how):
    monkeypatch.setenv("PERFLOOM_SYMBOL_TIMEOUT_MS", "150")
    server.play(member(), how)
    name, warnings = named(library, server.url)
    assert (name, files_under(cache)) == (None, []) and "timed out after 150 ms (tried 2 times)" in warnings


def test_retry_after_is_honoured(library, server):
    server.play(member(), reply(429, Retry_After=1), whole(TEXT))
    assert named(library, server.url) == ("served", "")
    assert server.times[1] - server.times[0] >= 1


@pytest.mark.parametrize(
    ("how", "cause"),
    [
        (whole(b"<!DOCTYPE html><title>Log in</title>"), "is a web page"),
        (whole(b""), "is empty"),
        (whole(TEXT.replace(DEBUG_ID.encode(), b"1" * 33)), "is of another build"),
        (reply(403), "HTTP 403"),
        (reply(206, TEXT), "HTTP 206"),
        (reply(429, Retry_After=3600), "asks for a wait of 3600 s"),
    ],
)
def test_an_answer_of_no_use_is_neither_cached_nor_asked_for_again(library, server, cache, how, cause):
    server.play(member(), how)
    name, warnings = named(library, server.url)
    assert (name, len(server.paths), files_under(cache)) == (None, 1, []) and cause in warnings


def test_a_server_that_is_down_leaves_the_next_one(library, server):
    server.play(member(), whole(TEXT))
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert named(library, f"http://127.0.0.1:{deaf.getsockname()[1]}", server.url) == ("served", "")


def test_names_are_quoted(library, server, tmp_path, cache):
    name = "libc++ #?%é.so"
    quoted = "libc%2B%2B%20%23%3F%25%C3%A9.so"
    server.play(f"base/{member(quoted)}", whole(TEXT))
    shutil.copy(library.path, tmp_path / name)
    assert name_at(tmp_path / name, library.address, "--symbol-server", f"{server.url}/base/") == ("served", "")
    assert files_under(cache) == [f"symbols/{member(name)}"]


def test_secrets_in_a_url_are_sent_but_not_shown(library, server):
    _, warnings = named(library, server.url.replace("//", "//me:secret@") + "?token=secret")
    assert server.paths == [f"/{member()}?token=secret"] and server.headers[0]["Authorization"]
    assert server.url in warnings and "secret" not in warnings


def test_a_killed_download_leaves_no_file(library, server, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    begun = threading.Event()
    server.play(member(), in_turn(cut(TEXT), lambda handler: begun.set(), stall))
    with subprocess.Popen([BINARY, "symbolize", library.path, "0", "--symbol-server", server.url]) as process:
        assert begun.wait(30)
        process.kill()
    assert files_under(tmp_path) == []


@pytest.mark.parametrize("url", ["symbols", "file:///symbols", "http://", "http://127.0.0.1/a b"])
def test_a_url_must_be_http(library, url):
    assert "http or https URL" in run("symbolize", library.path, "0", "--symbol-server", url, status=2).stderr


def test_a_bad_time_out_is_refused(library, server, monkeypatch):
    monkeypatch.setenv("PERFLOOM_SYMBOL_TIMEOUT_MS", "5s")
    assert "milliseconds" in run("symbolize", library.path, "0", "--symbol-server", server.url, status=2).stderr
