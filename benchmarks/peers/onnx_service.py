"""FastAPI and onnxruntime, committing each decision if PEER_DATABASE is set.

It checks no key and gives no reasons. PEER_FOLDER holds `tree.onnx` and `fields.json`.
"""

import os
import sqlite3
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import orjson
import psycopg
from fastapi import FastAPI, Response
from pydantic import BaseModel

folder, database = Path(os.environ["PEER_FOLDER"]), os.environ.get("PEER_DATABASE")
fields = orjson.loads((folder / "fields.json").read_bytes())
onnxruntime.disable_telemetry_events()
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
session = onnxruntime.InferenceSession(folder / "tree.onnx", options)

if database and database.startswith("postgresql"):
    log, insert = psycopg.connect(database, autocommit=True), "INSERT INTO log VALUES (%s, %s)"
elif database:
    log, insert = sqlite3.connect(database, isolation_level=None), "INSERT INTO log VALUES (?, ?)"
    log.execute("PRAGMA journal_mode=WAL")
    log.execute("PRAGMA synchronous=FULL")
if database:
    log.execute("CREATE TABLE IF NOT EXISTS log (applicant TEXT, pd FLOAT)")

app = FastAPI(telemetry={"tracing": False, "metrics": False, "logs": False})


class Request(BaseModel):
    applicant: dict[str, Any]


@app.post("/score")
async def score(request: Request) -> Response:
    applicant = request.applicant
    row = [codes[applicant[name]] if codes else applicant[name] for name, codes in fields.items()]
    pd = float(session.run(["probabilities"], {"x": np.array([row], np.float32)})[0][0, 1])
    if database:
        log.execute(insert, (orjson.dumps(applicant).decode(), pd))
    answer = {"decision": "decline" if pd > 0.3 else "approve", "pd": pd}
    return Response(orjson.dumps(answer), media_type="application/json")
