import time

from django.db import connection, transaction

from accounts.models import User
from config.precedence import PRECEDENCE_SECONDS, Read


class Change:
    """One that never ends. It notes how long each reader was ready to wait."""

    def __init__(self):
        self.waits = []

    def wait(self, seconds):
        self.waits.append(seconds)
        time.sleep(max(seconds, 0))


def test_a_read_gives_way_before_a_query_but_not_with_locks_in_hand_and_not_for_ever(transactional_db):
    change = Change()
    with connection.execute_wrapper(Read({change: time.monotonic() + 600}).query):
        with transaction.atomic():
            change.waits.clear()
            User.objects.count()
        assert change.waits == []

    with connection.execute_wrapper(Read({change: time.monotonic() + 600}).query):
        User.objects.count(), User.objects.count()
    first, second = change.waits
    assert (first, second <= 0) == (PRECEDENCE_SECONDS, True)
