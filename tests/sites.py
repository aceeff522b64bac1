"""Real sites that start with the tests' task and some teams, which are set up once and copied."""

import shutil
from functools import cache

from django.conf import settings

from benchmarks.rig.sites import add_teams, migrated_site, unstarted_site
from tests.world import write_task


@cache
def _first_site():
    site = migrated_site(settings.DATA_DIR / "first-site")
    site.run("task", "import", write_task(site.folder / "task"))
    return site.data_dir, add_teams(site, "notes", 8)


def site_with_teams(folder, **options):
    """An unstarted site with the task "notes". Each of its `tokens` is another team's."""
    site, (data_dir, tokens) = unstarted_site(folder, **options), _first_site()
    shutil.copytree(data_dir, site.data_dir, dirs_exist_ok=True)
    site.tokens = [*tokens]
    return site
