"""Each form of REDIS_URL means the same to the nudges, the sweep and the health check."""

import subprocess

import pytest

from benchmarks.rig.services import free_port, program, running
from benchmarks.rig.sites import migrated_site

pytestmark = [pytest.mark.service, pytest.mark.slow]

SWEEP_TWICE = """
from config.celery import messages_in
from config.chores import sweep_broker
from core.jobs.dispatch import Queue
from operations.domain.checks import services
if is_up := services()["broker"]:
    sweep_broker()
    sweep_broker()
print(is_up and messages_in(Queue.SCORING))
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Its Redis has a socket, and a TLS port with a private certificate for 127.0.0.1."""
    site = migrated_site(folder := tmp_path_factory.mktemp("redis"), REDIS_TIMEOUT=10)
    certify = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=broker"
    names = ["-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(
        [program("openssl"), *certify.split(), *names], cwd=folder, check=True, capture_output=True
    )
    site.redis_port = free_port()
    options = "--port 0 --bind 127.0.0.1 --unixsocket redis.sock --tls-auth-clients no"
    keys = f"--tls-port {site.redis_port} --tls-cert-file cert.pem --tls-key-file key.pem"
    command = [program("redis-server", "valkey-server"), "--save", "", *options.split(), *keys.split()]
    with running(command, site.redis_port, cwd=folder, stdout=subprocess.DEVNULL):
        yield site


@pytest.mark.parametrize(
    ("url", "messages"),
    [
        ("rediss://127.0.0.1:{port}/1?ssl_ca_certs={folder}/cert.pem&ssl_cert_reqs=CERT_REQUIRED", "1"),
        ("rediss://127.0.0.1:{port}/2?ssl_cert_reqs=none", "1"),
        ("redis+socket://{folder}/redis.sock?virtual_host=3", "1"),
        ("rediss://127.0.0.1:{port}/4", "False"),
        ("rediss://localhost:{port}/5?ssl_ca_certs={folder}/cert.pem", "False"),
    ],
    ids=["private certificate", "unverified by choice", "socket", "unknown certificate", "another host's"],
)
def test_the_sweep_counts_what_celery_sends_to_a_verified_server(site, url, messages):
    site.environment["REDIS_URL"] = url.format(port=site.redis_port, folder=site.folder)
    assert site.python(SWEEP_TWICE) == messages
