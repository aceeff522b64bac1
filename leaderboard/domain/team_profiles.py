"""A team's public profile: affiliations, countries and system description."""

from dataclasses import dataclass

from django.utils.text import capfirst

from competitions.models import SystemDescription, Team

from .redaction import NO_ADDRESSES, Filters

SYSTEM_TEXTS = ("summary", "tools", "rules", "learning", "features", "resources")
SYSTEM_LINKS = ("paper_url", "code_url")


def field_label(name: str) -> str:
    return str(capfirst(SystemDescription._meta.get_field(name).verbose_name))  # type: ignore[union-attr]


@dataclass(frozen=True)
class TeamProfile:
    name: str
    affiliations: list[str]
    countries: list[str]
    # By field of the system description. Empty ones are left out.
    texts: dict[str, str]
    links: dict[str, str]

    @property
    def labelled_texts(self) -> list[tuple[str, str]]:
        return [(field_label(name), text) for name, text in self.texts.items()]

    @property
    def labelled_links(self) -> list[tuple[str, str]]:
        return [(field_label(name), url) for name, url in self.links.items()]


def profile_of(team: Team, filters: Filters = NO_ADDRESSES) -> TeamProfile:
    name, prose = filters
    system = getattr(team, "system", None)
    texts = {field: prose(getattr(system, field, "")) for field in SYSTEM_TEXTS}
    links = {field: getattr(system, field, "") for field in SYSTEM_LINKS}
    return TeamProfile(
        name(team.name),
        [name(line.strip()) for line in team.affiliations.splitlines() if line.strip()],
        [str(country.name) for country in team.countries],
        {field: text for field, text in texts.items() if text.strip()},
        {
            field: url
            for field, url in links.items()
            if url.startswith(("http://", "https://")) and name(url) == url
        },
    )
