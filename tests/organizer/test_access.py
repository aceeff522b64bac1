import re

import pytest
from axe_playwright_python.sync_playwright import Axe

from competitions.domain.task_import import import_task
from competitions.domain.teams import create_team
from competitions.models import Role, Team
from tests.browser import sign_in
from tests.organizing import Desk, gold_like_the_clean_run, upload
from tests.permissions.crawling import as_text
from tests.world import PASSWORD, work, write_task


@pytest.fixture
def busy(world, desk):
    """A task with something to show, and a button to press, on every page."""
    world.scored()
    world.scored("wrong-mention.zip", team=world.rivals)
    Team.objects.filter(pk=create_team(world.task, "Late", None).pk).update(status="pending")
    desk.do("announcements", title="Hello", body="All")
    desk.edit("add_download", title="Guide", upload=upload("Read me", "guide.txt"))
    desk.do("gold", "test", gold=upload(gold_like_the_clean_run()), reason="Fix")
    work()
    return world


def crawl(desk):
    """Every organizers' page that links lead to, by address."""
    pages, waiting = {}, [desk.url("dashboard")]
    while waiting:
        if (url := waiting.pop()) not in pages:
            page = desk.client.get(url)
            assert page.status_code == 200, url
            pages[url] = as_text(page.getvalue())
            waiting += re.findall(r'href="(/tasks/notes/organize/[^"?]*)', pages[url])
    return pages


@pytest.mark.slow
def test_every_link_of_an_organizer_works(busy, desk):
    assert len(crawl(desk)) > 35


@pytest.mark.slow
def test_an_advisor_gets_no_gold_no_texts_and_no_button_that_would_be_refused(busy, desk):
    Role.objects.create(task=busy.task, user=busy.outsider, kind="advisor")
    advisor = Desk(busy.task, busy.outsider)
    pages = crawl(advisor)
    assert len(pages) > 12
    for url, text in pages.items():
        assert 'method="post"' not in text.partition("<main")[2], url
        assert "Peñalver" not in text and "nota-" not in text, url
        assert advisor.client.post(url).status_code == 403, url
    for url in crawl(desk).keys() - pages.keys():
        assert advisor.client.get(url).status_code == 403, url
    assert advisor.post("export").status_code == advisor.post("preview_team", busy.team.pk).status_code == 403


@pytest.mark.slow
def test_the_organizer_of_another_task_reaches_nothing(busy, desk, tmp_path):
    other = import_task(write_task(tmp_path / "other", "other")).task
    Role.objects.create(task=other, user=busy.outsider)
    stranger = Desk(other, busy.outsider)
    for url in crawl(desk):
        assert stranger.client.get(url).status_code == 404, url
        if re.search(r"/\d+/|/runs/[0-9a-f]{8}", url):
            assert stranger.client.get(url.replace("/notes/", "/other/")).status_code == 404, url
    entry = {"team": busy.team.pk, "track": busy.ner.pk, "phase": busy.phase.pk}
    assert entry.keys() <= stranger.post("enter_run", **entry).context["form"].errors.keys()
    assert stranger.post("preview_team", busy.team.pk).status_code == 404


def test_a_preview_shows_what_a_team_or_the_public_sees_and_changes_nothing(world, desk):
    world.set_phase(results="hidden")
    page = world.scored().get_absolute_url()
    assert "0.8387" in desk.client.get(page).text

    desk.do("preview_team", world.team.pk)
    assert "as Ours does" in desk.client.get(page).text and "0.8387" not in desk.client.get(page).text
    assert desk.client.post("/tasks/notes/submit/").status_code == 403
    desk.do("preview")
    assert desk.client.get(page).status_code in (403, 404)
    desk.do("end_preview")
    assert "0.8387" in desk.client.get(page).text


def test_the_pages_meet_wcag_and_fit_a_phone(transactional_db, busy, desk, live_server, browser):
    page = browser.new_context(bypass_csp=True, viewport={"width": 360, "height": 700}).new_page()
    sign_in(page, live_server.url, busy.organizer.email, PASSWORD)
    correction = busy.task.corrections.get().pk
    for route in (["dashboard"], ["checklist"], ["gold", "test"], ["correction", correction], ["audit"]):
        page.goto(live_server.url + desk.url(*route))
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, route
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme)
            assert [found["id"] for found in Axe().run(page).response["violations"]] == [], (route, scheme)
