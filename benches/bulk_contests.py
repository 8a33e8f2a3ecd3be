"""The contests over files and columns. "fastcoerce" has one thread."""

import atexit
import functools
import hashlib
import itertools
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import duckdb
import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

import bulk_by_hand
import inputs
import ticket_job
from contender import Contender
from fastcoerce import Coercer
from fastcoerce.bulk import coerce_column
from results import OURS

LINE_COUNTS = {"results": 200_000, "results_2m": 2_000_000, "coerce": 300_000, "render": 600_000}
# jq 1.6 spells the float 1.0 as 1.
JQ_SCORE = r"if .score == 1 then '1.0' elif .score == 0 then '0.0' else .score end"
JQ_PROMPT = rf"\(.title), by \(.author.login) (\({JQ_SCORE})): \(.body)"


def new_folder():
    folder = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, folder)
    return folder


def job_files(job, count):
    """The command's arguments up to the number of threads, its input and its output."""
    folder = new_folder()
    source, out = folder / "in", folder / "out"
    if job == "render":
        rows = inputs.records(count)
        options = [json.dumps(bulk_by_hand.request("r-${item.id}", inputs.PROMPT)), "--lines"]
    else:
        replies = itertools.cycle(inputs.label_replies(min(count, 300_000)))
        rows = map(inputs.result_line, range(count), replies)
        (folder / "schema").write_text(json.dumps(inputs.LABEL_SCHEMA))
        options = ["--schema", folder / "schema", "--rejects", folder / "rejects"]
    if job == "coerce":
        options += [
            *(f"--from={path}" for path in inputs.REPLY_PATHS),
            "--extract",
            "--keep=custom_id=custom_id",
            "--lines",
        ]
    with source.open("w") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
    return [job, *map(str, [*options, source, "--output", out]), "--compact", "--jobs"], source, out


def lines(name):
    job = name.partition("_")[0]
    arguments, source, out = job_files(job, LINE_COUNTS[name])
    ours = [sys.executable, "-m", "fastcoerce", *arguments]
    commands = {OURS: [*ours, "1"], "two threads": [*ours, "2"]}
    commands["msgspec"] = [sys.executable, bulk_by_hand.__file__, job, source, out]
    if job == "render" and shutil.which("jq"):
        program = json.dumps(bulk_by_hand.request(r"r-\(.id)", JQ_PROMPT)).replace("\\\\", "\\")
        commands["jq"] = ["sh", "-c", 'jq -c "$0" "$1" > "$2"', program.replace("'", '"'), source, out]

    def contender(command):
        return Contender(
            lambda _: subprocess.run(command, stderr=subprocess.DEVNULL),
            lambda: out.unlink(missing_ok=True),
            lambda _: hashlib.sha256(out.read_bytes()).digest(),
        )

    return {who: contender(command) for who, command in commands.items()}


def job(_, count=200_000):
    """Each has one core, so its time is its CPU time."""
    folder, script = new_folder(), ticket_job.__file__
    ticket_job.make(folder, count)
    files = {
        "output": "rows.parquet",
        "rejects": "bad.jsonl",
        "requests": "requests.jsonl",
        "retry": "retry.jsonl",
    }
    options = [*(f"--{flag}={name}" for flag, name in files.items()), "--jobs=1"]
    ours = [
        "-m",
        "fastcoerce",
        "results",
        *sorted(folder.glob("part-*")),
        f"--schema={script}:Ticket",
        *options,
    ]
    literals = {id for id, fate, _ in ticket_job.tickets(count) if fate == "python"}

    def run(arguments):
        pin = functools.partial(os.sched_setaffinity, 0, [min(os.sched_getaffinity(0))])
        subprocess.run([sys.executable, *arguments], cwd=folder, stderr=subprocess.DEVNULL, preexec_fn=pin)

    def totals(_):
        rows = pq.read_table(folder / "rows.parquet", columns=["custom_id", "total"]).to_pylist()
        (folder / "rows.parquet").unlink()
        return sorted((row["custom_id"], row["total"]) for row in rows if row["custom_id"] not in literals)

    return {OURS: Contender(run, lambda: ours, totals), "DuckDB": Contender(run, lambda: [script], totals)}


QUERY = r"""
    with inner_text as (
        select case when reply[1] = '{' then reply when reply[1] = '"' then reply ->> '$'
            else regexp_extract(reply, '(?s)\{.*\}') end as text from replies
    ), loose as (
        select try(from_json(text, '{"sentiment": "varchar", "score": "double", "qty": "bigint",
            "urgent": "boolean", "zip": "varchar", "tags": "varchar", "summary": "varchar"}')) as it
        from inner_text
    )
    select case when it is not null then struct_update(it, tags := from_json(it.tags, '["varchar"]')) end
    as value from loose
"""


def column(_, count=100_000):
    replies, coercer = pa.array(inputs.label_replies(count), pa.string()), Coercer(inputs.LABEL_SCHEMA)
    label_type, database = (
        pa.table(coerce_column([], coercer))["value"].type,
        duckdb.connect(config={"threads": 1}),
    )
    database.register("replies", pa.table({"reply": replies}))

    def label_or_none(reply):
        try:
            return msgspec.structs.asdict(bulk_by_hand.label_of(reply))
        except msgspec.MsgspecError:
            return None

    calls = {
        OURS: lambda texts: pa.table(coerce_column(texts, coercer, extract=True, jobs=1))["value"],
        "DuckDB": lambda _: pa.table(database.sql(QUERY))["value"],
        "msgspec": lambda texts: pa.array([label_or_none(it) for it in texts.to_pylist()], label_type),
    }
    return {
        who: Contender(call, lambda: replies, lambda values: values.to_pylist())
        for who, call in calls.items()
    }
