from tests.permissions.answers import (
    ANYONE,
    DOCUMENT,
    GOLD_KEEPER,
    ORGANIZER,
    RELEASED,
    RELEASED_TO_SENDER,
    STAFF,
    post,
    read,
)

RUN_ANALYSIS = (
    "run_analysis run_analysis_confusion run_analysis_patients run_analysis_documents run_analysis_text"
)
BOARD_ANALYSIS = "board_analysis board_analysis_found board_analysis_text"
ENTRIES = [
    *read("leaderboards leaderboard significance head_to_head board_pictures board_statistics", ANYONE),
    *read("board_picture board_drawing board_table team_results team_table", ANYONE),
    *read(
        "board_picture board_drawing board_table board_statistics",
        "404 404 404 404 ok ok 404",
        given="hide_scores",
    ),
    *read(RUN_ANALYSIS, GOLD_KEEPER, DOCUMENT),
    *read(RUN_ANALYSIS, RELEASED_TO_SENDER, DOCUMENT, RELEASED),
    *read(BOARD_ANALYSIS, GOLD_KEEPER, DOCUMENT),
    *read(BOARD_ANALYSIS, GOLD_KEEPER, DOCUMENT, RELEASED),
    *post(RUN_ANALYSIS, GOLD_KEEPER, changes=False),
    *post(BOARD_ANALYSIS, GOLD_KEEPER, changes=False),
    *read("paper", STAFF),
    *post("paper", ORGANIZER, {"kind": "kit"}),
    *read("paper_download", STAFF, given="build_kit"),
    *read("paper_download", ORGANIZER, given="publish build_archive", kind="archive"),
]
