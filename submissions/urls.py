from django.urls import path

from competitions.urls import to_be_replaced

urlpatterns = [path("tasks/<slug:task>/runs/<uuid:run>/", to_be_replaced, name="run")]
