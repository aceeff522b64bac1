"""Changes to a task's set-up from the browser.

A change is tried within its request. If it needs a file read, it waits for a worker. If it would give
something away, it waits for acceptance. Then it is tried again from its stored arguments.
"""

# Importing it declares its kinds, which a worker finds by name.
from . import adjudication as adjudication
