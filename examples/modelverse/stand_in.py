"""A stand-in for the Modelverse: it has the same arguments and HTTP exchange, and none of its kernels.

A task's input is N, then 0. Its output is the seconds that the Nth Fibonacci number took. A "kernel" only decides how
often that is computed, so the figures say nothing about the Modelverse.
"""

import json
import socketserver
import sys
import time
from collections import defaultdict
from queue import SimpleQueue
from urllib.parse import parse_qsl

REPEATS = {
    "legacy-interpreter": 24,
    "interpreter": 18,
    "baseline-jit": 12,
    "baseline-jit,no-thunks": 10,
    "fast-jit": 4,
    "adaptive-jit-favor-large-functions": 8,
    "adaptive-jit-favor-small-functions": 7,
    "adaptive-jit-favor-loops": 6,
}


def fibonacci(n: int) -> int:
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


class Kernel:
    def __init__(self, name: str) -> None:
        self.repeats = REPEATS[name]
        self.inputs: defaultdict[str, list[int]] = defaultdict(list)
        self.outputs: defaultdict[str, SimpleQueue[float]] = defaultdict(SimpleQueue)

    def run(self, parameters: list[int]) -> float:
        started = time.process_time()
        for n in parameters * self.repeats:
            fibonacci(n)
        return time.process_time() - started

    def answer(self, form: dict[str, str]) -> object:
        task = form["taskname"]
        if form["op"] == "get_output":
            return self.outputs[task].get()
        if form["op"] != "set_input":
            raise ValueError(form["op"])
        for value in json.loads(form["data"]) if "data" in form else [json.loads(form["value"])]:
            if value == 0:
                self.outputs[task].put(self.run(self.inputs.pop(task, [])))
            else:
                self.inputs[task].append(int(value))
        return "OK"


class Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    allow_reuse_address = True
    kernel: Kernel


class Handler(socketserver.StreamRequestHandler):
    """Just enough HTTP: importing http.server would take longer than a whole run."""

    server: Server

    def handle(self) -> None:
        if not self.rfile.readline():
            return
        length = 0
        while header := self.rfile.readline().strip().lower():
            if header.startswith(b"content-length:"):
                length = int(header.partition(b":")[2])
        try:
            status, value = "200 OK", self.server.kernel.answer(dict(parse_qsl(self.rfile.read(length).decode())))
        except (KeyError, TypeError, ValueError) as error:
            status, value = "400 Bad Request", repr(error)
        body = json.dumps(value)
        self.wfile.write(f"HTTP/1.0 {status}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())


def main() -> None:
    kernel = sys.argv[-1].removeprefix("--kernel=")
    if len(sys.argv) != 3 or kernel not in REPEATS:
        sys.exit(f"usage: stand_in.py PORT --kernel=CONFIG, where CONFIG is one of: {' '.join(REPEATS)}")
    with Server(("127.0.0.1", int(sys.argv[1])), Handler) as server:
        server.kernel = Kernel(kernel)
        server.serve_forever()


if __name__ == "__main__":
    main()
