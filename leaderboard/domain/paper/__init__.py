"""The paper kit and the archive, both written from one report."""
