"""Fields that the organizers' forms share."""

import html
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from django import forms
from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.forms.utils import flatatt
from django.utils import timezone
from django.utils.dateparse import parse_datetime
from django.utils.functional import Promise
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from django.utils.text import format_lazy
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from competitions.domain.schedule import in_zone
from competitions.domain.task_setup import time_zones
from core.text import one_line
from scoring.findings import translated
from scoring.profile import MAX_PROFILE_BYTES, Profile
from scoring.readers.limits import size

THE_TEAM = _("The team gets it by mail.")
THE_PUBLIC = _("The leaderboards show it after the switch, so quote nothing of the gold.")


class MomentField(forms.DateTimeField):
    """A time on the clocks of the task's zone, to the second. Task pages make that zone the current one."""

    default_error_messages = {
        "invalid": _("Give a date and a time, such as 2027-05-31 23:59:59."),
        "skipped": _("The clocks in %(zone)s skip this time as they go forward. Choose an hour later."),
        "repeated": _(
            "The clocks in %(zone)s show this time twice as they go back. Choose an hour earlier or later."
        ),
    }
    # The time in force. Sent back as it was shown, it stays, even where the clocks show it twice.
    stored: datetime | None = None

    def __init__(self, **options: Any) -> None:
        widget = forms.DateTimeInput({"type": "datetime-local", "step": "1"}, "%Y-%m-%dT%H:%M:%S")
        super().__init__(widget=widget, **options)

    def get_bound_field(self, form: forms.BaseForm, field_name: str) -> forms.BoundField:
        bound = super().get_bound_field(form, field_name)
        bound.label = f"{bound.label} ({timezone.get_current_timezone_name()})"
        self.stored = form.initial.get(field_name)
        return bound

    def to_python(self, value: Any) -> datetime | None:
        if value in self.empty_values:
            return None
        try:
            typed = parse_datetime(value.strip()) if ":" in value else None
        except ValueError:
            typed = None
        if typed is None or not 1970 < typed.year < 9999:
            raise forms.ValidationError(self.error_messages["invalid"])
        typed = typed.replace(microsecond=0)
        if self.stored and timezone.localtime(self.stored).replace(tzinfo=None, microsecond=0) == typed:
            return self.stored
        zone = timezone.get_current_timezone()
        try:
            return in_zone(typed, zone)
        except ValueError:
            earlier, later = (zone.utcoffset(typed.replace(fold=fold)) or timedelta() for fold in (0, 1))
            message = self.error_messages["repeated" if earlier > later else "skipped"]
            raise forms.ValidationError(message, params={"zone": zone}) from None


class TextField(forms.CharField):
    def __init__(self, *, rows: int, **options: Any) -> None:
        super().__init__(widget=forms.Textarea({"rows": rows}), **options)


class LineField(forms.CharField):
    def to_python(self, value: Any) -> str:
        text = super().to_python(value) or ""
        return one_line(text, len(text))


class ReasonField(TextField):
    """The reason for an action, for the audit log. `reaches` says who else reads it."""

    def __init__(self, *, reaches: Promise | None = None, required: bool = True) -> None:
        kept = _("The audit log keeps it for good, so name no people in it.")
        super().__init__(
            rows=2,
            max_length=2000,
            required=required,
            label=_("Reason") if required else _("Reason (optional)"),
            help_text=format_lazy("{} {}", reaches, kept) if reaches else kept,
        )


class TeamSelect(forms.Select):
    """A quick select of teams. Django's own makes a model and renders a template for each option."""

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        offered: Any = self.choices
        blank = [] if offered.field.empty_label is None else [("", offered.field.empty_label)]
        options = "".join(
            f'<option value="{pk}"{" selected" * (str(pk) == str(value))}>{html.escape(str(label))}</option>'
            for pk, label in [*blank, *offered.queryset.values_list("pk", "name")]
        )
        attributes = flatatt(self.build_attrs(self.attrs, attrs))
        return format_html('<select name="{}"{}>{}</select>', name, attributes, mark_safe(options))


class UploadField(forms.FileField):
    def __init__(self, *, is_profile: bool = False, **options: Any) -> None:
        super().__init__(**options)
        self.is_profile = is_profile

    def validate(self, value: UploadedFile | None) -> None:
        super().validate(value)
        limit = MAX_PROFILE_BYTES if self.is_profile else settings.LIMITS.upload_bytes
        if value and (value.size or 0) > limit:
            message = _("This file is over the limit of %(limit)s.")
            raise forms.ValidationError(message, params={"limit": size(limit)})


def zone_field(**options: Any) -> forms.ChoiceField:
    return forms.ChoiceField(
        label=_("Time zone"), choices=lambda: [(name, name) for name in time_zones()], **options
    )


def measure_choices(profile: Profile, present: Sequence[str] = ()) -> list[tuple[str, str]]:
    """The profile's measures, and the pooled ones among those `present`."""
    names = filter(profile.has_measure, [*profile.all_measures, *present])
    described = {name: profile.measure(name).description for name in names}
    return [(name, f"{name}: {translated(text, gettext)}") for name, text in described.items()]


def correction_reason(has_runs: bool) -> ReasonField:
    """The reason for a change of gold or profile, which the boards show where it rescores runs."""
    return ReasonField(reaches=THE_PUBLIC) if has_runs else ReasonField(required=False)
