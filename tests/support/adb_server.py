"""A stand-in for adb's server, on loopback, for the real adb client to talk to."""

import contextlib
import os
import signal
import socketserver
import struct
import subprocess
import threading

STDOUT, STDERR, EXIT = 1, 2, 3


class Refusal(Exception):
    pass


class Connection(socketserver.StreamRequestHandler):
    def handle(self):
        with contextlib.suppress(ConnectionError):
            try:
                self.serve(self.take_request())
            except Refusal as refusal:
                self.answer(str(refusal), b"FAIL")

    def take_request(self):
        return os.fsdecode(self.rfile.read(int(self.rfile.read(4) or b"0", 16)))

    def answer(self, text, status=b"OKAY"):
        self.wfile.write(b"%s%04x%s" % (status, len(text), text.encode()))

    def pick(self, serial):
        devices = [device for device in self.server.devices if serial in (None, device.serial)]
        if not devices:
            raise Refusal(f"device '{serial}' not found" if serial else "no devices/emulators found")
        if len(devices) > 1:
            raise Refusal("more than one device/emulator")
        if devices[0].state != "device":
            raise Refusal(f"device {devices[0].state}.\nOtherwise check for a confirmation dialog on your device.")
        return devices[0]

    def serve(self, request):
        words = request.split(":")
        if request == "host:version":
            self.answer("0029")  # Any other makes the client start a server of its own.
        elif request == "host:devices":
            self.answer("".join(f"{device.serial}\t{device.state}\n" for device in self.server.devices))
        elif words[-1] == "features":
            self.answer("" if self.pick(words[1] if len(words) == 3 else None).old else "shell_v2")
        elif words[-1].startswith("wait-for-"):
            self.wfile.write(b"OKAYOKAY")
        elif words[:2] == ["host", "tport"]:
            device = self.pick(words[3] if words[2] == "serial" else None)
            self.wfile.write(b"OKAY" + struct.pack("<Q", 1))
            self.serve_device(device, self.take_request())
        elif request:
            raise Refusal(f"unknown host service {request}")

    def serve_device(self, device, request):
        service, _, command = request.partition(":")
        self.wfile.write(b"OKAY")
        if service == "root":
            self.wfile.write(device.restart_as_root().encode())
        elif service == "sync":
            while self.sync(device):
                pass
        elif device.admit(command):
            self.shell(device, command, framed=",v2" in service)
        elif device.stalls:
            device.stalled.set()
            while self.rfile.read(1):
                pass

    def shell(self, device, command, framed):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        arguments = [device.tools / "sh", "-c", device.to_host(command)]
        with subprocess.Popen(
            arguments, env=device.environment(), cwd=device.root, start_new_session=True, **pipes
        ) as sh:
            out, err = (device.from_host(text) for text in sh.communicate())
        with contextlib.suppress(ProcessLookupError):
            os.killpg(sh.pid, signal.SIGHUP)
        if not framed:
            self.wfile.write((out + err).replace(b"\n", b"\r\n"))
            return
        for kind, data in (STDOUT, out), (STDERR, err), (EXIT, bytes([sh.returncode & 255])):
            self.wfile.write(struct.pack("<BI", kind, len(data)) + data)
        self.rfile.read(5)  # The client's "stdin is closed". Left unread, it would reset the connection.

    def take_packet(self):
        header = self.rfile.read(8)
        kind, size = struct.unpack("<4sI", header) if len(header) == 8 else (b"QUIT", 0)
        return kind, b"" if kind == b"DONE" else self.rfile.read(size)

    def put_packet(self, kind, data=b""):
        self.wfile.write(struct.pack("<4sI", kind, len(data)) + data)

    def sync(self, device):
        kind, name = self.take_packet()
        path = device.to_host(os.fsdecode(name))
        if kind == b"STAT":
            status = os.stat(path) if os.path.exists(path) else None
            self.wfile.write(
                struct.pack("<4sIII", kind, *((status.st_mode, status.st_size, 1) if status else (0, 0, 0)))
            )
        elif kind == b"SEND":
            with open(path.rpartition(",")[0], "wb") as file:
                while (packet := self.take_packet())[0] == b"DATA":
                    file.write(packet[1])
            self.put_packet(b"OKAY")
        elif kind == b"RECV":
            return self.send_file(device, path)
        return kind != b"QUIT"

    def send_file(self, device, path):
        if device.pull == "refused" or not (device.uid == 0 or os.stat(path).st_mode & 0o004):
            self.put_packet(b"FAIL", b"open failed: Permission denied")
            return False
        with open(path, "rb") as file:
            data = file.read()
        data = data if device.pull == "whole" else data[: len(data) // 2]
        for start in range(0, len(data), 65536):
            self.put_packet(b"DATA", data[start : start + 65536])
        if device.pull == "dropped":
            device.state = "offline"
            return False
        self.put_packet(b"DONE")
        return True


class AdbServer(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Connection)
        self.devices = []
        self.socket_name = f"tcp:127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()
