import pytest

from spark_kmeans.spark.session import start_session


@pytest.fixture(scope="session")
def spark():
    session = start_session(input_bytes=0)
    yield session
    session.stop()
