"""What must hold after the faults. Import it once Django is set up for the site."""

from collections import Counter
from contextlib import suppress

from django import db

from benchmarks.rig.services import wait_for
from core.files import DamagedFile, open_stored
from core.jobs.dispatch import Queue
from core.jobs.health import queue_health
from core.models import Job
from submissions.models import Run

from .uploads import NAMES, TRACKS

QUOTA = 5


def _ask(question):
    """None while the database is away."""
    with suppress(db.Error):
        return question()
    db.connection.close()
    return None


def is_scoring():
    return _ask(Run.objects.filter(state=Run.State.SCORING).exists)


def is_idle():
    waiting = (model.objects.filter(due_at__isnull=False) for model in (Run, Job))
    return _ask(lambda: not any(rows.exists() for rows in waiting))


def interrupted_runs():
    return Run.objects.filter(attempts__gt=1).count()


def mail_outage_problems():
    def is_shown():
        return any(health.queue == Queue.MAIL and health.outage for health in queue_health())

    try:
        wait_for(lambda: _ask(is_shown), "the mail outage to show")
    except TimeoutError:
        yield "the operator cannot see that the mail server hangs"


def checks_that_passed(uploads, flood):
    """For each run that no fault took from its worker, the checks that ended while it waited. Sorted."""
    ends = {str(pk): end for pk, end in Run.objects.filter(attempts=1).values_list("pk", "finished_at")}

    def ended(sent):
        accepted = (one for one in sent if one.answer is not None and one.answer.is_success)
        return [(one, end) for one in accepted if (end := ends.get(one.answer.json()["id"]))]

    checks = [end for _, end in ended(flood)]
    runs = ended(one for one in uploads if not one.check_only)
    return sorted(sum(run.answered_at < check < end for check in checks) for run, end in runs) or [0]


def _check_run(upload, run, mail):
    results = [result.measures["entity"] for result in run.results.all()]
    counts = [(figures["tp"], figures["fp"], figures["fn"]) for figures in results]
    if run.state != upload.state:
        yield f"is {run.state}, not {upload.state} {run.failure}"
    if counts != ([upload.counts] if upload.counts else []):
        yield f"has the results {counts}, not {upload.counts}"
    if (run.slot is not None) != (upload.state == "scored"):
        yield f"is {run.state} with the slot {run.slot}"
    if not upload.check_only and upload.sha256 not in mail:
        yield "got no receipt by mail"
    try:
        with open_stored(run.sha256) as stored:
            if stored.read() != upload.content:
                yield "is stored as other bytes"
    except DamagedFile as damage:
        yield str(damage)


def _check_boards(site, scored):
    for track in TRACKS:
        best = {}
        for upload, run in scored:
            tp, fp, fn = upload.counts
            if upload.track == track:
                best[run.team.name] = max(best.get(run.team.name, 0), round(2 * tp / (2 * tp + fp + fn), 9))
        with site.client() as client:
            rows = client.get(f"/api/v1/tasks/notes/leaderboard?track={track}&phase=test").json()["rows"]
        if {row["team"]: round(row["f1"], 9) for row in rows} != best:
            yield f"the board of {track} does not show each team's best run"


def problems(site, uploads):
    runs = {str(run.pk): run for run in Run.objects.select_related("team").prefetch_related("results")}
    held = Counter((run.team_id, run.track_id) for run in runs.values() if run.slot)
    yield from (f"a team holds {slots} slots in a track" for slots in held.values() if slots > QUOTA)
    mail = site.mail.text
    scored = []
    for upload in uploads:
        if upload.answer is None:
            yield f"{upload.key} was never answered"
        elif upload.answer.status_code != 202:
            if "quota-reached" not in upload.answer.text:
                yield f"{upload.key} got {upload.answer.status_code}: {upload.answer.text[:200]}"
        elif (run := runs.pop(upload.answer.json()["id"], None)) is None:
            yield f"{upload.key} was acknowledged and is lost"
        else:
            yield from (f"run {run.pk} {problem}" for problem in _check_run(upload, run, mail))
            scored += [(upload, run)] * (upload.state == "scored")
    yield from (f"run {run_id} exists, though no upload was answered with it" for run_id in runs)
    yield from (f"job {job} is left: {job.failure}" for job in Job.objects.all())
    yield from (f"{name} has ended by itself" for name, one in site.processes.items() if not one.is_running)
    yield from _check_boards(site, scored)
    logs = site.logs()
    if any(secret in logs for secret in {*NAMES, *(upload.token for upload in uploads)}):
        yield "the logs hold a document's text or a token"
