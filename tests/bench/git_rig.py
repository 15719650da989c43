"""A small git repository whose program prints the cost that its files add up to."""

import json
import os
import subprocess

from support.tool import run

BUILD = 'echo built >>"$STATE/builds"; if [ -e broken ]; then seq 99; cat broken; exit 2; fi; cat cost* >built.out'
# Each run is off by up to NOISE percent, and DRIFT hundredths of a percent dearer than the run before it.
PROGRAM = """read n <"$STATE/runs"; echo $((n + 1)) >"$STATE/runs"
sum=0; while read part; do sum=$((sum + part)); done <built.out || exit 1
echo "cost: $((sum * (10000 + ((n * n * 7919 + n * 104729) % 201 - 100) * ${NOISE:-0} + n * ${DRIFT:-0})))"
"""
MEASURED = ("sh program.sh", "--metric", "cost:ms", "--build-command", "sh build.sh")


class Project:
    def __init__(self, root, name="project"):
        self.root, self.path, self.cache = root, root / name, root / "cache/perfloom/builds"
        self.path.mkdir()
        (root / "runs").write_text("0\n")
        (root / "builds").write_text("")
        self.env = {key: value for key, value in os.environ.items() if not key.startswith("GIT_")}
        self.env |= {"STATE": str(root), "XDG_CACHE_HOME": str(root / "cache"), "GIT_CEILING_DIRECTORIES": str(root)}
        self.git("init", "-q", "-b", "main")
        self.first = self.commit({"build.sh": BUILD, "program.sh": PROGRAM, ".gitignore": "*.out", "cost": 1000})

    def git(self, *arguments):
        settings = ["-c", "user.name=Test", "-c", "user.email=test@example.org", "-c", "protocol.file.allow=always"]
        command = ["git", "--no-optional-locks", *settings, *map(str, arguments)]
        done = subprocess.run(command, cwd=self.path, env=self.env, check=True, capture_output=True, text=True)
        return done.stdout.strip()

    def write(self, files):
        """None removes a file."""
        for name, content in files.items():
            (self.path / name).parent.mkdir(exist_ok=True)
            if content is None:
                (self.path / name).unlink()
            else:
                (self.path / name).write_text(f"{content}\n")

    def commit(self, files=None, subject="A change"):
        if files:
            self.write(files)
            self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", subject)
        return self.git("rev-parse", "HEAD")

    def history(self, length, changes):
        """The first commit and `length` more."""
        return [self.first, *(self.commit(changes.get(n), f"Change {n}") for n in range(1, length + 1))]

    def run(self, *arguments, folder=".", env=None, **options):
        return run(*arguments, cwd=self.path / folder, env=self.env | (env or {}), **options)

    def tables(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--format", "json", **options).stdout)

    def builds(self):
        return len((self.root / "builds").read_text().split())

    def runs(self):
        return int((self.root / "runs").read_text())

    def files(self):
        """Every file, git's own too. A build that writes an object which is there already renews its time."""
        paths = (path for path in self.path.rglob("*") if path.is_file())
        return {path: (path.read_bytes(), "objects" in path.parts or path.stat().st_mtime_ns) for path in paths}
