import json
import re
from html.parser import HTMLParser

import pytest

from spark_kmeans.report import draw, page
from tests.report.fitted import blobs, customers, fit, with_migration


class Page(HTMLParser):
    """A report's tags, links and visible text."""

    def __init__(self, tables, plots=()):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.source = page(tables, draw(tables, plots)).decode()
        self.feed(self.source)
        self.text = re.sub(r"\s+", " ", self.text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        if self.tags[-1:] != ["style"]:
            self.text += f" {data}"


@pytest.fixture
def tables():
    return fit(customers(), names=["Young", "Settled", "Loyal"])


def test_verdict_and_segments_come_before_evidence_and_preparation(tables):
    text = Page(tables).text
    parts = ["natural groups", "Settled", "Most of the indices prefer 3", "Gaps were filled"]
    places = [text.index(part) for part in parts]
    assert places == sorted(places)


def test_the_page_needs_no_other_file(tables):
    report = Page(tables, ["sizes", "elbow"])
    assert report.tags.count("img") == 2
    assert all(link.startswith(("data:", "#")) for link in report.links)
    assert not re.search(r"url\(|@import|https?:", report.source)


def test_users_markup_stays_text():
    markup = "<script>alert('名')</script>"
    frame = customers().rename(columns={"age": markup}).replace({"pro": markup})
    tables = fit(frame, names=[markup] * 3, country=markup)
    tables["run"] = tables["run"].assign(
        choice=markup, notices=json.dumps([markup]), settings=json.dumps({markup: markup})
    )
    report = Page(with_migration(tables, [(0, 1, 5)]))
    assert "script" not in report.tags
    assert markup in report.text


def test_a_card_compares_its_segment_with_all_rows():
    frame = blobs(4, 1).assign(x0=[10, 20, 30, 1000])
    text = Page(fit(frame, 2)).text
    assert "▼ x0 20 265" in text
    assert "▲ x0 1000 265" in text


def test_nulls_never_show_as_none_or_nan(tables):
    tables["run"][["input", "runner_up", "notices"]] = None
    tables["clusters"][["silhouette", "stability", "rule"]] = None
    text = Page(tables).text
    assert "3 segments in 200 rows" in text
    assert not re.search(r"\b(None|nan|NaN|NaT)\b", text)


def test_migration_names_kept_new_and_retired_segments(tables):
    text = Page(with_migration(tables, [(0, 0, 90), (1, 1, 60), (1, 2, 20), (7, 0, 30)])).text
    assert "75% of the rows kept their segment" in text
    assert "New: 2 Loyal" in text
    assert "Retired: 7 Earlier 7" in text
    assert "1 Earlier 1 2 Loyal 20 25%" in text


def test_names_that_are_not_on_the_map_are_listed():
    tables = fit(blobs(4), 2, country=["Peru", "Congo", "Atlantis", "Chile"])
    assert "certain match: Atlantis; Congo." in Page(tables).text


def test_a_sources_options_and_address_are_not_passed_on(tables):
    settings = {"input": {"options": {"password": "hunter2"}}}
    tables["run"] = tables["run"].assign(
        settings=json.dumps(settings), input="s3a://bucket/people.csv?token=a/hunter2"
    )
    report = Page(tables)
    assert "3 segments in people.csv" in report.text
    assert "input.options.password" in report.text
    assert "hunter2" not in report.source
