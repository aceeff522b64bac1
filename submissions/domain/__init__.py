"""The rules of runs, quotas, results, corrections and publication."""
