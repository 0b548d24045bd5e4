"""What the records of `amgscale probe mpi` say."""

import math

from amgstudy import words
from amgstudy.results.findings import Finding
from amgstudy.results.record import Record, Row, as_number
from amgstudy.results.series import NO_EVIDENCE
from amgstudy.results.tables import Table, table_of

LINKS = {"within_nodes": "within nodes", "across_nodes": "across nodes"}
BUFFERS = ("host", "staged", "device")


def by_size(record: Record, link: str, buffers: str) -> dict[float, Row]:
    rows = (row for row in record.transfers if (row["link"], row["buffers"]) == (link, buffers))
    return {as_number(row["bytes"]): row for row in rows}


def _verdict(record: Record, link: str) -> str:
    size = as_number(record.probe.get(f"aware_wins_{link}"))
    if size > 0:
        return f"GPU-aware MPI wins from {words.whole(size)} bytes {LINKS[link]}."
    return f"GPU-aware MPI does not win {LINKS[link]}: staging is faster at the largest size." if size == 0 else ""


def probe_finding(record: Record) -> Finding:
    tried = [kind for kind in BUFFERS if any(row["buffers"] == kind for row in record.transfers)]
    if record.status == "passed":
        headline = f"Every message arrived intact, from {words.listed(tried)} buffers."
    else:
        headline = f"The probe did not pass: {record.message or 'it is still running, or was killed'}."
    caveats = [text for name, text in NO_EVIDENCE.items() if record.summary.get(name)]
    caveats += ["the device is emulated"] if record.summary.get("backend") == "emulated" else []
    nodes = words.plural(int(as_number(record.summary.get("nodes", 1))), "node")
    return Finding(
        subject=f"{record.path.name}: {record.provenance.get('mpi', 'MPI')} on {record.ranks:,} ranks and {nodes}",
        headline=headline,
        details=[verdict for link in LINKS if (verdict := _verdict(record, link))],
        warning=f"These times do not show the machine's speed: {words.listed(caveats)}." if caveats else "",
    )


def _table(record: Record, link: str) -> Table:
    sizes = by_size(record, link, "host")
    columns = {"bytes": [words.whole(size) for size in sizes]}
    for kind in BUFFERS:
        rows = by_size(record, link, kind)
        latencies, bandwidths = (
            [as_number(rows[size][name]) if size in rows else math.nan for size in sizes]
            for name in ("latency_seconds", "bandwidth")
        )
        columns[f"{kind} latency"] = [words.seconds(value) for value in latencies]
        columns[f"{kind} bandwidth"] = [text and f"{text}/s" for text in map(words.size, bandwidths)]
    return table_of(columns)


def probe_tables(record: Record) -> dict[str, Table]:
    return {words.sentence(name): table for link, name in LINKS.items() if (table := _table(record, link)).rows}
