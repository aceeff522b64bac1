"""Addresses of sealed phases' systems."""

from django.urls import path

from ..views import sealed

urlpatterns = [
    path("systems/", sealed.systems, name="systems"),
    path("systems/phases/<slug:phase>/rehearse/", sealed.rehearse, name="rehearse"),
    path("systems/phases/<slug:phase>/again/", sealed.run_outdated, name="run_outdated"),
    path("systems/phases/<slug:phase>/elsewhere/", sealed.run_elsewhere, name="run_elsewhere"),
    path("systems/<uuid:run>/again/", sealed.run_again, name="run_again"),
    path("systems/<uuid:run>/slot/", sealed.give_slot_back, name="give_slot_back"),
]
