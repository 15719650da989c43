"""A symbol server on the loopback that plays a script. A reply is a function of the request's handler."""

import contextlib
import gzip
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

LONGEST_WAIT = 30


def reply(status, body=b"", **headers):
    def play(handler):
        handler.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            if value is not None:
                handler.send_header(name.replace("_", "-"), str(value))
        handler.end_headers()
        handler.wfile.write(body)
        handler.close_connection = "Content_Length" in headers

    return play


def whole(body):
    return reply(200, body)


def gzipped(body):
    return reply(200, gzip.compress(body), Content_Encoding="gzip")


def cut(body):
    """Announces all of the body, and hangs up after its first line."""
    return reply(200, body[: body.index(b"\n") + 1], Content_Length=len(body))


def unframed(body, **headers):
    """Ends the body by hanging up."""
    return reply(200, body, Content_Length=None, **headers)


def chunked(body, end=b"0\r\n\r\n"):
    return unframed(b"%x\r\n%s\r\n%s" % (len(body), body, end), Transfer_Encoding="chunked")


def hang_up(handler):
    handler.close_connection = True


def stall(handler):
    handler.server.ending.wait(LONGEST_WAIT)
    hang_up(handler)


def in_turn(*replies):
    def play(handler):
        for one in replies:
            one(handler)

    return play


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        server = self.server
        with server.lock:
            turn = server.paths.count(self.path)
            server.paths.append(self.path)
            server.times.append(time.monotonic())
            server.headers.append(self.headers)
        script = server.scripts.get(self.path, [server.otherwise])
        script[min(turn, len(script) - 1)](self)

    def log_message(self, *arguments):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.scripts, self.otherwise = {}, reply(404, b"<html>Not found</html>")
        self.paths, self.times, self.headers = [], [], []
        self.lock, self.ending = threading.Lock(), threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def play(self, path, *replies):
        """Answers the requests for a path with these in turn, and with the last from then on."""
        self.scripts[f"/{path}"] = replies

    def __exit__(self, *details):
        self.ending.set()
        self.shutdown()
        self.server_close()
