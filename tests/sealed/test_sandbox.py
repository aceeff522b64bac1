"""The sandbox, on podman and on Docker."""

import gzip
import hashlib
import io
import json
import lzma
import os
import platform
import shutil
import tarfile
import uuid
import zipfile
from contextlib import nullcontext
from pathlib import Path

import pytest
import zstandard

from benchmarks.rig.files import zipped
from benchmarks.rig.sealed import (
    DOCKER,
    ENGINE,
    IMAGE,
    base_image,
    busybox_image,
    busybox_layer,
    code,
    docker_with_busybox,
    saved_image,
    tarred,
)
from scoring import Refused
from scoring.readers import Limits
from scoring.sandbox import (
    Caps,
    Container,
    Engine,
    EngineError,
    cap_check,
    installed,
    leftovers,
    new_folder,
    remove_traces,
    run_container,
    run_system,
)
from scoring.sandbox.bounded import open_tar
from scoring.sandbox.image import ARCHITECTURES

pytestmark = pytest.mark.service

TEXTS = {"nota-1": "\ufeffAna Soler\r\nLugo", "año": "Íñigo"}
COPY = 'cp "$inputDataset"/* "$outputDir"'


@pytest.fixture(scope="module", params=[ENGINE, DOCKER], ids=lambda engine: engine.program)
def engine(request):
    busybox_image()
    with nullcontext() if request.param.is_podman else docker_with_busybox():
        yield request.param


@pytest.fixture
def run(engine):
    def run_upload(upload, limits=None, image=IMAGE, most_bytes=10**9, **caps):
        name = f"spanboard-test-{uuid.uuid4().hex}"
        try:
            with installed(engine, io.BytesIO(upload), name, image, limits or Limits(), most_bytes) as system:
                return run_system(engine, system, TEXTS, Caps(**{"seconds": 60} | caps))
        finally:
            assert not leftovers(engine, name)

    return run_upload


@pytest.fixture
def before_the_engine(engine, tmp_path, monkeypatch):
    """Put some lines of shell ahead of each call of the engine's program."""

    def wrap(lines):
        wrapper = tmp_path / engine.program
        wrapper.write_text(f'#!/bin/sh\n{lines}\nexec {shutil.which(engine.program)} "$@"\n')
        wrapper.chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)

    return wrap


def oci_image(script, compress=bytes, entry_point=("/bin/sh", "/start"), platforms=()):
    """An OCI archive. With further platforms it has buildx's shape: a nested index, and an attestation."""
    files = {"oci-layout": '{"imageLayoutVersion": "1.0.0"}'}

    def blob(content):
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        files[f"blobs/sha256/{hashlib.sha256(data).hexdigest()}"] = data
        return {"digest": f"sha256:{hashlib.sha256(data).hexdigest()}", "size": len(data)}

    def manifest(architecture, start):
        layer = busybox_layer({"start": start})
        rootfs = {"type": "layers", "diff_ids": [f"sha256:{hashlib.sha256(layer).hexdigest()}"]}
        target = {"architecture": architecture, "os": "linux"}
        config = blob(target | {"rootfs": rootfs, "config": {"Entrypoint": entry_point}})
        return blob({"config": config, "layers": [blob(compress(layer))]}) | {"platform": target}

    manifests = [
        *(manifest(it, "exit 9") for it in platforms),
        manifest(ARCHITECTURES[platform.machine()], script),
    ]
    index = {"manifests": [blob({"manifests": manifests})] if platforms else manifests}
    return tarred(files | {"index.json": json.dumps(index)})


def in_two_frames(data):
    return zstandard.compress(data[:5000]) + zstandard.compress(data[5000:])


def files_of(outcome):
    assert outcome.failure is None, outcome.log
    with zipfile.ZipFile(io.BytesIO(outcome.output)) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def refusal_of(run, upload, **options):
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
        lambda: oci_image(COPY, in_two_frames),
        lambda: oci_image(COPY, platforms=["unknown", "s390x"]),
        lambda: zstandard.compress(oci_image(COPY)),
    ],
    ids=[
        "zip",
        "from-windows",
        "tar-with-a-link",
        "image",
        "gzipped-image",
        "oci-image",
        "zstd-layers",
        "nested-index",
        "zstd-image",
    ],
)
def test_a_system_gets_the_texts_exactly(run, make):
    assert files_of(run(make())) == {f"{name}.txt": text for name, text in TEXTS.items()}


