"""The kind of each label, which decides how its mentions are replaced."""

import tomllib

from scoring.profile import Profile
from scoring.spans import Label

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


def kinds_of_labels(profile: Profile) -> dict[Label, str]:
    """The labels whose kind is known: from [surrogates], else by their name, else by their category's."""
    usual = tomllib.loads((DATA / "labels.toml").read_text(encoding="utf-8"))
    # Only a profile's word keeps a mention, never a label that happens to be called KEEP.
    spellings = {name.upper(): kind for name, kind in KIND_NAMED.items() if kind != "keep"}
    for name, kind in KIND_NAMED.items():
        for spelling in usual.get(name, ()):
            spellings.setdefault(spelling, kind)
    by_name = {profile.resolve(spelling): kind for spelling, kind in reversed(spellings.items())}
    kinds = {}
    for label in profile.labels:
        if label in profile.surrogates:
            kind = KIND_NAMED.get(profile.surrogates[label], "")
        else:
            # In a plain list of labels, NAME_RELATIVE has its category in front.
            kind = by_name.get(label) or spellings.get(label.category.partition("_")[0], "")
        if kind:
            kinds[label] = kind
    return kinds
