#!/usr/bin/env python3
"""Starts the command, which in a self-contained wheel lies in the package, near the libraries that it needs."""

import os
import sys
from importlib.machinery import PathFinder

package = PathFinder.find_spec("perfloom")
if not package or not package.origin:
    sys.exit("perfloom: its Python package is not on the path; add the folder that pip put it in to PYTHONPATH")

environment = dict(os.environb)
# Python may have set LC_CTYPE, and a program that is measured must get the user's own.
if "LC_CTYPE" in os.environ and os.path.exists("/proc/self/environ"):
    with open("/proc/self/environ", "rb") as file:
        environment = dict(entry.partition(b"=")[::2] for entry in file.read().split(b"\0") if entry.find(b"=") > 0)

os.execve(os.path.join(os.path.dirname(package.origin), "bin", "perfloom"), sys.argv, environment)
