"""The unranked rows of a board: quoted figures, baselines and ensembles."""