def test_the_container_is_closed(run, monkeypatch):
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
        ("cat /dev/zero > /dev/shm/big", {"scratch_mb": 4}, "scratch-limit"),
        ("cat /dev/zero > /tmp/big", {"scratch_mb": 4}, "scratch-limit"),
        ("head -c 3000000 /dev/zero > /output/big; sleep 600", {"output_mb": 2}, "output-limit"),
        ("truncate -s 1G /output/sparse", {}, "output-limit"),
        ("cd /output; touch $(seq 50)", {"output_files": 20}, "output-limit"),
        ("cd /output; for n in $(seq 1100); do mkdir d; cd d; done", {}, "output-limit"),
        ("exec 3> /output/x; rm /output/x; cat /dev/zero >&3", {"memory_mb": 32}, "memory-limit"),
        ("yes", {"seconds": 1}, "time-limit"),
    ],
)
def test_an_overrun_ends_with_its_cause(run, script, caps, cause):
    outcome = run(code(script), **caps)

    assert (outcome.failure.code, outcome.output) == (cause, b"")
    assert len(outcome.log) <= 1 << 20


def test_a_long_log_loses_its_middle_and_fails_nothing(run):
    outcome = run(code("echo first; yes | head -c 3000000; echo last; echo > /output/a.ann"))

    assert (outcome.failure, [it.code for it in outcome.warnings]) == (None, ["log-cut"])
    assert (outcome.log[:6], outcome.log[-5:], len(outcome.log)) == ("first\n", "last\n", 1 << 20)
    assert outcome.log.count("is cut") == 1


@pytest.mark.parametrize("paths", [["out/my-system.tar.gz"], ["manifest.json", "layer.tar"]])
def test_a_zipped_image_is_called_one(run, paths):
    with pytest.raises(Refused, match="This zip holds a saved image"):
        run(zipped(dict.fromkeys(paths, "")))


def test_links_and_special_files_are_not_followed(run):
    script = "cd /output; ln -s /etc/hostname a.ann; ln -s /etc etc; mkfifo pipe; echo > b.ann; chmod 0 b.ann"
    outcome = run(code(script))

    assert files_of(outcome) == {"b.ann": "\n"}
    assert [(it.code, it.count) for it in outcome.warnings] == [("skipped-file", 3)]


def test_the_log_time_and_memory_are_kept(run):
    outcome = run(code("echo out; echo err >&2; head -c 30000000 /dev/zero > /tmp/x; sleep 1"))

    assert sorted(outcome.log.split()) == ["err", "out"]
    assert outcome.seconds >= 1
    assert outcome.memory_mb >= 28


def test_an_image_takes_no_name_and_brings_no_volume_or_root(run, engine):
    image, before = IMAGE, engine.image_id(IMAGE)
    script = "id -u > /output/user; touch /data/x 2> /output/volume; env > /output/environment"
    with tarfile.open(fileobj=io.BytesIO(saved_image(script, "VOLUME /data", "USER 0", "ENV A=b"))) as saved:
        files = {member.name: saved.extractfile(member).read() for member in saved if member.isfile()}
    manifest = [json.loads(files["manifest.json"])[0] | {"RepoTags": [f"{image}:latest"]}]

    written = files_of(run(tarred(files | {"manifest.json": json.dumps(manifest)})))

    assert engine.image_id(image) == before
    assert written["user"] != "0\n" and written["volume"] and "A=b" in written["environment"]


def test_a_huge_header_in_a_tar_is_refused_unread():
    upload = io.BytesIO(tarred({"x" * 3_000_000: ""}))
    with pytest.raises(tarfile.ReadError, match="too long"):
        open_tar(upload, 10**9)
    assert upload.tell() <= 512


