import subprocess

from benchmarks.rig.services import program


def typeset(folder):
    """Compile main.tex, and give the text of its pages. Nothing may fall off a page or lack a glyph."""
    command = [
        program("pdflatex"),
        "-interaction=nonstopmode",
        "-halt-on-error",
        "-no-shell-escape",
        "main.tex",
    ]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    log = (folder / "main.log").read_text(errors="replace")
    assert r"Overfull \vbox" not in log and "Missing character" not in log
    return subprocess.check_output([program("pdftotext"), "main.pdf", "-"], cwd=folder, text=True)
