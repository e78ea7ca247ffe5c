"""A PostgreSQL server of the tests' own, on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import psycopg
import pytest

PASSWORD = "pw-7c1e-never-shown"
_TYPES = {"i": "bigint", "f": "double precision"}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def running_postgres():
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
    if found[-1] is None:
        pytest.skip("needs PostgreSQL")
    programs, port = Path(found[-1]).parent, free_port()
    owner = "postgres" if os.geteuid() == 0 else None  # the server refuses to run as root
    with tempfile.TemporaryDirectory() as folder:

        def run(program, *arguments):
            subprocess.run(
                [programs / program, "-D", "data", *arguments],
                cwd=folder,
                user=owner,
                check=True,
                stdout=subprocess.DEVNULL,
            )

        Path(folder, "password").write_text(PASSWORD)
        if owner:
            shutil.chown(folder, owner)
        run(
            "initdb",
            "-U",
            "tester",
            "-A",
            "scram-sha-256",
            "--pwfile=password",
            "-E",
            "UTF8",
            "--no-sync",
        )
        run("pg_ctl", "start", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k {folder}")
        try:
            with psycopg.connect(
                host="127.0.0.1",
                port=port,
                user="tester",
                password=PASSWORD,
                dbname="postgres",
                autocommit=True,
            ) as connection:
                yield SimpleNamespace(
                    connection=connection, url=f"jdbc:postgresql://127.0.0.1:{port}/postgres"
                )
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


def load_table(connection, name, table, types):
    """`types` names those that are not plain numbers."""
    columns = [
        f'"{column}" {types.get(column) or _TYPES[table[column].dtype.kind]}' for column in table
    ]
    connection.execute(f"DROP TABLE IF EXISTS {name}; CREATE TABLE {name} ({', '.join(columns)})")
    with connection.cursor().copy(f"COPY {name} FROM STDIN (FORMAT csv)") as copy:
        copy.write(table.to_csv(index=False, header=False))
