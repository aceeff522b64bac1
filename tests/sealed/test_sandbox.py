import gzip
import io
import json
import lzma
import os
import tarfile
import uuid
import zipfile

import pytest

from benchmarks.rig.sealed import ENGINE, busybox_image, code, saved_image, tarred
from scoring import Refused
from scoring.readers import Limits
from scoring.sandbox import Caps, Engine, EngineError, installed, leftovers, run_container

pytestmark = pytest.mark.service

TEXTS = {"nota-1": "\ufeffAna Soler\r\nLugo", "año": "Íñigo"}
COPY = 'cp "$inputDataset"/* "$outputDir"'


def run(upload, limits=None, image=None, most_bytes=10**9, **caps):
    name = f"spanboard-test-{uuid.uuid4().hex}"
    default = busybox_image()
    image = default if image is None else image
    try:
        with installed(ENGINE, io.BytesIO(upload), name, image, limits or Limits(), most_bytes) as system:
            return run_container(ENGINE, system, TEXTS, Caps(**{"seconds": 60} | caps))
    finally:
        assert not leftovers(ENGINE, name)


def files_of(outcome):
    assert outcome.failure is None, outcome.log
    with zipfile.ZipFile(io.BytesIO(outcome.output)) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def refusal_of(upload, **options):
    with pytest.raises(Refused) as refused:
        run(upload, **options)
    return refused.value.errors[0].code


@pytest.mark.parametrize(
    "make",
    [
        lambda: code(COPY),
        lambda: code(f"\ufefftrue\r\n{COPY}\r\n", "my system/run", **{"__MACOSX/._run": ""}),
        lambda: tarred({"./top/run": "./copy", "./top/.hidden": COPY}, {"./top/copy": ".hidden"}, "xz"),
        lambda: saved_image(COPY),
        lambda: gzip.compress(saved_image(COPY), 1),
        lambda: saved_image(COPY, form="oci-archive"),
    ],
    ids=["zip", "from-windows", "tar-with-a-link", "image", "gzipped-image", "oci-image"],
)
def test_a_system_gets_the_texts_exactly(make):
    assert files_of(run(make())) == {f"{name}.txt": text for name, text in TEXTS.items()}


def test_the_container_is_closed(monkeypatch):
    monkeypatch.setenv("SPANBOARD_SECRET_KEY", "hush")
    monkeypatch.setenv("https_proxy", "hush")
    script = """
        ls /sys/class/net > /output/interfaces; id -u > /output/user; env > /output/environment
        grep -E 'CapBnd|NoNewPrivs' /proc/self/status > /output/status; pwd > /output/folder
        for place in / /bin /input /system /tmp /output; do
            touch $place/.x && echo $place
        done > /output/writable
    """
    files = files_of(run(code(script)))

    assert files["interfaces"] == "lo\n"
    assert files["user"] != "0\n"
    assert "hush" not in files["environment"]
    assert files["status"].split() == ["CapBnd:", "0" * 16, "NoNewPrivs:", "1"]
    assert files["folder"] == "/system\n"
    assert files["writable"].split() == ["/tmp", "/output"]


@pytest.mark.parametrize(
    ("script", "caps", "cause"),
    [
        ("exit 3", {}, "system-failed"),
        ("trap '' TERM; sleep 600", {"seconds": 1}, "time-limit"),
        ("tail /dev/zero", {"memory_mb": 32}, "memory-limit"),
        ("while :; do sleep 600 & done", {"processes": 20}, "process-limit"),
        (
            "(while :; do sleep 600 & done) 2>/dev/null; read x < /dev/zero",
            {"processes": 20},
            "process-limit",
        ),
        ("cat /dev/zero > /tmp/big", {"scratch_mb": 4}, "scratch-limit"),
        ("head -c 3000000 /dev/zero > /output/big; sleep 600", {"output_mb": 2}, "output-limit"),
        ("truncate -s 1G /output/sparse", {}, "output-limit"),
        ("cd /output; touch $(seq 50)", {"output_files": 20}, "output-limit"),
        ("cd /output; for n in $(seq 1100); do mkdir d; cd d; done", {}, "output-limit"),
        ("exec 3> /output/x; rm /output/x; cat /dev/zero >&3", {"memory_mb": 32}, "memory-limit"),
        ("yes", {}, "log-limit"),
    ],
)
def test_an_overrun_ends_with_its_cause(script, caps, cause):
    outcome = run(code(script), **caps)

    assert (outcome.failure.code, outcome.output) == (cause, b"")
    assert len(outcome.log) <= 1 << 20


