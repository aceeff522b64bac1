"""A task with one of everything, whose secrets are easy to search for, and the people who come to it."""

import hashlib
import io
from contextlib import contextmanager
from datetime import timedelta
from types import SimpleNamespace

from allauth.account.models import EmailAddress
from allauth.mfa.recovery_codes.internal.auth import RecoveryCodes
from allauth.mfa.totp.internal.auth import TOTP, generate_totp_secret
from django.conf import settings
from django.db import connection, transaction
from django.utils import timezone

from accounts.domain.tokens import create_token
from competitions.domain.client import WHEEL_NAME
from competitions.domain.gold import GoldFiles
from competitions.domain.pages import save_image, set_logo
from competitions.domain.task_import import import_task
from competitions.domain.teams import add_member, create_team
from competitions.jobs import prepare_task
from competitions.models import Change, Phase, Role, Task, Team, Track
from core.files import store
from leaderboard.domain.analysis.runs import store_analysis
from leaderboard.domain.paper.bundles import build_bundle
from submissions.domain.corrections.replacement import replace_gold
from submissions.domain.corrections.switch import request_switch
from submissions.domain.intake import Upload, accept_run
from submissions.domain.publication import publish_phase, release_gold
from tests.organizing import picture
from tests.world import PASSWORD, TASK_TOML, client_of, person, work, write_task, zipped

# Every text is the same, so that only the site can tell gold from background.
GOLD_NAMES = ("doc-amber", "doc-cedar", "doc-ember")
BACKGROUND_NAMES = ("doc-birch", "doc-delta")
WORDS = [f"word{number:02}" for number in range(16)]
# No run marks these two. The first is in the gold, and the second in its correction.
MARKER, CORRECTED_MARKER = "Zorzalino", "Quebrantal"
# Far apart, so that quoting a span's surroundings shows no other, and an offset is a number like no other.
TEXT = ("-" * 12_345).join([" ".join(WORDS) + " ", f" {MARKER} ", f" {CORRECTED_MARKER}.\n"])
INVITATION_SECRET = "an-invitation"
BOOKKEEPING = ('"django_session"', 'SET "last_used_at"', '"accounts_sentform"')


def annotations(words):
    return "".join(
        f"T{number}\tTERRITORIO {TEXT.index(word)} {TEXT.index(word) + len(word)}\t{word}\n"
        for number, word in enumerate(words, 1)
    )


def texts(names):
    return {f"{name}.txt": TEXT for name in names}


def annotated(names, words):
    return {f"{name}.ann": annotations(words) for name in names}


def gold_of(*markers):
    return zipped(texts(GOLD_NAMES) | annotated(GOLD_NAMES, [*WORDS[:12], *markers]))


def run_of(words, names=GOLD_NAMES + BACKGROUND_NAMES):
    return zipped(annotated(names, words))


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


class Visitor:
    """Asks as one person: pages with a session, the API with a token. No request affects the next."""

    def __init__(self, user):
        self.user, self.client, self.token, self.secret = user, client_of(user), None, None
        if user:
            EmailAddress.objects.get_or_create(user=user, email=user.email, verified=True, primary=True)
            self.token, self.secret = create_token(user)
            # Some of the account's pages ask for the password again.
            self.client.post("/accounts/reauthenticate/", {"password": PASSWORD})
        self.session = user and self.client.cookies[settings.SESSION_COOKIE_NAME].value

    def ask(self, method, url, data=None, **headers):
        with undone():
            return self.send(method, url, data, **headers)

    def send(self, method, url, data=None, **headers):
        """The response, with its whole `body` and the `writes` that it made. Unlike `ask`, it keeps them."""
        self.client.cookies.clear()
        if self.user and url.startswith("/api/"):
            headers["Authorization"] = f"Bearer {self.secret}"
        elif self.user:
            self.client.cookies[settings.SESSION_COOKIE_NAME] = self.session
        writes, savepoints = [], {}

        def note(execute, sql, *arguments):
            is_bookkeeping = any(mark in sql for mark in BOOKKEEPING)
            if sql.startswith(("INSERT", "UPDATE", "DELETE")) and not is_bookkeeping:
                writes.append(sql)
            elif sql.startswith("SAVEPOINT"):
                savepoints[sql.split()[-1]] = len(writes)
            elif sql.startswith("ROLLBACK TO"):
                del writes[savepoints[sql.split()[-1]] :]
            return execute(sql, *arguments)

        with connection.execute_wrapper(note):
            response = getattr(self.client, method.lower())(url, data or {}, headers=headers)
            response.body = response.getvalue()
        response.writes = writes
        return response


