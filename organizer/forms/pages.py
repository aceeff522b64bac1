"""Forms for a task's pages, images and logo."""

from django import forms
from django.utils.translation import gettext_lazy as _

from competitions.models import Page
from competitions.models.tasks import settings_of
from core.forms.conflicts import EditForm

from .fields import LineField, UploadField

IMAGE_HELP = _("PNG, JPEG, GIF or WebP. Whoever can see the task can see it.")


class PageForm(EditForm, forms.ModelForm[Page]):
    class Meta:
        model = Page
        fields = settings_of(Page)
        field_classes = {"title": LineField}
        widgets = {"text": forms.Textarea({"rows": 20})}
        help_texts = {
            "slug": _("Letters, digits and hyphens, such as guidelines or faq."),
            "text": _(
                "Markdown. Show an uploaded image with ![what it shows](figure.png). Anyone can read it."
            ),
            "position": _("Lower numbers come first."),
        }


class ImageForm(forms.Form):
    images = UploadField(label=_("Image"), help_text=IMAGE_HELP)
    replace = forms.BooleanField(label=_("Replace an image of the same name"), required=False)


class LogoForm(forms.Form):
    logo = UploadField(label=_("Logo"), help_text=IMAGE_HELP)
