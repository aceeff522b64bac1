"""Programs that tests and benchmarks start for themselves, on loopback, and end by their process id."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from unittest import SkipTest

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(sys.executable).parent


def missing(what):
    """Skip a test for want of a service. In CI, which installs them all, fail."""
    raise (RuntimeError if os.environ.get("CI") else SkipTest)(f"{what} is not available")


def program(*names):
    return next(filter(None, map(shutil.which, names)), None) or missing(names[0])


def without_site_settings():
    """This process's environment, less whatever a developer has set for a real site."""
    return {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("SPANBOARD_") and name not in ("DATABASE_URL", "REDIS_URL")
    }


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, what, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still waiting for {what} after {seconds} s")
        time.sleep(0.05)
    return value


def seconds(action):
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running(command, port=None, **options):
    process = subprocess.Popen([str(part) for part in command], **options)
    try:
        if port:
            wait_for(lambda: process.poll() is not None or is_listening(port), f"{command[0]} to listen")
            assert process.poll() is None, f"{command} ended with status {process.returncode}"
        yield process
    finally:
        process.terminate()
        try:
            process.wait(15)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


def redis_server(port):
    command = [program("redis-server", "valkey-server"), "--port", port, "--bind", "127.0.0.1", "--save", ""]
    return running(command, port, stdout=subprocess.DEVNULL)
