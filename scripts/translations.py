"""Extract, merge and compile. Unlike Django's makemessages, this writes nothing beside the templates."""

import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from django.utils.translation.template import templatize

ROOT = Path(__file__).resolve().parents[1]
KEYWORDS = (
    "phrase",
    "gettext_noop",
    "gettext_lazy",
    "ngettext_lazy:1,2",
    "pgettext:1c,2",
    "pgettext_lazy:1c,2",
    "npgettext:1c,2,3",
    "npgettext_lazy:1c,2,3",
)
LAYOUT = ("--no-wrap", "--add-location=file")


def shipped_sources() -> list[Path]:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    parts = project["tool"]["hatch"]["build"]["targets"]["wheel"]["only-include"]
    python = [path for part in parts for path in (ROOT / part).rglob("*.py")]
    templates = [path for path in (ROOT / "templates").rglob("*") if path.suffix in {".html", ".txt"}]
    return sorted(path.relative_to(ROOT) for path in python + templates)


def extract(pot: Path) -> None:
    sources = shipped_sources()
    with tempfile.TemporaryDirectory() as scratch:
        for source in sources:
            text = (ROOT / source).read_text(encoding="utf-8")
            copy = Path(scratch, source)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_text(text if source.suffix == ".py" else templatize(text), encoding="utf-8")
        options = ["--language=Python", "--from-code=UTF-8", "--add-comments=Translators", *LAYOUT]
        options += [f"--keyword={keyword}" for keyword in KEYWORDS]
        subprocess.run(["xgettext", *options, "-o", pot, *sources], cwd=scratch, check=True)
    # Without its date, a second run changes nothing.
    undated = re.sub(r'(?m)^"POT-Creation-Date: .*\n', "", pot.read_text(encoding="utf-8"))
    pot.write_text(undated, encoding="utf-8")


def update(po: Path, pot: Path) -> None:
    subprocess.run(["msgmerge", "--quiet", *LAYOUT, "-o", po, po, pot], check=True)
    subprocess.run(["msgattrib", "--no-obsolete", *LAYOUT, "-o", po, po], check=True)
    subprocess.run(["msgfmt", "--check-format", "--statistics", "-o", po.with_suffix(".mo"), po], check=True)


def main() -> None:
    if not shutil.which("xgettext"):
        sys.exit("GNU gettext is not installed. Most systems have it as the package gettext.")
    with tempfile.TemporaryDirectory() as scratch:
        pot = Path(scratch, "django.pot")
        try:
            extract(pot)
            for po in sorted(ROOT.glob("config/locale/*/LC_MESSAGES/django.po")):
                update(po, pot)
        except subprocess.CalledProcessError as failure:
            sys.exit(failure.returncode)  # gettext has named the cause


if __name__ == "__main__":
    main()
