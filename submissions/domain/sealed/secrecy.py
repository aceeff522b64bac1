"""What is taken out of a system's result before it is stored, since its team will see it."""

from scoring.findings import Finding, phrase

from ...models import Result
from ..findings import stored_findings


def unreadable_output() -> Finding:
    return Finding(
        "unreadable-output", phrase("On the sealed texts, the system wrote no run that can be read.")
    )


def without_system_words(result: Result) -> Result:
    """Take out the labels that a system made up and the findings that quote it: they could hold a text."""
    if result.run.stage:
        profile = result.gold.profile
        known = {
            "categories": {label.category for label in profile.labels},
            "types": {profile.label_name(label) for label in profile.labels},
        }
        for key, names in known.items():
            result.breakdown[key] = {
                name: row for name, row in result.breakdown[key].items() if name in names
            }
        result.errors = stored_findings([unreadable_output()] if result.errors else [])
    return result
