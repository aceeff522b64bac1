"""Addresses of the pages on which a gold is made."""

from django.urls import URLPattern, URLResolver, include, path

from . import disputes, overview

adjudication_pages = [
    path("", overview.overview, name="adjudication"),
    path("agreement/", overview.agreement, name="annotators_agreement"),
    path("agreement/row/", overview.agreement_row, name="agreement_row"),
    path("revise/", overview.revise, name="revise_adjudication"),
    path("disputes/", disputes.next_dispute, name="disputes"),
    path("disputes/<slug:dispute>/", disputes.dispute, name="dispute"),
    path("settle/", disputes.settle_many, name="settle_disputes"),
    path("reopen/", disputes.reopen, name="reopen_disputes"),
    path("gold/", overview.adopt, name="adopt_adjudication"),
    path("gold.zip", overview.download, name="adjudicated_gold"),
    path("remove/", overview.remove, name="remove_adjudication"),
]
urlpatterns: list[URLPattern | URLResolver] = [
    path("", overview.index, name="adjudications"),
    path("new/", overview.add, name="add_adjudication"),
    path("review/", overview.review, name="review_gold"),
    path("<int:adjudication>/", include(adjudication_pages)),
]
