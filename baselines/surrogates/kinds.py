"""The kind of each label, which decides how its mentions are replaced."""

import tomllib

from scoring.profile import Profile

from ..rule_files import DATA

# For each kind, its other names: the kinds that rules find, and those that only a profile gives.
# Where a label's name fits several, as LOCATION does, the first counts.
KINDS = {
    "name": ("patient", "doctor", "person"),
    "city": ("place", "location"),
    "state": (),
    "country": (),
    "street": ("address",),
    "organization": ("hospital", "health_centre", "department"),
    "profession": (),
    "number": (
        *("phone", "fax", "postcode", "ip_address", "record_number", "social_security", "health_plan"),
        *("account", "license", "visit_number", "vehicle", "device", "identifier", "username", "room"),
    ),
    "email": ("mail",),
    "url": (),
    "date": (),
    "age": (),
    "mask": ("sex", "relative", "trait", "title"),
    "keep": (),
}
KIND_NAMED = {name: kind for kind, others in KINDS.items() for name in (kind, *others)}


def kinds_of_labels(profile: Profile) -> dict[str, str]:
    """The kind of each label that has a known one: from [surrogates], else by the label's name."""
    names = _usual_names(profile) | _given_names(profile)
    return {label: KIND_NAMED[name] for label, name in names.items() if name in KIND_NAMED}


def true_kinds_of_labels(profile: Profile) -> dict[str, str]:
    """What each label's mentions are: as `kinds_of_labels`, but a masked name is a "name", and sex "sex"."""
    given = {label: name for label, name in _given_names(profile).items() if name != "mask"}
    names = _usual_names(profile) | {label: name for label, name in given.items() if name in KIND_NAMED}
    return {label: name if name in KINDS["mask"] else KIND_NAMED[name] for label, name in names.items()}


def _given_names(profile: Profile) -> dict[str, str]:
    return {profile.label_name(label): name for label, name in profile.surrogates.items()}


def _usual_names(profile: Profile) -> dict[str, str]:
    """For each label, the name of a kind that its own name suggests, or else its category's."""
    usual = tomllib.loads((DATA / "labels.toml").read_text(encoding="utf-8"))
    # Only a profile's word keeps a mention, never a label that happens to be called KEEP.
    spellings = {name.upper(): name for name in KIND_NAMED if name != "keep"}
    for name in KIND_NAMED:
        for spelling in usual.get(name, ()):
            spellings.setdefault(spelling, name)
    by_name = {profile.resolve(spelling): name for spelling, name in reversed(spellings.items())}
    # In a plain list of labels, NAME_RELATIVE has its category in front.
    return {
        profile.label_name(label): found
        for label in profile.labels
        if (found := by_name.get(label) or spellings.get(label.category.partition("_")[0]))
    }
