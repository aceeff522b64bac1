def test_a_run_is_scored(world):
    run = world.scored()
    assert run.results.get().measures["entity"]["tp"] == 13
