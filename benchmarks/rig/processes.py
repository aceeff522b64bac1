"""Servers that a test or a benchmark starts on loopback, and may then kill or freeze."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from benchmarks.rig.services import free_port, is_listening, missing, program, wait_for

AS_POSTGRES = {"user": "postgres", "group": "postgres"} if os.geteuid() == 0 else {}


class Process:
    """A program with its descendants, as a container holds them. No other process is ever signalled."""

    stop_signal = signal.SIGTERM

    def __init__(self, command, log, port=None, **options):
        self.command, self.log, self.port, self.options = [str(part) for part in command], log, port, options
        self.popen = None

    def start(self):
        with self.log.open("ab") as log:
            self.popen = subprocess.Popen(
                self.command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **self.options
            )
        return self

    def wait_until_listening(self):
        wait_for(lambda: not self.is_running or is_listening(self.port), f"{self.log.stem} to listen", 120)
        assert self.is_running, self.log.read_text()[-2000:]
        return self

    @property
    def is_running(self):
        return self.popen is not None and self.popen.poll() is None

    def children(self):
        return psutil.Process(self.popen.pid).children(recursive=True) if self.is_running else []

    def family(self):
        return [psutil.Process(self.popen.pid), *self.children()] if self.is_running else []

    def _signal(self, number):
        if self.is_running:
            # Stopped first, so that it forks no child that the list would miss.
            self.popen.send_signal(signal.SIGSTOP)
        family = self.family()
        for member in family:
            with suppress(psutil.NoSuchProcess):
                member.send_signal(number)
        return family

    def freeze(self):
        self._signal(signal.SIGSTOP)

    def thaw(self):
        self._signal(signal.SIGCONT)

    def kill(self):
        family = self._signal(signal.SIGKILL)
        if self.popen:
            self.popen.wait()
        wait_for(lambda: all(map(has_ended, family)), f"{self.log.stem} to end")

    def stop(self, seconds=30):
        """Ask it to end, and kill it where it does not. Gives its exit status."""
        if self.is_running:
            self.popen.send_signal(self.stop_signal)
            with suppress(subprocess.TimeoutExpired):
                self.popen.wait(seconds)
        self.kill()
        return self.popen and self.popen.returncode


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def _postgres_program(name):
    # Debian puts only its own wrappers on PATH.
    debians = shutil.which("pg_ctlcluster") and sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    return shutil.which(name) or (debians[-1] if debians else missing("PostgreSQL"))


@contextmanager
def postgres(logs, user="spanboard", password="invented", database="spanboard"):
    """A new PostgreSQL, set up as its image would be. Its `url` is for DATABASE_URL."""
    # Not under `logs`, which the postgres user may not be allowed to enter.
    with tempfile.TemporaryDirectory(prefix="spanboard-postgres-") as home:
        Path(home, "password").write_text(password)
        if AS_POSTGRES:
            shutil.chown(home, **AS_POSTGRES)
        options, port = {"cwd": home, **AS_POSTGRES}, free_port()
        initdb = [_postgres_program("initdb"), "--no-sync", "--encoding=UTF8", "--locale=C", "-D", "data"]
        initdb += ["--auth=scram-sha-256", f"--username={user}", "--pwfile=password"]
        subprocess.run(initdb, check=True, capture_output=True, **options)
        command = [_postgres_program("postgres"), "-D", "data"]
        create = f'CREATE DATABASE "{database}"'.encode()
        subprocess.run(
            [command[0], "--single", *command[1:], "postgres"],
            input=create,
            check=True,
            capture_output=True,
            **options,
        )
        command += ["-h", "127.0.0.1", "-p", port, "-k", ""]
        server = Process(command, logs / "postgres.log", port, **options)
        server.stop_signal = signal.SIGINT
        server.url = f"postgres://{user}:{password}@127.0.0.1:{port}/{database}"
        try:
            server.start().wait_until_listening()
            is_ready = [_postgres_program("pg_isready"), "-q", "-h", "127.0.0.1", "-p", str(port)]
            wait_for(lambda: subprocess.run(is_ready).returncode == 0, "PostgreSQL to take connections")
            yield server
        finally:
            server.thaw()
            server.stop()


@contextmanager
def s3_server(folder):
    """SeaweedFS with one bucket. Its `settings` point a site to it."""
    import boto3
    from botocore.config import Config
    from botocore.exceptions import BotoCoreError, ClientError

    home, key, secret = folder / "s3", "invented-key", "invented-secret"
    home.mkdir(parents=True)
    identity = {
        "name": "site",
        "credentials": [{"accessKey": key, "secretKey": secret}],
        "actions": ["Admin"],
    }
    (home / "s3.json").write_text(json.dumps({"identities": [identity]}))
    ports = {
        f"{part}.port{kind}": free_port()
        for part in ("master", "volume", "filer", "s3")
        for kind in ("", ".grpc")
    }
    command = [program("weed"), "server", "-s3", f"-dir={home}", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"]
    command += ["-master.telemetry=false", "-master.peers=none", "-s3.port.iceberg=0", "-s3.config=s3.json"]
    command += ["-master.volumeSizeLimitMB=1000", "-volume.max=40"]
    command += [f"-{part}.localSocket={part}.sock" for part in ("filer", "s3")]
    command += [f"-{name}={port}" for name, port in ports.items()]
    server = Process(command, folder / "s3.log", ports["s3.port"], cwd=home)
    endpoint = f"http://127.0.0.1:{server.port}"
    server.settings = {
        "S3_ENDPOINT": endpoint,
        "S3_BUCKET": "spanboard",
        "S3_ACCESS_KEY": key,
        "S3_SECRET_KEY": secret,
    }
    server.client = boto3.client(
        "s3",
        endpoint_url=endpoint,
        region_name="us-east-1",
        aws_access_key_id=key,
        aws_secret_access_key=secret,
        config=Config(proxies={}, retries={"total_max_attempts": 1}),
    )

    def takes_files():
        with suppress(BotoCoreError, ClientError):
            server.client.create_bucket(Bucket="spanboard")
        with suppress(BotoCoreError, ClientError):
            return server.client.put_object(Bucket="spanboard", Key="probe", Body=b"." * 10_000)

    try:
        server.start().wait_until_listening()
        wait_for(takes_files, "SeaweedFS to take files")
        yield server
    finally:
        server.kill()