def test_links_and_special_files_are_not_followed():
    script = "cd /output; ln -s /etc/hostname a.ann; ln -s /etc etc; mkfifo pipe; echo > b.ann; chmod 0 b.ann"
    outcome = run(code(script))

    assert files_of(outcome) == {"b.ann": "\n"}
    assert [(it.code, it.count) for it in outcome.warnings] == [("skipped-file", 3)]


def test_the_log_time_and_memory_are_kept():
    outcome = run(code("echo out; echo err >&2; head -c 30000000 /dev/zero > /tmp/x; sleep 1"))

    assert sorted(outcome.log.split()) == ["err", "out"]
    assert outcome.seconds >= 1
    assert outcome.memory_mb >= 28


def test_an_image_takes_no_name_and_brings_no_volume_or_root():
    image, before = busybox_image(), ENGINE.image_id(busybox_image())
    script = "id -u > /output/user; touch /data/x 2> /output/volume; env > /output/environment"
    with tarfile.open(fileobj=io.BytesIO(saved_image(script, "VOLUME /data", "USER 0", "ENV A=b"))) as saved:
        files = {member.name: saved.extractfile(member).read() for member in saved if member.isfile()}
    manifest = [json.loads(files["manifest.json"])[0] | {"RepoTags": [f"{image}:latest"]}]

    written = files_of(run(tarred(files | {"manifest.json": json.dumps(manifest)})))

    assert ENGINE.image_id(image) == before
    assert written["user"] != "0\n" and written["volume"] and "A=b" in written["environment"]


def test_an_upload_that_is_no_system_is_refused(tmp_path):
    image = saved_image(COPY)
    assert refusal_of(b"#!/bin/sh\necho") == "unreadable-file"
    assert refusal_of(code(COPY)[:-30]) == "unreadable-file"
    assert refusal_of(image[: len(image) // 2]) == "unreadable-file"
    assert refusal_of(lzma.compress(image, preset=0)[:5000]) == "unreadable-file"
    assert refusal_of(tarred({"manifest.json": "[{}]"})) == "unreadable-file"
    assert refusal_of(code(COPY, "start.sh")) == "no-system"
    assert refusal_of(code(COPY), image="") == "no-image"
    assert refusal_of(code(COPY, big="0" * 2000), limits=Limits(unpacked_bytes=1000)) == "limit-exceeded"
    assert refusal_of(code(COPY, a="", b=""), limits=Limits(files=2)) == "limit-exceeded"
    assert refusal_of(gzip.compress(image, 1), most_bytes=100_000) == "limit-exceeded"


@pytest.mark.parametrize("name", ["../outside", "{}/outside", "link/outside"])
def test_code_is_never_unpacked_outside_its_folder(tmp_path, name):
    upload = tarred({"run": COPY, name.format(tmp_path): "x"}, {"link": str(tmp_path), "link/more": "x"})

    assert refusal_of(upload) == "unreadable-file"
    assert not os.listdir(tmp_path)  # noqa: PTH208


def test_a_missing_image_or_engine_is_not_the_systems_fault():
    with pytest.raises(EngineError, match="absent"):
        run(code(COPY), image="localhost/absent")
    with pytest.raises(EngineError, match="cannot be started"):
        Engine("no-such-engine").containers()
