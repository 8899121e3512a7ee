import json
import pickle

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from monoseme import Tagger
from monoseme.cli import parse, post_options
from monoseme.core.errors import InputError
from monoseme.io.posts.files import Places
from monoseme.io.posts.model import Messages
from monoseme.tagging import directory
from monoseme.tagging.campaigns import Campaigns
from monoseme.tagging.profiles import Profiles

LEXICON = ["nokia", "justin bieber", "bieber", "biebs"]
BIEBER = {"name": "Justin Bieber", "url": "https://jb.test/?a=1&b=2"}


def saved(tmp_path, text, name="table"):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return tmp_path / name


@pytest.mark.parametrize(
    "text",
    [
        "name,aliases,url\nJustin Bieber,Bieber|Biebs,URL\n",
        'Our stars\n\nName;Link;AKA\n Justin Bieber ; URL ;"Bieber; Biebs"\n',
        'name,url,aliases\nJustin Bieber,URL,"Bieber, Biebs"\n',
        "name\turl\talias\nJustin Bieber\tURL\tBieber\nJustin Bieber\tURL\tBiebs\n",
        '{"name": "Justin Bieber", "url": "URL", "aliases": ["Bieber", "Biebs"]}\n',
    ],
)
def test_profile_tables_as_people_save_them(tmp_path, text):
    profiles = Profiles.load(saved(tmp_path, text.replace("URL", BIEBER["url"])))
    (tags,) = profiles.link(Tagger.from_keywords(LEXICON).tag_batch(["Biebs, Nokia and Bieber"])).to_pylist()
    assert [tag["profile"] for tag in tags] == [BIEBER, None, BIEBER]


@pytest.mark.parametrize(
    "text",
    [
        "campaign,keywords,negative_keywords\nsale,nokia|bieber,broke\n",
        'Campaign,Keyword\nsale,[nokia]\nsale,"""bieber"""\nsale,-broke\n',
        "Campaign,Keyword,Criterion Type\nsale,nokia,Broad\nsale,bieber,Exact\nsale,broke,Negative Phrase\n",
        'campaign,keywords,negatives\nsale,nokia,"cheap, broke"\nsale,bieber,free|used\n',
        '[{"name": "sale", "keywords": ["nokia", "bieber"], "negatives": ["broke"]}]',
    ],
)
def test_campaign_tables_as_people_save_them(tmp_path, text):
    posts = ["Nokia", "Bieber", "Nokia broke", "Biebs"]
    tags = Tagger.from_keywords(LEXICON).tag_batch(posts)
    assert Campaigns.load(saved(tmp_path, text)).match(tags, posts).to_pylist() == [["sale"], ["sale"], [], []]


@pytest.mark.parametrize(
    ("kind", "text", "message"),
    [
        (Profiles, "name,page\nNokia,x\n", "no column named 'url'"),
        (Profiles, "name,url\n", "has no rows"),
        (Profiles, "name,url\n,https://a.test\n", "but no name"),
        (Campaigns, "campaign,keywords\nsale,\n", "holds no campaign keyword"),
        (Campaigns, "campaign,keywords\nsale,sony\n,nokia\n", "'nokia' but no campaign"),
    ],
)
def test_bad_tables_are_refused(tmp_path, kind, text, message):
    with pytest.raises(InputError, match=message):
        kind.load(saved(tmp_path, text))


def test_parquet_may_hold_lists(tmp_path):
    pq.write_table(pa.Table.from_pylist([{**BIEBER, "aliases": ["Biebs"]}]), tmp_path / "stars.parquet")
    linked = Profiles.load(tmp_path / "stars.parquet").link(Tagger.from_keywords(LEXICON).tag_batch(["Biebs"]))
    assert linked[0][0]["profile"].as_py() == BIEBER


def test_a_table_past_the_limit_is_refused(tmp_path):
    with pytest.raises(InputError, match="over 1,000,000 rows"):
        Campaigns.load(saved(tmp_path, "campaign,keyword\n" + "a,b\n" * (directory.MAX_ROWS + 1)))


@pytest.fixture
def options(tmp_path):
    profiles = f"name,aliases,url\nJustin Bieber,Bieber|Justin\x1b[2J,{BIEBER['url']}\n"
    return [
        f"--lexicon={saved(tmp_path, chr(10).join(LEXICON), 'lexicon.txt')}",
        f"--profiles={saved(tmp_path, profiles, 'profiles.csv')}",
        f"--campaigns={saved(tmp_path, chr(10).join(['campaign,keywords,negatives', 'phones,nokia|apple,broke']))}",
        "--html",
    ]


def test_tag_links_matches_and_says_what_it_cannot(monoseme, tmp_path, options):
    done = monoseme("tag", "Nokia <3 #Bieber", "Nokia broke", *options, "--unusable", tmp_path / "unusable.jsonl")
    first, second = map(json.loads, done.stdout.splitlines())
    assert [tag.get("profile") for tag in first["keywords"]] == [None, BIEBER]
    assert first["html"] == 'Nokia &lt;3 #<a href="https://jb.test/?a=1&amp;b=2">Bieber</a>'
    assert (first["campaigns"], second["campaigns"]) == (["phones"], [])
    assert done.stderr.splitlines() == [
        r"monoseme: names not linked (too ambiguous, or unknown to the lexicon): 'Justin\x1b[2J'",
        "monoseme: campaign keywords not matched (too ambiguous, or unknown to the lexicon): 'apple'",
    ]
    listed = list(map(json.loads, (tmp_path / "unusable.jsonl").read_text().splitlines()))
    assert [(row.get("profile"), row.get("campaign")) for row in listed] == [("Justin Bieber", None), (None, "phones")]


def test_the_tables_travel_to_workers_without_their_files(tmp_path, options):
    pickled = pickle.dumps(post_options.tagging(parse(["tag", *options])))
    for path in tmp_path.iterdir():
        path.unlink()
    batch = pickle.loads(pickled).tag(Messages(["Nokia, Bieber"], Places("", 1)), Tagger.from_keywords(LEXICON))
    assert (batch.records[0]["campaigns"], batch.records[0]["keywords"][1]["profile"]) == (["phones"], BIEBER)


def test_stream_gives_the_records_that_tag_does(monoseme, tmp_path, options):
    posts = saved(tmp_path, '{"id": "1", "text": "Nokia for #Bieber"}\n', "posts.jsonl")
    monoseme("stream", "--input", posts, "--output", tmp_path / "out", "--dead-letter", tmp_path / "dead", *options)
    streamed = [
        json.loads(line) for path in (tmp_path / "out").glob("*.jsonl") for line in path.read_text().splitlines()
    ]
    assert streamed == [json.loads(monoseme("tag", "--input", posts, *options).stdout)]
    assert streamed[0]["campaigns"] == ["phones"]
