"""Models of tasks, their gold, their teams and their records."""

from .adjudication import AdjudicatedDocument, Adjudication, Decision, Dispute, Ruling
from .changes import Change, Fingerprints, Prepared
from .gold import Correction, GoldChange, GoldVersion, ProfileChange, TrackGold
from .pages import Image, Page
from .rankings import CombinedRanking
from .records import Acceptance, Agreement, Announcement, AuditEntry, Download, DownloadRecord
from .scorers import ImageSighting, ScorerExecution
from .sealed import Rehearsal
from .tasks import Phase, Role, Task, Track
from .teams import Extension, FormerMember, Invitation, Membership, SlotGrant, SystemDescription, Team

__all__ = [
    "Acceptance",
    "AdjudicatedDocument",
    "Adjudication",
    "Agreement",
    "Announcement",
    "AuditEntry",
    "Change",
    "CombinedRanking",
    "Correction",
    "Decision",
    "Dispute",
    "Download",
    "DownloadRecord",
    "Extension",
    "Fingerprints",
    "FormerMember",
    "GoldChange",
    "GoldVersion",
    "Image",
    "ImageSighting",
    "Invitation",
    "Membership",
    "Page",
    "Phase",
    "Prepared",
    "ProfileChange",
    "Rehearsal",
    "Role",
    "Ruling",
    "ScorerExecution",
    "SlotGrant",
    "SystemDescription",
    "Task",
    "Team",
    "Track",
    "TrackGold",
]
