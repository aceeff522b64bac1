"""The site's error analysis. All of it shows the gold, so every page starts from `may_see_gold`."""
