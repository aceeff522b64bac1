from tests.permissions.answers import ANYONE, NOBODY, read

ENTRIES = [
    *read("healthz readyz", ANYONE),
    # Without the operator's token, of which none is set here.
    *read("metrics", NOBODY),
]
