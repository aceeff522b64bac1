"""Small systems, and the engine and image in which they run."""

import functools
import io
import os
import shutil
import subprocess
import tarfile
import zipfile

from scoring.sandbox import Engine
from tests.services import missing, program

# crun refuses the hybrid cgroups that some machines have.
ENGINE = Engine("podman", "runc")
IMAGE = "localhost/spanboard-tests-busybox"


def podman(*arguments, **options):
    command = ["podman", "--runtime", "runc", *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, **options).stdout


@functools.cache
def busybox_image():
    """Made here from Debian's busybox-static, so that no registry is needed."""
    program("podman"), program("runc")
    if subprocess.run(["podman", "image", "exists", IMAGE], capture_output=True).returncode:
        if subprocess.run(["ldd", program("busybox")], capture_output=True).returncode == 0:
            missing("a static busybox")
        podman("import", "-", IMAGE, input=busybox_layer())
    return IMAGE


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
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for path, content in {name: script, **files}.items():
            archive.writestr(zipfile.ZipInfo(path), content)
    return packed.getvalue()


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


def writing(files):
    """A script that writes these files into /output."""
    return "".join(f"cat > '/output/{name}' <<'END'\n{content}\nEND\n" for name, content in files.items())
