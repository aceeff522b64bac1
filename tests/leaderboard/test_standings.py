from competitions.teams import create_team
from leaderboard.standings import official_standings


def test_equal_teams_share_a_rank_and_the_earliest_run_stands(world):
    third, fourth = (create_team(world.task, name, None) for name in ("Third", "Fourth"))
    world.send("drift-bom.zip", team=fourth)
    world.send("reversed.zip", team=third)
    world.send("past-the-end.zip", team=world.rivals)
    world.send("reversed.zip")
    world.send("bom.zip")
    world.scored("clean.zip")

    assert [(row.rank, row.team, row.run) for row in official_standings(world.ner, world.phase)] == [
        (1, "Ours", "bom"),
        (2, "Third", "reversed"),
        (2, "Rivals", "past-the-end"),
        (4, "Fourth", "drift-bom"),
    ]
    assert official_standings(world.spans, world.phase) == []
