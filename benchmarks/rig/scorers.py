"""A small invented task whose track has its own scorer, which runs in the image of busybox."""

from contextlib import contextmanager

from benchmarks.rig.files import zipped
from benchmarks.rig.sealed import MARKER, busybox_image, site_with_engine

# The gold gives each document a code. A run does too, and a first line such as `#crash` sets off a fault.
GOLD = "".join(f"note-{number} {MARKER}{number}\n" for number in range(8))
SCRIPT = r"""
gold=$1/ref/answers.txt; run=$(ls "$1"/res/*); out=$2
case $(head -n 1 "$run") in
    '#refuse') echo 'Line 1 has no code.' > "$out/refusal.txt"; exit 1;;
    '#crash') cat "$gold"; exit 3;;
    '#hang') sleep 600;;
    '#slow') sleep 3;;
esac
cat "$gold"
awk -v out="$out" '
    NR == FNR { gold[$1] = $2; next }
    /^#/ { fault = $1; next }
    { run[$1] = $2 }
    END {
        tallies = out "/tallies.csv"
        print "figure,document,tp,fp,fn,value" > tallies
        for (name in gold) {
            right = run[name] == gold[name]; wrong = run[name] != "" && !right
            printf "codes,%s,%d,%d,%d,\nerrors,%s,,,,%d\n", name, right, wrong, !right, name, !right > tallies
            tp += right; fp += wrong; fn += !right
        }
        f1 = sprintf("%.9f", 2 * tp / (2 * tp + fp + fn) + (fault == "#miscount") / 100)
        printf "{\"codes\": %s, \"errors\": %.9f, \"found\": %d, \"wrong\": %d, \"note\": \"%s\"}", \
            fault == "#nan" ? "NaN" : f1, fn / (tp + fn), tp, fp, gold["note-0"] > (out "/scores.json")
    }' "$gold" "$run"
"""
SCORER = {"metadata.yaml": "command: sh $program/score.sh $input $output\n", "score.sh": SCRIPT}

TASK_TOML = """\
format = 1
slug = "codes"
title = "Invented codes"

[significance]
shuffles = 199

[[tracks]]
slug = "codes"
title = "Codes"
scorer = "scorer.zip"
scorer_image = "{image}"
rank_by = "codes"
also_show = ["errors", "found"]
lower_is_better = ["errors"]
sample_run = "sample.txt"

[[phases]]
slug = "test"
title = "Test"
gold = "answers.txt"
texts = "notes.zip"
opens = 2020-01-01T00:00:00
results = "live"
"""


def answers(right, wrong=0, fault=""):
    """A run with the codes of the first `right` documents, and wrong ones for the next."""
    lines = [f"#{fault}"] * bool(fault) + GOLD.splitlines()[:right]
    return "\n".join([*lines, *(f"note-{right + number} x" for number in range(wrong)), ""]).encode()


def write_scorer_task(folder, toml=TASK_TOML):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "task.toml").write_text(toml.replace("{image}", busybox_image()))
    (folder / "scorer.zip").write_bytes(zipped(SCORER))
    (folder / "answers.txt").write_text(GOLD)
    (folder / "notes.zip").write_bytes(zipped({f"note-{it}.txt": f"Invented note {it}." for it in range(8)}))
    (folder / "sample.txt").write_bytes(answers(0, 8))
    return folder / "task.toml"


@contextmanager
def scorer_site(folder, setup, **settings):
    """A running site with the task open, the process that runs its scorer, and that one's engine."""
    with site_with_engine(folder, setup, "scorer", **settings) as (site, worker, engine):
        site.run("task", "import", write_scorer_task(folder / "task"))
        yield site, worker, engine
