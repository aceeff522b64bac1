"""Make a `Profile` from TOML, built in or from a file."""

from __future__ import annotations

from pathlib import Path

from ..findings import Refused, phrase, refusal
from ..tomlfile import decode_toml, parse_toml
from .checks import ProfileChecker
from .columns import table_columns, tag_columns
from .measure_names import did_you_mean
from .rules import Profile

BUILTIN_FOLDER = Path(__file__).parents[1] / "profiles"
MAX_PROFILE_BYTES = 1_000_000


def builtin_profiles() -> list[str]:
    return sorted(path.stem for path in BUILTIN_FOLDER.glob("*.toml"))


def load_profile(name_or_path: str | Path) -> Profile:
    """A built-in profile by name, or one from a TOML file. Raises `Refused`."""
    builtin = builtin_profiles()
    path = BUILTIN_FOLDER / f"{name_or_path}.toml" if name_or_path in builtin else Path(name_or_path)
    try:
        with path.open("rb") as file:
            data = file.read(MAX_PROFILE_BYTES + 1)
    except (OSError, ValueError):
        message = phrase(
            "“{name}” is neither a built-in profile nor a file that can be read. {fix}",
            name=str(name_or_path),
            fix=did_you_mean(str(name_or_path), builtin, _name_a_builtin()),
        )
        raise refusal("unknown-profile", message) from None
    if len(data) > MAX_PROFILE_BYTES:
        message = phrase("This file is too large to be a profile. Give a TOML file of labels and measures.")
        raise refusal("invalid-profile", message, str(name_or_path))
    return parse_profile(decode_toml(data), str(name_or_path))


def parse_profile(source: str, file: str | None = None) -> Profile:
    """A profile from TOML text. Raises `Refused` with every fault found."""
    checker = ProfileChecker(parse_toml(source, file), source, file)
    checker.check_keys()
    base = checker.text("extends")
    while base in builtin_profiles():
        inherited = parse_toml((BUILTIN_FOLDER / f"{base}.toml").read_bytes())
        checker.inherit(inherited)
        base = inherited.get("extends")
    if base is not None:
        fix = did_you_mean(base, builtin_profiles(), _name_a_builtin())
        checker.fault(["extends"], phrase("“{name}” is no built-in profile. {fix}", name=base, fix=fix))
        raise Refused(checker.errors)
    name = checker.name()
    if file and not checker.text("name"):
        # The site keeps the text alone, and must get the same name, and so the same signature, from it.
        source = f'name = "{name}"\n{decode_toml(source)}'
    labels = checker.labels()
    aliases = checker.aliases(labels)
    subsets = checker.subsets(labels, aliases)
    reported = checker.measures(subsets)
    attributes = checker.attributes()
    profile = Profile(
        name=name,
        source=source,
        labels=labels,
        aliases=aliases,
        subsets=subsets,
        measures=tuple(measure for measure in reported if measure != "leak"),
        reports_leak="leak" in reported,
        token_pattern=checker.token_pattern(),
        patient_pattern=checker.pattern("patient_pattern"),
        codes=checker.codes(),
        attributes=attributes,
        relations=checker.relations(),
        conll=tag_columns(checker, labels),
        table=table_columns(checker, attributes),
        uima=checker.uima(),
        surrogates=checker.surrogates(labels, aliases),
    )
    if checker.errors:
        raise Refused(sorted(checker.errors, key=lambda error: error.line or 0))
    return profile


def _name_a_builtin() -> str:
    return phrase("The built-in profiles are {names}.", names=", ".join(builtin_profiles()))
