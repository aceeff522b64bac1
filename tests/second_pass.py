"""`pytest --second-pass`: the tests that another database, another version or another program can change."""

import pytest

# The key under which a run leaves the tests that it skipped, in pytest's cache.
SKIPPED = "spanboard/skipped"
# These walk every route, fuzz the API, or rest on locks, constraints and lost connections.
ALL_OF = (
    "tests/api/",
    "tests/core/",
    "tests/operations/test_lost_connections.py",
    "tests/organizer/test_lock_order.py",
    "tests/organizer/test_task_removal.py",
    "tests/permissions/test_routes.py::test_each_person",
    "tests/permissions/test_stale_actions.py",
)
# These rest on the order and the types of rows, or on allauth or matplotlib.
QUICK_ONES_OF = (
    "tests/accounts/",
    "tests/leaderboard/test_pictures.py",
    "tests/leaderboard/test_standings.py",
    "tests/leaderboard/test_statistics.py",
    "tests/operations/",
    "tests/submissions/",
)


def is_due(item, skipped):
    if item.nodeid in skipped or item.nodeid.startswith(ALL_OF) or "transactional_db" in item.fixturenames:
        return True
    if item.get_closest_marker("slow") or item.get_closest_marker("service"):
        return False
    # A test without a database is of the readers, the measures or the baselines, and so of their libraries.
    has_database = "db" in item.fixturenames or item.get_closest_marker("django_db")
    return not has_database or item.nodeid.startswith(QUICK_ONES_OF)


def pytest_addoption(parser):
    parser.addoption("--second-pass", action="store_true", help="after a whole run, the tests to run again")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--second-pass"):
        if (skipped := config.cache.get(SKIPPED, None)) is None:
            raise pytest.UsageError("--second-pass needs a run of all tests before it")
        items[:] = [item for item in items if is_due(item, skipped)]


def pytest_terminal_summary(terminalreporter, config):
    is_whole = config.args_source is config.ArgsSource.TESTPATHS
    if is_whole and not (config.option.second_pass or config.option.markexpr or config.option.keyword):
        config.cache.set(SKIPPED, [report.nodeid for report in terminalreporter.stats.get("skipped", ())])
