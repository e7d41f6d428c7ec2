"""Sparkplug's payloads beside prost's, and the instructions of a node and a host."""

import statistics

import headline
from instructions import LEAD, counts, grid_of, print_grid
from markdown import paragraph, table, verdict
from programs import BUILT, run


def against_prost() -> None:
    paragraph("## Sparkplug payloads")
    paragraph("Nanoseconds of CPU per metric, in the best of 15 runs.")
    rows = [line.split("|") for line in run(BUILT / "sparkplug-codec").splitlines()]
    leads = {name: float(theirs) / float(ours) for name, ours, theirs in rows}
    table(
        ["Job", "rungmq", "srad with prost", "Lead"],
        ([*row, f"{leads[row[0]]:.2f}"] for row in rows),
    )
    verdict(f"a lead of {LEAD} in each row", [name for name in leads if leads[name] < LEAD])
    headline.noted["sparkplug"] = []
    for job, doing in [("Encode", "encoding"), ("Decode", "decoding")]:
        own = [row for row in rows if row[0].startswith(job)]
        ours, theirs = (statistics.geometric_mean(float(row[it]) for row in own) for it in (1, 2))
        title = f"Sparkplug B, {doing}: CPU nanoseconds per metric"
        detail = f"The geometric mean of {len(own)} payloads, births and data"
        headline.noted["sparkplug"] += [
            headline.Contest(title, detail, ours, "srad with prost", theirs)
        ]


def by_size() -> None:
    paragraph("## Instructions per Sparkplug metric")
    paragraph("With the client's, by how many metrics there are, in devices of 100. Level is good.")
    print_grid("Job", grid_of(counts("sparkplug")))
