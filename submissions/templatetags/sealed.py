"""Template tags for what a team must know of sealed phases."""

from django import template

from competitions.domain.sealed.starter_kit import sealed_text_count
from competitions.models import Team

from ..domain.sealed.consent import consent_of, consented_uploads

register = template.Library()
register.simple_tag(consent_of, name="team_consent")
register.simple_tag(sealed_text_count)


@register.simple_tag
def consented_systems(team: Team) -> list[str]:
    return list(dict.fromkeys(consented_uploads(team).values_list("name", flat=True)))
