import os

import pytest
from click.testing import CliRunner

from cli.main import main
from scoring.readers import read_gold, read_run
from tests.run_files import BRAT, CLEAN, GOLD, INPUTS, PROFILE, TEXTS, spans_of, zipped

FORMATS = ["brat", "i2b2", "tsv", "jsonl"]
WITH_TEXTS = ("--texts", INPUTS / "gold.zip")


def convert(format, *arguments, status=0):
    arguments = ["convert", "--profile", "meddocan", "--to", format, *map(str, arguments)]
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


@pytest.mark.parametrize("texts", [(), WITH_TEXTS])
@pytest.mark.parametrize("format", FORMATS)
def test_there_and_back_keeps_every_span(tmp_path, format, texts):
    odd = {"nota-4.ann": f"T1\tNEW 9 2\t\nT2\tPAIS 1 {2**61}\t\n", "other.ann": "T1\tPAIS 0 4\tPerú\n"}
    (tmp_path / "run.zip").write_bytes(zipped(BRAT | odd))
    convert(format, *texts, tmp_path / "run.zip", tmp_path / "there.zip")
    convert("brat", *texts, tmp_path / "there.zip", tmp_path / "back")
    assert {path.name: path.read_text("utf-8") for path in (tmp_path / "back").iterdir()} == BRAT | {
        "nota-4.ann": f"T1\tPAIS 1 {2**61}\t\nT2\tNEW 9 2\t\n",
        "other.ann": odd["other.ann"],
    }


@pytest.mark.parametrize("format", FORMATS)
def test_gold_takes_its_texts_along(tmp_path, format):
    convert(format, INPUTS / "gold.zip", tmp_path / "there")
    convert("brat", tmp_path / "there", tmp_path / "back.zip")
    gold = read_gold(tmp_path / "back.zip", PROFILE)
    assert (gold.texts, spans_of(gold), gold.warnings) == (TEXTS, spans_of(GOLD), ())


@pytest.mark.parametrize("format", ["tsv", "jsonl"])
def test_one_file(tmp_path, format):
    out = tmp_path / f"run.{format}"
    convert(format, *WITH_TEXTS, INPUTS / "runs" / "line-break-fragments.zip", out)
    assert out.is_file()
    assert spans_of(read_run(out, PROFILE, TEXTS)) == CLEAN


def test_fragments_need_the_texts_to_be_joined(tmp_path):
    assert "--texts" in convert("i2b2", INPUTS / "runs" / "line-break-fragments.zip", tmp_path / "out")


def test_nothing_is_written_over_an_input_or_from_a_refused_one(tmp_path):
    convert("brat", INPUTS / "gold.zip", tmp_path / "gold")
    assert "overwritten" in convert("brat", tmp_path / "gold", tmp_path / "gold", status=1)
    assert "nota-1.ann:7" in convert("brat", INPUTS / "runs" / "no-offsets.zip", tmp_path / "out", status=1)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("table", ["run.tsv", "run.jsonl"])
def test_a_table_saved_as_txt_is_not_one_of_the_texts(tmp_path, table):
    files = {f"{name}.txt": text for name, text in TEXTS.items()}
    (tmp_path / "in.zip").write_bytes(zipped(files | {"spans.txt": (INPUTS / "runs" / table).read_bytes()}))
    convert("brat", tmp_path / "in.zip", tmp_path / "out")
    for source in ("in.zip", "out"):
        gold = read_gold(tmp_path / source, PROFILE)
        assert (gold.texts, spans_of(gold)) == (TEXTS, CLEAN)


def test_an_earlier_table_is_not_mixed_into_the_output(tmp_path):
    convert("tsv", INPUTS / "gold.zip", tmp_path / "out")
    assert "spans.tsv" in convert("brat", INPUTS / "runs" / "clean.zip", tmp_path / "out", status=1)


def test_a_pipe(tmp_path):
    source, sink = os.pipe()
    os.write(sink, zipped({"run.txt": (INPUTS / "runs" / "run.tsv").read_bytes()}))
    os.close(sink)
    convert("brat", f"/dev/fd/{source}", tmp_path / "out")
    os.close(source)
    assert spans_of(read_run(tmp_path / "out", PROFILE, TEXTS)) == CLEAN


def test_conll_is_written_for_any_texts(tmp_path):
    convert("conll", INPUTS / "gold.zip", tmp_path / "out")
    assert (
        (tmp_path / "out" / "nota-1.conll")
        .read_text("utf-8")
        .startswith("Paciente\tO\n:\tO\nÍñigo\tB-NOMBRE")
    )
    gold = read_gold(tmp_path / "out", PROFILE)
    assert (gold.texts, spans_of(gold), gold.warnings) == (TEXTS, spans_of(GOLD), ())


def test_conll_gold_comes_back_as_one_file(tmp_path):
    content = "Ana\tB-PAIS\nGil's\tI-PAIS\n\nvive\tO\n\n"
    (tmp_path / "gold").write_text(content)
    convert("brat", tmp_path / "gold", tmp_path / "brat")
    convert("conll", tmp_path / "brat", tmp_path / "back.conll")
    assert (tmp_path / "back.conll").read_text() == content


def test_what_is_not_written_is_said(tmp_path):
    (tmp_path / "a.ann").write_text("T1\tPAIS 0 4\tPeru\n#1\tAnnotatorNotes T1\tQ419\nA1\tNegated T1\n")
    output = convert("tsv", tmp_path / "a.ann", tmp_path / "out")
    assert "[dropped-annotations] (2 times)" in output
    assert "[codes]" in output


def test_a_document_that_a_table_lists_without_spans_is_kept(tmp_path):
    (tmp_path / "run.csv").write_text("document,label,start,end\na,PAIS,0,4\nb,,,\n")
    convert("brat", tmp_path / "run.csv", tmp_path / "out")
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["a.ann", "b.ann"]
