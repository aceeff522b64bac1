"""The name under which the surrogates import `did_you_mean`."""

from .profile.measure_names import did_you_mean

__all__ = ["did_you_mean"]
