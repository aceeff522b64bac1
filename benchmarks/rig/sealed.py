"""A small sealed task with invented notes, small systems for it, and the image in which they run."""

import functools
import io
import os
import shutil
import subprocess
import tarfile
from contextlib import ExitStack, contextmanager

from benchmarks.rig.docker import docker, docker_engine
from benchmarks.rig.files import zipped
from benchmarks.rig.services import missing, program, wait_for
from benchmarks.rig.sites import compose_site, embedded_site
from scoring.sandbox import Engine

# crun refuses the hybrid cgroups that some machines have.
ENGINE = Engine("podman", "runc")
DOCKER = Engine("docker")
IMAGE = "localhost/spanboard-tests-busybox"
BASE = "localhost/spanboard-base:bookworm"

# A sentence of one sealed text, which nobody but the organizers may ever see.
MARKER = "zanzibarquux"
TRIAL = {f"open-{number}.txt": f"Ana vive en Lugo desde {number}." for number in range(2)}

TASK_TOML = """\
format = 1
slug = "notes"
title = "Invented sealed notes"
profile = "meddocan"

[significance]
shuffles = 199

[[tracks]]
slug = "ner"
title = "Entities"
rank_by = "entity"

[[tracks]]
slug = "spans"
title = "Spans"
rank_by = "binary_entity"
"""
PHASE_TOML = """
[[phases]]
slug = "{phase}"
title = "{title}"
gold = "{gold}"
opens = 2020-01-01T00:00:00
results = "live"
submit = "systems"
trial = "trial.zip"
image = "{image}"
max_seconds = {seconds}
max_memory_mb = 64
"""

# Marks each text's first three characters as a name.
TAGGER = r"""
for text in "$inputDataset"/*.txt; do
    name=${text##*/}
    printf 'T1\tNOMBRE_SUJETO_ASISTENCIA 0 3\n' > "$outputDir/${name%.txt}.ann"
done
echo tagged $(ls /input)
"""


# TAGGER gets TP 3, FP 1, FN 5 on the first corpus, and TP 1, FP 3, FN 7 on the second.
NAMES, OTHER_NAMES = ["Eva", "Leo", "Pau", "Marta"], ["Ivo", "Carla", "Irene", "Pablo"]


def podman(*arguments, **options):
    command = ["podman", "--runtime", "runc", *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, **options).stdout


@functools.cache
def busybox_image():
    """The name of podman's image of busybox, which is made from Debian's package and needs no registry."""
    program("podman"), program("runc")
    if subprocess.run(["podman", "image", "exists", IMAGE], capture_output=True).returncode:
        if subprocess.run(["ldd", program("busybox")], capture_output=True).returncode == 0:
            missing("a static busybox")
        podman("import", "-", IMAGE, input=busybox_layer())
    return IMAGE


def base_image():
    """The name of podman's image of Debian with Python."""
    program("podman"), program("runc")
    if subprocess.run(["podman", "image", "exists", BASE]).returncode:
        missing("the image that deploy/make-base makes")
    return BASE


@contextmanager
def docker_with_busybox():
    """A Docker engine of our own, which has the same image under the same name."""
    image = busybox_image()
    with docker_engine() as engine:
        docker("load", input=podman("save", image))
        yield engine


def busybox_layer(files=None):
    busybox = shutil.which("busybox")
    tools = set(subprocess.check_output([busybox, "--list"], text=True).split()) - {"busybox"}
    with open(busybox, "rb") as binary:  # noqa: PTH123
        return tarred(
            {"bin/busybox": binary.read(), **(files or {})}, {f"bin/{it}": "busybox" for it in tools}
        )


def tarred(files, links=None, compression=""):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=f"w:{compression}") as archive:
        for name, target in (links or {}).items():
            link = tarfile.TarInfo(name)
            link.type, link.linkname = tarfile.SYMTYPE, target
            archive.addfile(link)
        for name, content in files.items():
            data = content.encode() if isinstance(content, str) else content
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(data), 0o755
            archive.addfile(member, io.BytesIO(data))
    return packed.getvalue()


def code(script, name="run", **files):
    return zipped({name: script, **files})


def saved_image(script, *changes, form="docker-archive", name=None):
    """The output of `podman save` for an image whose entry point is the script."""
    busybox_image()
    name = name or f"localhost/team-{os.urandom(6).hex()}"
    changes = [f"--change={it}" for it in ('ENTRYPOINT ["/bin/sh", "/start"]', *changes)]
    podman("import", *changes, "-", name, input=busybox_layer({"start": script}))
    try:
        return podman("save", "--format", form, name)
    finally:
        podman("rmi", name)


def on_sealed_texts(script):
    """A system that behaves in the trial, and runs the script afterwards."""
    return code(f"{TAGGER}\nif [ ! -e /input/open-0.txt ]; then\n{script}\nfi")


def gold(names, prefix="note", ending=MARKER):
    """A note for each name. TAGGER finds those of three letters, and no place."""
    files = {}
    for number, name in enumerate(names):
        place = len(name) + 4
        files[f"{prefix}-{number}.txt"] = f"{name} en Vigo. {ending}"
        files[f"{prefix}-{number}.ann"] = (
            f"T1\tNOMBRE_SUJETO_ASISTENCIA 0 {len(name)}\t{name}\nT2\tTERRITORIO {place} {place + 4}\tVigo\n"
        )
    return zipped(files)


def write_sealed_task(folder, seconds=60, slug="notes"):
    image = busybox_image()
    phases = [("test", "Test", "gold.zip"), ("north", "North", "north.zip")]
    toml = TASK_TOML.replace('"notes"', f'"{slug}"') + "".join(
        PHASE_TOML.format(phase=phase, title=title, gold=file, image=image, seconds=seconds)
        for phase, title, file in phases
    )
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "task.toml").write_text(toml)
    (folder / "gold.zip").write_bytes(gold(NAMES))
    (folder / "north.zip").write_bytes(gold(OTHER_NAMES, "north"))
    (folder / "trial.zip").write_bytes(zipped(TRIAL))
    return folder / "task.toml"


@contextmanager
def site_with_engine(folder, setup, service, **settings):
    """A running site, its process that does the work of a Compose service, and that one's engine."""
    with ExitStack() as stack:
        if setup == "embedded":
            site = stack.enter_context(embedded_site(folder, CONTAINER_RUNTIME=ENGINE.runtime, **settings))
            runner, engine = site.processes["web"], ENGINE
        else:
            stack.enter_context(docker_with_busybox())
            site = stack.enter_context(compose_site(folder, "sealed", **settings))
            runner, engine = site.processes[service], DOCKER
        yield site, runner, engine


@contextmanager
def sealed_site(folder, setup, **settings):
    """A running site with the sealed task open, the process that is its runner, and the runner's engine."""
    with site_with_engine(folder, setup, "runner", **settings) as (site, runner, engine):
        site.run("task", "import", write_sealed_task(folder / "task"))
        wait_until_open(site)
        yield site, runner, engine


def wait_until_open(site, task="notes"):
    with site.client() as client:
        wait_for(
            lambda: client.get(f"/api/v1/tasks/{task}").json()["phases"][0]["open"], "the phase to open", 120
        )
