"""A sealed phase's set-up: the engine, the starter kit and the checklist's rehearsal."""
