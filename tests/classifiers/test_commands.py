import shutil

import pytest

from monoseme import Tagger
from monoseme.cli import main
from monoseme.lexicon.classifiers.shields import is_name
from monoseme.lexicon.explaining import RECLASSIFIED
from monoseme.lexicon.stored import SHIPPED, Lexicon, write_lexicon
from support.builds import by_keyword, count, stored_features


def accepted(path):
    table = Tagger.load(path).lexicon.table
    return set(table.filter(table["unambiguous"])["keyword"].to_pylist())


def test_classify_repeats_the_builds_lexicon(monoseme, example, tmp_path):
    monoseme("classify", example / "build", "--output", tmp_path / "again.parquet")
    assert (tmp_path / "again.parquet").read_bytes() == (example / "build" / "lexicon.parquet").read_bytes()


def test_rules_take_thresholds_and_the_users_lists(monoseme, example, tmp_path):
    (tmp_path / "block").write_text("NOKIA\n")
    (tmp_path / "allow").write_text("Garden\nZorblax Nine\n")
    command = ["classify", example / "build", "--classifier", "rules", "--output", tmp_path / "out.parquet"]
    monoseme(*command, "--block", tmp_path / "block", "--allow", tmp_path / "allow")
    found = accepted(tmp_path / "out.parquet")
    assert found >= {"microsoft", "garden", "zorblax nine"}
    assert not found & {"nokia", "river"}
    monoseme(*command, "--min-ser", "0.99")
    assert not accepted(tmp_path / "out.parquet")


@pytest.mark.parametrize(
    ("keyword", "flags", "expected"),
    [
        ("Microsoft", [], ["microsoft: unambiguous", "capitals", "written as a name in", "a whole query in"]),
        ("river", [], ["river: ambiguous", "seldom written as a name"]),
        ("river", ["--classifier", "rules"], ["river: ambiguous", "low caps"]),
        ("nokia", ["--classifier", "svm"], ["side of the boundary"]),
        ("zorblax", [], ["never tagged", "fewer than 2 pages"]),
    ],
)
def test_explain_gives_the_verdict_and_its_grounds(monoseme, example, keyword, flags, expected):
    said = monoseme("explain", keyword, example / "build", *flags).stdout
    assert [words for words in expected if words not in said] == []


def test_explain_needs_no_build(monoseme):
    assert "apple: ambiguous" in monoseme("explain", "apple").stdout


def test_a_shield_is_one_name_and_no_greeting():
    phrases = ["Jack London", "London on Friday", "Merry Christmas"]
    features = count([f"so {phrase}, {n}" for phrase in phrases for n in "ab"], ["Merry Christmas", *[""] * 5])
    names = features.filter(is_name(features, features["cfr"].to_numpy()))
    assert names["keyword"].to_pylist() == ["jack london"]


def test_classify_refuses_a_build_that_lacks_features(tmp_path, capsys):
    assert main(["classify", SHIPPED, "--output", str(tmp_path / "out.parquet")]) == 2
    assert "most of its lexicon would be lost" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_classify_keeps_what_the_build_was_told(monoseme, example, tmp_path):
    lists = {"block": "nokia\nmicrosoft", "allow": "garden", "more": "Microsoft", "most": "river"}
    for name, text in lists.items():
        (tmp_path / name).write_text(text)
    flags = ["--classifier", "rules", "--min-characters", "4", "--block", "block", "--allow", "allow"]
    sources = ["--counts", example / "build", "--queries", example / "queries.csv"]
    monoseme("build", *sources, *flags, "--output", "build", cwd=tmp_path)
    command = ["classify", str(tmp_path / "build"), "--output", str(out := tmp_path / "out.parquet")]
    assert main(command) == 0
    assert accepted(out) == accepted(tmp_path / "build") != accepted(example / "build")
    assert main([*command, "--allow", str(tmp_path / "more"), "--allow", str(tmp_path / "most")]) == 0
    assert accepted(out) == accepted(tmp_path / "build") | {"microsoft", "river"}


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--output", "out.csv"], "written as Parquet"),
        (["--output", "out.parquet", "--min-cfr", "0.5"], "goes with --classifier rules"),
        (["--output", "out.parquet", "--classifier", "svm", "--audit", "audit"], "has no effect"),
    ],
)
def test_a_flag_with_no_effect_is_refused(example, tmp_path, monkeypatch, capsys, flags, cause):
    monkeypatch.chdir(tmp_path)
    assert main(["classify", str(example / "build"), *flags]) == 2
    assert cause in capsys.readouterr().err


def test_explain_gives_the_lexicons_verdict_when_the_model_has_changed(example, tmp_path, capsys):
    build = shutil.copytree(example / "build", tmp_path / "build")
    write_lexicon(Lexicon.of(["river"]).table, str(build / "lexicon.parquet"), {})
    assert main(["explain", "nokia", str(build)]) == 0
    assert f"nokia: ambiguous, score 0.00 ({RECLASSIFIED})" in capsys.readouterr().out


def test_a_lexicon_keeps_its_support_and_its_common_rejects(example):
    rows = by_keyword(Lexicon.load(example / "build", rejected=True).table)
    features = stored_features(example / "build")
    assert (rows["river"]["rejected"], rows["nokia"]["rejected"]) == (True, False)
    assert all(row["docs"] == features[keyword]["docs"] for keyword, row in rows.items())


def test_a_listed_name_with_a_sign_is_not_the_plain_word(example, tmp_path, capsys):
    (tmp_path / "allow").write_text("River+\n")
    (tmp_path / "block").write_text("$NOKIA\n")
    lists = ["--allow", str(tmp_path / "allow"), "--block", str(tmp_path / "block")]
    assert main(["classify", str(example / "build"), *lists, "--output", str(tmp_path / "out.parquet")]) == 0
    assert accepted(tmp_path / "out.parquet") == accepted(example / "build") | {"river+"}
    assert main(["explain", "River+", str(example / "build"), *lists]) == 0
    assert capsys.readouterr().out.startswith("river+: unambiguous, score 1.00\nIt is on the allow list.")


def test_explain_gives_the_readings_of_a_name_in_a_post(capsys):
    assert main(["explain", "apple", "--post", "Apple's new iPhone is out"]) == 0
    said = capsys.readouterr().out
    assert said.startswith("apple: ambiguous")
    assert "Readings" in said
    assert '"Apple" means Apple Inc.' in said
