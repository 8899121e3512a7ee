import pytest

from monoseme.io.crawl.wikitext import read_wikitext
from support.crawl_files import read, read_texts, wiki_dump, wiki_page


def prose(wikitext):
    return read_wikitext(wikitext)[0]


@pytest.mark.parametrize(
    ("wikitext", "expected"),
    [
        ("'''Nokia''' is in ''[[Espoo]]''", "Nokia is in Espoo"),
        ("[[Mercury (planet)|Mercury]] has [[crater]]s", "Mercury has craters"),
        ("[[Alien: Covenant]][[Category:Films]][[de:Alien]][[Datei:A.jpg|mini|A [[B]]]]", "Alien: Covenant"),
        ("{{Infobox|a={{b|c}}|d=[[E]]}}Nokia<!-- a <b> -->", "Nokia"),
        ('Nokia<ref name="a/b" /> rose<ref name=c>{{cite|d}} <i>E</i></ref>.<ref>F</ref>', "Nokia rose."),
        ("== Lionel ==\nMessi\n* Nokia<br>Sony", "Lionel\nMessi\nNokia\nSony"),
        ("{|\n|-\n| Lionel || Messi\n|}\n<b>N</b>okia <math>x^2</math>", "Nokia"),
        ("[https://example.com Its site]", "Its site"),
        ("AT&amp;T&#xD800; __NOTOC__", "AT&T\ufffd"),
        ("Nokia {{left open {{a}} lost\n== Later ==\nSony}}", "Nokia\nLater\nSony"),
        pytest.param("Nokia&#" + "9" * 5000, "Nokia", id="huge number"),
    ],
)
def test_prose(wikitext, expected):
    assert prose(wikitext) == expected


@pytest.mark.parametrize("opening", ["{{a|", "{|\n", "[[a|", "[[a:b[[c]]", "[//a ", "<ref>", "<ref ", "<b>\n", "<!--"])
def test_a_page_of_open_markup_is_read_in_one_pass(opening):
    assert prose("Nokia\n" + opening * 100_000).startswith("Nokia")


def test_a_dump_gives_its_articles(tmp_path):
    pages = [
        wiki_page("Talk:AT&T", "Is it?", namespace=1),
        wiki_page("ATT", "#REDIRECT [[AT&T]]", extra='<redirect title="AT&amp;T" />'),
        wiki_page("Broken", "Lost").replace(b"</title>", b""),
        wiki_page("AT&T Park", "A [[stadium]].", extra="<revision><text>An older revision.</text></revision>"),
        wiki_page("Cut", "Lost")[:-20],
    ]
    (tmp_path / "dump").write_bytes(b"".join(wiki_dump(pages)[:-1]))
    assert read(tmp_path) == (
        [{"url": "https://wiki.test/wiki/AT&T_Park", "title": "AT&T Park", "text": "A stadium."}],
        {"not_an_article": 1, "redirect": 1, "damaged_record": 2},
    )


def test_entities_that_a_dump_declares_are_not_expanded(tmp_path):
    page = wiki_page("Laughs", "LAUGH").replace(b"LAUGH", b"&laugh;")
    data = b"".join(wiki_dump([b'<!DOCTYPE page [<!ENTITY laugh "ha">]>', page]))
    assert read_texts(tmp_path / "dump", data) == ([], {"damaged_record": 1})


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_wikiextractor_output(tmp_path, newline):
    text = (
        '<doc id="1" url="https://wiki.test/?curid=1" title="&quot;A&quot; &amp; B">\n"A" &amp; B\n\n'
        'Sold to &lt;a href="Nokia"&gt;Nokia&lt;/a&gt; as 1 &lt; 2.\n</doc>\n'
        '<doc id="2" url="u" title="Empty">\nEmpty\n\n\n</doc>\n'
        '<doc id="3" url="u" title="Cut">\nCut\n\nIt was'
    )
    (tmp_path / "wiki_00").write_text(text, newline=newline)
    assert read(tmp_path) == (
        [{"url": "https://wiki.test/?curid=1", "title": '"A" & B', "text": "Sold to Nokia as 1 < 2."}],
        {"empty": 1, "damaged_record": 1},
    )
