"""A profile: the labels of a task and the rules by which it is scored. See docs/profiles.md."""

from .loading import MAX_PROFILE_BYTES, builtin_profiles, load_profile, parse_profile
from .rules import NO_PROFILE, Profile

__all__ = ["MAX_PROFILE_BYTES", "NO_PROFILE", "Profile", "builtin_profiles", "load_profile", "parse_profile"]
