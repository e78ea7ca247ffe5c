import pytest

from spark_kmeans.config.load import build, from_assignments, from_keywords, from_toml
from spark_kmeans.config.patterns import ColumnMatcher
from spark_kmeans.config.secrets import redact, redact_message, redact_options
from spark_kmeans.config.settings import Settings
from spark_kmeans.errors import InputError
from tests.helpers import ROOT


def test_flags_beat_set_which_beats_the_file():
    file = from_toml(b'[cluster]\nk = 3\nseed = 1\ninit = "random"', "file")
    settings = build(
        file, from_assignments(["cluster.k=4", "cluster.seed=2"]), from_keywords({"k": "5"})
    )
    assert (settings.cluster.k, settings.cluster.seed, settings.cluster.init) == ((5,), 2, "random")


@pytest.mark.parametrize(
    ("given", "ks"), [("2..4", (2, 3, 4)), (range(2, 4), (2, 3)), (7, (7,)), ("5,3", (3, 5))]
)
def test_k_is_a_number_or_a_range_with_both_ends(given, ks):
    assert build(from_keywords({"k": given})).cluster.k == ks


@pytest.mark.parametrize("given", ["0", "5..2", "two", 2.5, True, "2..1000000000"])
def test_an_impossible_k_is_refused(given):
    with pytest.raises(InputError, match=r"cluster\.k cannot be"):
        build(from_keywords({"k": given}))


def test_all_mistakes_are_reported_together_with_suggestions():
    wrong = [
        "prepare.scal=robust",
        "prepare.skew=non",
        "clustr.k=3",
        "input.seed=1",
        "prepare.pca=1.5",
    ]
    with pytest.raises(InputError) as caught:
        build(from_assignments(wrong))
    for part in (
        "5 problems",
        "'prepare.scale'?",
        "'none'?",
        "'cluster'?",
        "'cluster.seed'?",
        "prepare.pca",
    ):
        assert part in str(caught.value)


def test_set_takes_toml_or_plain_text_and_keys_with_dots():
    given = [
        "columns.weights.a.b=2",
        "input.options.fs.key=007",
        "input.separator=;",
        'columns.id=["a", "b"]',
    ]
    settings = build(from_assignments(given))
    assert settings.columns.weights == {"a.b": 2}
    assert settings.input.options == {"fs.key": "007"}
    assert (settings.input.separator, settings.columns.id) == (";", ("a", "b"))


@pytest.mark.parametrize("path", sorted((ROOT / "conf").glob("*.toml")), ids=lambda path: path.name)
def test_every_example_is_valid(path):
    assert build(from_toml(path.read_bytes(), path.name)) != Settings()


def test_the_manual_names_every_setting():
    manual = (ROOT / "docs" / "settings.md").read_text()
    keys = [
        f"{section}.{key}" for section, values in Settings().model_dump().items() for key in values
    ]
    assert [key for key in keys if f"`{key}`" not in manual] == []


def test_a_name_with_brackets_is_no_glob_and_a_typo_gets_a_suggestion():
    matcher = ColumnMatcher(["price [EUR]", "x1", "x2", "income"], {})
    assert matcher.find(["price [EUR]", "x*", "incme"], "columns.features") == [
        "price [EUR]",
        "x1",
        "x2",
    ]
    with pytest.raises(InputError, match="Did you mean 'income'"):
        matcher.check()


@pytest.mark.parametrize(
    "url",
    [
        "jdbc:postgresql://db/shop?user=ann&password=s3cret&ssl=true",
        "jdbc:mysql://ann:s3cret@db/shop",
        "jdbc:sqlserver://db;user=ann;Password={a;s3cret};",
        "jdbc:oracle:thin:ann/s3cret@db:1521/shop",
        "https://store/file.csv?sv=1&sig=s3cret",
        "s3a://key:a/b+s3cret@bucket/path",
    ],
)
def test_a_secret_in_an_address_is_hidden(url):
    assert "s3cret" not in redact(url)
    assert "s3cret" not in str(redact_options({"url": url, "anyNewName": "s3cret"}))


def test_a_secret_is_hidden_however_a_driver_quotes_it():
    assert redact_message("bad login 's3cret'", "", {"password": "s3cret"}) == "bad login '***'"
