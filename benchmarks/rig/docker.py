"""A Docker engine of our own, which shares no data, socket or network with any other on this machine."""

import ctypes
import os
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest import SkipTest, mock

from .processes import Process
from .services import program, wait_for

CLONE_NEWNET = 0x40000000


def docker(*arguments, **options):
    done = subprocess.run(["docker", *map(str, arguments)], capture_output=True, **options)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


@contextmanager
def docker_engine():
    """Start dockerd, and point this process's `docker` at it. Its network is a new namespace."""
    program("docker"), program("unshare"), program("ip")
    dockerd = program("dockerd")
    if os.geteuid():
        raise SkipTest("only root can start a Docker engine")
    # Short, since the paths of its sockets may have 104 bytes.
    with tempfile.TemporaryDirectory(prefix="docker-", dir="/tmp") as home:
        socket, client = Path(home, "docker.sock"), Path(home, "client")
        client.mkdir()
        Path(home, "daemon.json").write_text("{}")
        # Its mounts end with its mount namespace, so that its folder can be removed whatever happens.
        command = ["unshare", "--net", "--mount", "sh", "-c", 'ip link set lo up && exec "$@"', "sh", dockerd]
        command += [f"--data-root={home}/data", f"--exec-root={home}/run", f"--pidfile={home}/pid"]
        command += [f"--config-file={home}/daemon.json", f"--host=unix://{socket}", "--shutdown-timeout=1"]
        command += [f"--containerd-namespace={Path(home).name.replace('_', 'x')}"]
        engine = Process(command, Path(home, "dockerd.log"))
        engine.socket = socket
        with mock.patch.dict(os.environ, DOCKER_HOST=f"unix://{socket}", DOCKER_CONFIG=str(client)):
            try:
                engine.start()
                wait_for(lambda: not engine.is_running or _answers(), "Docker's engine")
                assert engine.is_running, engine.log.read_text()[-2000:]
                yield engine
            finally:
                if _answers() and (containers := docker("ps", "--all", "--quiet").decode().split()):
                    docker("rm", "--force", *containers)
                engine.stop()


def _answers():
    return subprocess.run(["docker", "version"], capture_output=True).returncode == 0


def enter_network_of(engine):
    """Move this thread, and all that it starts, to where the engine's published ports are."""
    with Path(f"/proc/{engine.popen.pid}/ns/net").open() as namespace:
        if ctypes.CDLL(None, use_errno=True).setns(namespace.fileno(), CLONE_NEWNET):
            raise OSError(ctypes.get_errno(), "cannot enter the engine's network")
