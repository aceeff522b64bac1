"""The API's django-ninja application."""

from typing import Any

from ninja import NinjaAPI
from ninja.operation import Operation

from .callers import TOKEN
from .refusals import refusal_for
from .views import boards, resumable_uploads, runs, tasks

DESCRIPTION = """\
Submit runs and read results from a script. Public data needs no token. For the rest, make a token on your
account page and send it as `Authorization: Bearer TOKEN`.

Every refusal is `{"errors": [{"code", "message"}]}`. What you may not know of answers 404.
"""


class Api(NinjaAPI):
    def get_openapi_operation_id(self, operation: Operation) -> str:
        # Generated clients name their methods after these, so they must not depend on our modules.
        return operation.view_func.__name__

    def on_exception(self, request: Any, exc: Any) -> Any:
        return refusal_for(request, exc)


api = Api(
    title="Spanboard API",
    version="1",
    description=DESCRIPTION,
    auth=TOKEN,
    docs_url=None,
    urls_namespace="api",
)
for routes in (tasks, runs, resumable_uploads, boards):
    api.add_router("", routes.router)
