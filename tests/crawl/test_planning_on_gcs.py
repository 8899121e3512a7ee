import bz2
import random
from collections import Counter

import pytest

from monoseme.io import storage
from monoseme.io.crawl import plan, read_documents
from support.crawl_files import wiki_dump, wiki_page
from support.gcs import fake_gcs, new_bucket

pytestmark = pytest.mark.gcs


def test_planning_a_multistream_dump_takes_as_many_requests_whatever_its_size(tmp_path, monkeypatch):
    from gcsfs.core import GCSFileSystem

    requests, send = [], GCSFileSystem._request
    monkeypatch.setattr(GCSFileSystem, "_request", lambda *args, **named: requests.append(args) or send(*args, **named))
    text = random.Random(0).randbytes(100_000).hex()
    head, page, tail = map(bz2.compress, wiki_dump([wiki_page("Name", text)]))
    plans, costs = [], []
    with fake_gcs(tmp_path) as client:
        for pages in (20, 1000):
            with storage.replacing(path := f"{new_bucket(client)}/wiki.xml.bz2") as file:
                file.write(head + page * pages + tail)
            requests.clear()
            plans.append(plan([path], piece_bytes=400_000))
            costs.append(len(requests))
        assert sum(len(table) for piece in plans[0] for table in read_documents(piece, Counter())) == 20
    assert len(plans[1]) > 40 * len(plans[0]) > 200
    assert 0 < costs[1] <= costs[0] + 2 < 30  # A small file ends before the last look ahead.