class Scene:
    def __init__(self, folder, results="live"):
        toml = TASK_TOML[: TASK_TOML.rindex("[[tracks]]")] + TASK_TOML[TASK_TOML.index("[[phases]]") :]
        self.other_task = import_task(write_task(folder / "other", "other", toml)).task
        task_file = write_task(folder, toml=f'{toml}background = "rest.zip"\n', gold=gold_of(MARKER))
        (folder / "rest.zip").write_bytes(zipped(texts(BACKGROUND_NAMES)))
        self.task = import_task(task_file).task
        self.track, self.phase = self.task.tracks.get(), self.task.phases.get()
        self.show(results)
        self._cast()
        self.run = self.send(self.team, run_of(WORDS[5:14]))
        self.rival_run = self.send(self.rivals, run_of(WORDS[:10]))
        self.weak_run = self.send(self.team, run_of(WORDS[8:]))
        # Its findings name documents: one of the gold and one of the background.
        self.short_run = self.send(self.team, run_of(WORDS[8:], GOLD_NAMES[1:] + BACKGROUND_NAMES[1:]))
        work()
        self._furnish()

    def _cast(self):
        names = ["member", "unsigned", "rival", "unapproved", "organizer", "advisor", "stranger"]
        names.append("stranger_member")
        self.people = people = SimpleNamespace(**{name: person(name) for name in names})
        self.team, self.rivals, self.waiting = (
            create_team(self.task, name, None) for name in ("Ours", "Rivals", "Waiting")
        )
        add_member(self.team, people.member, None)
        add_member(self.team, people.unsigned, None)
        add_member(self.rivals, people.rival, None)
        add_member(self.waiting, people.unapproved, None)
        add_member(create_team(self.other_task, "Elsewhere", None), people.stranger_member, None)
        Team.objects.filter(pk=self.waiting.pk).update(status=Team.Status.PENDING)
        self.task.roles.create(user=people.organizer)
        self.role = self.task.roles.create(user=people.advisor, kind=Role.Kind.ADVISOR)
        self.other_task.roles.create(user=people.stranger)
        agreement = self.task.agreements.create(version=1, text="Keep the notes to yourself.")
        for user in (people.member, people.rival, people.unapproved):
            agreement.acceptances.create(user=user)
        self.visitors = {name: Visitor(getattr(people, name, None)) for name in ("public", *names)}

    def _furnish(self):
        task, phase = self.task, self.phase
        self.invitation = self.team.invitations.create(
            email=self.people.stranger.email,
            secret_sha256=hashlib.sha256(INVITATION_SECRET.encode()).hexdigest(),
            invited_by=self.people.member,
            expires_at=timezone.now() + timedelta(days=1),
        )
        training = store(io.BytesIO(b"Training notes"))
        silver = store(io.BytesIO(run_of(WORDS[:3], BACKGROUND_NAMES)))
        system = phase.reference_systems.create(
            kind="baseline",
            name="Rules",
            recipe={"system": "rules", "training": []},
            silver=silver,
            finished_at=timezone.now(),
        )
        figures = {"entity": {"precision": None, "recall": None, "f1": 0.25}}
        set_logo(task, io.BytesIO(picture()), None)
        # What stands for each parameter of a route.
        self.arguments = {
            "task": task.slug,
            "track": self.track.slug,
            "ranking": "overall",
            "phase": phase.slug,
            "team": self.team.pk,
            "run": self.run.pk,
            "id": self.run.pk,
            "role": self.role.pk,
            "invitation": self.invitation.pk,
            "secret": INVITATION_SECRET,
            "download": task.downloads.create(title="Training", file=training, filename="train.txt").pk,
            "announcement": task.announcements.create(title="Welcome", body="Good luck.").pk,
            "row": phase.reference_rows.create(track=self.track, name="Last year", measures=figures).pk,
            "system": system.pk,
            "token": self.visitors["member"].token.pk,
            "member": self.people.unsigned.pk,
            "page": task.pages.create(slug="guidelines", title="Guidelines", text="![Red](red.png)").slug,
            "image": save_image(task, "red.png", io.BytesIO(picture()), None).name,
            "wheel": WHEEL_NAME,
            "correction": 0,
            "provider_id": "orcid.org",
            "connection": 0,
            "pack": 0,
            "report": 0,
            "hospital": "north",
            "code": "es",
            "suffix": "csv",
            "kind": "kit",
            "name": "f1",
            "key": "no-key",
            "uidb36": "0",
        }
        self.arguments["change"] = self.a_change(task).pk
        prepare_task(task.pk)
        for run in (self.run, self.rival_run):
            store_analysis(run.results.get())

    def a_change(self, task):
        """One that waits for acceptance. It would archive the task."""
        return Change.objects.create(
            task=task,
            actor=self.people.organizer,
            language="en",
            title="Archive",
            kind="archive",
            arguments={"is_archived": True, "reason": ""},
            source_url="/",
            state=Change.State.ASKING,
            questions=[{"key": "it", "text": "Really?"}],
        )

    def send(self, team, content):
        sender = team.memberships.first().user
        upload = Upload(io.BytesIO(content), f"{team.name}.zip", timezone.now(), sent_by=sender)
        return accept_run(team, self.track, self.current_phase(), upload)

    def current_phase(self):
        return Phase.objects.get(pk=self.phase.pk)

    def show(self, results):
        """Behind the site's back, so that no cache is told."""
        Phase.objects.filter(pk=self.phase.pk).update(results=results)

    def start_a_creation(self):
        bundle = store(zipped({"task.toml": TASK_TOML, "gold.zip": gold_of(MARKER)}))
        creation = {"kind": "create_from_bundle", "arguments": {"bundle": bundle.pk, "slug": "next"}}
        Change.objects.filter(pk=self.arguments["change"]).update(task=None, **creation)

    def make_draft(self):
        Task.objects.filter(pk=self.task.pk).update(is_draft=True)

    def stage_correction(self):
        phase = self.current_phase()
        gold = store(io.BytesIO(gold_of(MARKER, CORRECTED_MARKER)))
        files = GoldFiles(gold.pk, phase.gold.background_id)
        correction = replace_gold(phase, files, self.people.organizer, "A span was missing.")
        work()
        self.arguments["correction"] = correction.pk
        return correction

    def switch_correction(self):
        assert request_switch(self.stage_correction(), self.people.organizer)

    def publish(self):
        assert publish_phase(self.current_phase(), self.people.organizer, "It is time.")
        work()

    def release(self):
        release_gold(self.current_phase(), self.people.organizer)

    def build_kit(self):
        build_bundle(self.current_phase(), "kit")

    def build_archive(self):
        build_bundle(self.current_phase(), "archive")

    def let_teams_choose(self):
        self.task.tracks.update(counts=Track.Counts.CHOSEN)

    def doubt_the_run(self):
        errors = [{"code": "suspect", "phrase": self.short_run_phrase()}]
        self.team.runs.filter(pk=self.run.pk).update(state="refused", slot=None, errors=errors)

    def short_run_phrase(self):
        self.short_run.refresh_from_db()
        return [*self.short_run.errors, *self.short_run.warnings][0]["phrase"]

    def add_sentence_counts(self):
        counts = "".join(f"{name}\t2\n" for name in GOLD_NAMES)
        self.phase.gold_versions.update(sentences=store(io.BytesIO(counts.encode())))
        prepare_task(self.task.pk)

    def add_second_factors(self):
        for user in vars(self.people).values():
            TOTP.activate(user, generate_totp_secret())
            RecoveryCodes.activate(user)

    def pass_the_check(self):
        self.team.runs.filter(pk=self.run.pk).update(state="checked", slot=None, check_only=True)

    def grant_a_slot(self):
        self.team.slot_grants.create(track=self.track, phase=self.phase)

    def hide_scores(self):
        self.show("hidden")

    def renew_agreement(self):
        self.task.agreements.create(version=2, text="Nobody has accepted this yet.")

    def await_approval(self):
        Team.objects.filter(pk=self.team.pk).update(status=Team.Status.PENDING)

    def disqualify_team(self):
        Team.objects.filter(pk=self.team.pk).update(status=Team.Status.DISQUALIFIED)
