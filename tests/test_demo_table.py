import datetime

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_score

from spark_kmeans.demo import customers, customers_with_segments


def test_a_seed_fixes_the_table():
    pd.testing.assert_frame_equal(customers(50, seed=1), customers(50, seed=1))
    assert not customers(50, seed=1).equals(customers(50, seed=2))
    assert len(customers(1)) == 1


def test_the_table_has_ids_dates_skew_and_gaps_but_not_the_answer():
    table = customers()
    assert table["customer_id"].is_unique
    assert table["customer_id"][122] == "C000123"
    assert type(table["signed_up"][0]) is datetime.date
    assert table["yearly_spend"].skew() > 2
    assert 0.02 < table["income"].isna().mean() < 0.06
    assert "segment" not in table


@pytest.mark.parametrize("logged", [[], ["income", "yearly_spend", "days_since_last_order"]])
def test_plain_k_means_finds_the_five_segments(logged):
    table = customers_with_segments(2000)
    numbers = table.select_dtypes("number").astype(float)
    numbers["signed_up"] = table["signed_up"].map(datetime.date.toordinal)
    numbers[logged] = np.log1p(numbers[logged])
    scaled = ((numbers - numbers.mean()) / numbers.std()).fillna(0)
    points = scaled.join(pd.get_dummies(table[["channel", "region", "newsletter"]], dtype=float))
    labels = {k: KMeans(k, n_init=5, random_state=0).fit_predict(points) for k in range(2, 8)}
    assert max(labels, key=lambda k: silhouette_score(points, labels[k])) == 5
    assert adjusted_rand_score(table["segment"], labels[5]) > 0.97
