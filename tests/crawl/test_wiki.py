from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monoseme.io.crawl import PAGE_SCHEMA, plan, read_pages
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
        ("{{Nihongo|'''Sony'''|ソニー|Sonī{{efn|Or so.}}}} is {{convert|5|km|mi}} long", "Sony is 5 km long"),
        ("{{nowrap|{{lang|fr|[[Le Havre (port)|Le Havre]]|italic=no}}}} or {{Lang-de|1=Köln}}", "Le Havre or Köln"),
        ("{{USS|Nimitz|CVN-68}}, {{ill|Jan Kok|nl|lt=Kok}}, {{transl|ar|ALA|Amal}}{{'s}}", "USS Nimitz, Kok, Amal's"),
        ("{{Infobox|a={{nowrap|Lost}}}}A [[wikt:yuma|yuma]] in [[3:10 to Yuma]]", "A yuma in 3:10 to Yuma"),
        ("{{hlist|class=a|Nokia|[[Sony]]}}{{audio|a.ogg|Bonn}} {{lang|fr|text=Nice}}", "Nokia\nSony\nBonn Nice"),
        pytest.param("Nokia&#" + "9" * 5000, "Nokia", id="huge number"),
    ],
)
def test_prose(wikitext, expected):
    assert prose(wikitext) == expected


@pytest.mark.parametrize(
    "opening", ["{{a|", "{|\n", "[[a|", "[[a:b[[c]]", "[//a ", "<ref>", "<ref ", "<b>\n", "<!--", "{{lang|[[", "[[a"]
)
def test_a_page_of_open_markup_is_read_in_one_pass(opening):
    assert read_wikitext("Nokia\n" + opening * 100_000, links=True)[0].startswith("Nokia")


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


def test_a_dump_gives_redirects_links_and_disambiguation_pages(tmp_path):
    pages = [
        wiki_page("ATT", "#WEITERLEITUNG [[AT&T]]", extra='<redirect title="AT&amp;T" />'),
        wiki_page("Bell", "#redirect [[bell_System#History]]"),
        wiki_page("Mercury", "* [[Mercury (planet)]]\n{{Disambiguation|geo}}"),
        wiki_page("Moon", "😀 &amp; ''[[crater]]s'' like [[Mercury (planet)#Face|it]]{{dn}}<ref>[[Lost]]</ref>"),
    ]
    (tmp_path / "dump").write_bytes(b"".join(wiki_dump(pages)))
    (piece,) = plan([str(tmp_path)], links=True)
    ((documents, redirects),) = read_pages(piece, counters := Counter())
    assert redirects.to_pydict() == {"alias": ["ATT", "Bell"], "target": ["AT&T", "Bell System"]}
    assert (documents.schema, counters["documents.kept"]) == (PAGE_SCHEMA, 2)
    assert documents["disambiguation"].to_pylist() == [True, False]
    assert documents["links"][1].as_py() == [
        {"anchor": "craters", "target": "Crater", "start": 4},
        {"anchor": "it", "target": "Mercury (planet)", "start": 17},
    ]


@given(
    st.lists(
        st.sampled_from([*"é |\n*<>[]#", "[[", "]]", "[[a]]", "[[b|c]]", "{{j|", "}}", "''", "<b ", "[//a ", "&lt;"])
    )
)
def test_each_anchor_lies_at_its_place_in_the_text(parts):
    text, links, _ = read_wikitext("".join(parts), links=True)
    assert [text[start : start + len(anchor)] for anchor, _, start in links] == [anchor for anchor, _, _ in links]
    assert not set(text) & set("\1\2\3")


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
