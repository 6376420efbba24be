"""The outside programs that run an export, each from rows of plain values to their PDs."""

import json
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import psycopg
import pypmml
from psycopg import sql

from cartera.core.exports.importing import imported
from cartera.core.exports.request import ExportRequest
from cartera.core.exports.writing import export
from tests.support.needs import require


def exported(study, format, dialect="sqlite"):
    return export(study, "loans", ExportRequest(format=format, dialect=dialect))


def coded(features, rows):
    return np.array([[f.code(row.get(f.name)) for f in features] for row in rows], dtype=float)


def served(trained, rows):
    return trained.predict(coded(trained.features, rows))


def _types(rows, number):
    """Each column's SQL type."""
    is_text = {name for row in rows for name, value in row.items() if isinstance(value, str)}
    return {name: "text" if name in is_text else number for name in rows[0]}


def in_sqlite(query, rows, number="real"):
    types = _types(rows, number)
    columns = ", ".join('"{}" {}'.format(name.replace('"', '""'), t) for name, t in types.items())
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute(f"CREATE TABLE applicants ({columns})")
        insert = f"INSERT INTO applicants VALUES ({', '.join('?' * len(types))})"
        db.executemany(insert, ([row[name] for name in types] for row in rows))
        return np.array([pd for (pd,) in db.execute(f"SELECT pd FROM ({query.decode()})")])


def in_postgres(url, query, rows, number="double precision", settings=()):
    types = _types(rows, number)
    columns = [sql.SQL("{} " + kind).format(sql.Identifier(name)) for name, kind in types.items()]
    with psycopg.connect(url) as db:
        db.execute(sql.SQL("CREATE TEMP TABLE applicants ({})").format(sql.SQL(", ").join(columns)))
        with db.cursor().copy("COPY applicants FROM STDIN") as copy:
            for row in rows:
                copy.write_row([row[name] for name in types])
        for setting in ("jit = off", *settings):
            db.execute(f"SET {setting}")
        return np.array(
            [pd for (pd,) in db.execute(f"SELECT pd FROM ({query.decode()}) AS scored")]
        )


def in_pypmml(document, rows, output="pd"):
    require(shutil.which("java"), "Java, for pypmml")
    model = pypmml.Model.fromString(document.decode())
    # As JSON of our own, since pypmml rounds the numbers of a DataFrame.
    table = {"columns": list(rows[0]), "data": [list(row.values()) for row in rows]}
    answer = json.loads(model.predict(json.dumps(table)))
    return np.array([row[answer["columns"].index(output)] for row in answer["data"]], dtype=float)


def run(engine, study, rows, request):
    """`request` is pytest's, so that only a test of Postgres starts it."""
    if engine == "json":
        return served(imported(exported(study, "json"))[1], rows)
    if engine == "pmml":
        return in_pypmml(exported(study, "pmml"), rows)
    query = exported(study, "sql", engine)
    if engine == "sqlite":
        return in_sqlite(query, rows)
    return in_postgres(request.getfixturevalue("database"), query, rows)


ENGINES = ("json", "sqlite", "postgres", "pmml")


def assert_agrees(engine, study, rows, request):
    found = run(engine, study, rows, request)
    tolerance = 0 if engine == "json" else 1e-9
    np.testing.assert_allclose(found, served(study.trained, rows), rtol=0, atol=tolerance)