def test_an_upload_that_is_no_system_is_refused(run):
    image = saved_image(COPY)
    assert refusal_of(run, b"#!/bin/sh\necho") == "unreadable-file"
    assert refusal_of(run, code(COPY)[:-30]) == "unreadable-file"
    assert refusal_of(run, image[: len(image) // 2]) == "unreadable-file"
    assert refusal_of(run, lzma.compress(image, preset=0)[:5000]) == "unreadable-file"
    assert refusal_of(run, tarred({"manifest.json": "[{}]"})) == "unreadable-file"
    assert refusal_of(run, code(COPY, "start.sh")) == "no-system"
    assert refusal_of(run, code(COPY), image="") == "no-image"
    assert refusal_of(run, code(COPY, big="0" * 2000), limits=Limits(unpacked_bytes=1000)) == "limit-exceeded"
    assert refusal_of(run, code(COPY, a="", b=""), limits=Limits(files=2)) == "limit-exceeded"
    assert refusal_of(run, gzip.compress(image, 1), most_bytes=100_000) == "limit-exceeded"
    padded = oci_image(COPY, lambda layer: zstandard.compress(layer + bytes(10**8)))
    assert refusal_of(run, padded, most_bytes=10**7) == "limit-exceeded"
    assert (
        refusal_of(run, oci_image(COPY, lambda layer: zstandard.compress(layer)[:9000])) == "unreadable-file"
    )


@pytest.mark.parametrize("name", ["../outside", "{}/outside", "link/outside"])
def test_code_is_never_unpacked_outside_its_folder(run, tmp_path, name):
    upload = tarred({"run": COPY, name.format(tmp_path): "x"}, {"link": str(tmp_path), "link/more": "x"})

    assert refusal_of(run, upload) == "unreadable-file"
    assert not os.listdir(tmp_path)  # noqa: PTH208


def test_a_missing_image_or_engine_is_not_the_systems_fault(run):
    with pytest.raises(EngineError, match="absent"):
        run(code(COPY), image="localhost/absent")
    with pytest.raises(EngineError, match="cannot be started"):
        Engine("no-such-engine").containers()


def test_a_container_that_never_started_is_not_the_systems_fault(run):
    # More than any machine has.
    with pytest.raises(EngineError, match=r"(?i)gpu|device"):
        run(oci_image(COPY), gpus=99)


@pytest.mark.parametrize("entry_point", ["/absent", "absent", "/bin"])
def test_an_image_that_cannot_start_its_own_entry_point_is_at_fault(run, entry_point):
    outcome = run(oci_image(COPY, entry_point=[entry_point]))

    assert outcome.failure.code == "system-failed"
    assert entry_point in outcome.log


def test_nothing_runs_on_an_engine_that_ignores_its_caps(run, before_the_engine, monkeypatch):
    monkeypatch.setattr(cap_check, "_passed_at", {})
    # As rootless podman does without a user session.
    before_the_engine(
        'for it; do shift; case $it in --memory*|--cpus*|--pids-limit*) ;; *) set -- "$@" "$it"; esac; done'
    )
    with pytest.raises(EngineError, match="caps on memory, CPU, processes"):
        run(code(COPY))


def test_the_clients_proxies_stay_outside(run, tmp_path, monkeypatch):
    proxies = {
        f"{kind}Proxy": "http://name:hush@proxy.invalid" for kind in ("http", "https", "ftp", "all", "no")
    }
    (tmp_path / "config.json").write_text(json.dumps({"proxies": {"default": proxies}}))
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))

    log = run(code("env")).log

    assert "outputDir" in log and "hush" not in log


def test_libraries_find_a_user_shared_memory_and_their_share_of_the_cores(run):
    script = "echo $USER $OMP_NUM_THREADS $PYTHONUNBUFFERED; head -c 100000000 /dev/zero > /dev/shm/tensor"
    outcome = run(code(script), cpus=0.8)

    assert (outcome.failure, outcome.log) == (None, "system 1 1\n")


@pytest.mark.parametrize(
    ("script", "cause", "log"),
    [
        ('#!/bin/awk -f\r\nBEGIN { print "from awk" }', None, "from awk"),
        ("#! /bin/env cat\nfrom cat", None, "from cat"),
        ("#!/usr/bin/python9\necho from the shell", "system-failed", "python9: not found"),
    ],
)
def test_run_starts_under_its_shebang(run, script, cause, log):
    outcome = run(code(script))

    assert (outcome.failure and outcome.failure.code) == cause
    assert log in outcome.log


@pytest.mark.parametrize("engine", [ENGINE], indirect=True, ids=["podman"])
def test_a_python_system_that_is_stopped_has_printed_its_lines(run):
    script = "#!/usr/bin/env python3\nimport getpass, time\nprint(getpass.getuser())\ntime.sleep(600)"
    outcome = run(code(script), image=base_image(), seconds=4)

    assert (outcome.failure.code, outcome.log) == ("time-limit", "system\n")


def test_every_mount_asks_for_a_selinux_label(run, before_the_engine, tmp_path):
    before_the_engine(f'echo "$@" >> {tmp_path}/calls')
    run(code(COPY))

    mounts = [word for word in (tmp_path / "calls").read_text().split() if word.startswith("--volume=")]
    assert [mount.endswith(",Z") for mount in mounts] == [True] * 3


def test_creating_a_container_may_outlast_any_other_call(run, monkeypatch):
    """Rootless podman copies the image then."""
    patience, call = {}, Engine.call

    def noting(engine, *arguments, **options):
        patience[arguments[0]] = options.get("seconds")
        return call(engine, *arguments, **options)

    monkeypatch.setattr(Engine, "call", noting)
    run(code(COPY))

    assert patience["create"] >= 1800


def test_any_command_runs_with_the_mounts_that_it_is_given(engine):
    name = f"spanboard-test-{uuid.uuid4().hex}"
    Path(folder := new_folder(name), "word").write_text("gold")
    command = ("sh", "-c", "cat ref/word > $output/copy")
    container = Container(
        name, IMAGE, command, "/app", {"/app/ref": folder}, "/app/out", {"output": "/app/out"}
    )
    try:
        assert files_of(run_container(engine, container, Caps())) == {"copy": "gold"}
    finally:
        remove_traces(engine, name)
    assert not leftovers(engine, name)
