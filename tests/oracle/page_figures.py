"""What a page must show of each kind of record. `found` is what pages.py read from the browser."""
import itertools
import math
import re

UNITS = {"us": 1e-6, "ms": 1e-3, "s": 1, "B": 1, "kB": 1e3, "MB": 1e6, "GB": 1e9, "KiB": 2 ** 10, "MiB": 2 ** 20, "%": 0.01, "": 1}


def lookup(value, path):
    for key in path.split("."):
        value = (value or {}).get(key)
    return value


def assert_shows(text, value):
    if value is None:
        assert text in ("unavailable", "n/a", ""), text
    elif isinstance(value, int) and " to " in text:
        assert text == f"{value} to {value + 2 ** (value.bit_length() - 3) - 1}", (text, value)
    elif isinstance(value, (str, bool)):
        assert text == {True: "yes", False: "no"}.get(value, value), (text, value)
    else:
        digits, unit = re.fullmatch(r"([-+.e\d]+) ?(\D*)", text.removesuffix("/s")).groups()
        rounding = 0.51 * 10 ** -len(digits.partition(".")[2]) * UNITS[unit]
        assert abs(float(digits) * UNITS[unit] - value) <= max(rounding, 0.005 * abs(value)), (text, value)


def assert_table(found, column, rows, most=400):
    for table in found["tables"]:
        if column in table[0]:
            assert len(table) == min(len(rows), most)
            for shown, row in zip(table, rows):
                for path, text in shown.items():
                    assert_shows(text, lookup(row, path))
            return
    assert not rows, column


def chart_of(found, title):
    chart, = (chart for chart in found["charts"] if chart["title"] == title)
    return chart


def hovered(found, title):
    return [re.sub(r"( \(\S+ to \S+\))?(, oversubscribed)?$", "", hover).rsplit(": ", 1)[1] for hover in chart_of(found, title)["hovers"]]


def column(found, title, heading):
    chart = chart_of(found, title)
    return [row[chart["headings"].index(heading)] for row in chart["rows"]]


def quantity(text):
    """The figure that a cell starts with, or None if it is a name."""
    match = re.match(r"(\d[.\d]*(?:e[-+]\d+)?)(?: ([a-zA-Z]+)(?:/s)?)?($| \(|, | to )", text)
    return float(match[1]) * UNITS[match[2] or ""] if match and (match[2] or "") in UNITS else None


def check_chart_tables(found):
    for chart in found["charts"]:
        for index, heading in enumerate(chart["headings"]):
            cells = chart["descending"][index]
            figures = [figure for figure in map(quantity, cells) if figure is not None]
            assert all(a >= 0.995 * b for a, b in zip(figures, figures[1:])), (chart["title"], heading, cells)
            bare = any(re.fullmatch(r"[-+.e\d]+", cell) for cell in cells)
            assert index == 0 or heading == "To" or not bare or re.search(r"\(.+\)$|/s$", heading), (chart["title"], heading)


def check_colours(chart):
    """Of the seven heaviest amounts, any two that differ by a factor of two have different colours, which the legend has."""
    colours = {quantity(hover.split(": ")[1]): colour for hover, colour in chart["boxes"] if hover}
    for larger, smaller in itertools.combinations(sorted(colours, reverse=True)[:7], 2):
        assert larger < 2.02 * smaller or colours[larger] != colours[smaller], (larger, smaller)
    assert set(colours.values()) == {colour for hover, colour in chart["boxes"] if not hover} - {"currentColor"}


def check_ranks(found, record):
    ranks, focus = record["profile"]["ranks"], record["profile"].get("focus")
    judged = [next((region for region in rank.get("regions", []) if region["name"] == focus), rank) for rank in ranks]
    slowest = max(ranks, key=lambda rank: judged[rank["rank"]]["computation_seconds"])
    assert len(ranks) == 1 or f"The slowest is rank {slowest['rank']} on {slowest['host']}:" in found["opening"]
    size = math.ceil(len(ranks) / 64)
    for heading, keys in (("CPU time (%)", ("user_cpu_seconds", "system_cpu_seconds")), ("page faults (%)", ("minor_faults", "major_faults"))):
        own = [sum(rank["counters"][key] for key in keys) for rank in ranks]
        means = [sum(own[first:first + size]) / len(own[first:first + size]) for first in range(0, len(own), size)]
        for text, mean in zip(column(found, "Memory, flops and counters, by rank", heading), means, strict=True):
            assert_shows(text, 100 * mean / max(means))
    whole_run = chart_of(found, "Split of time, as the mean over ranks")["rows"][0]
    assert abs(sum(float(cell) for cell in whole_run[1:] if cell != "n/a") - 100) < 0.1, whole_run


def check_profile(found, record):
    assert len(found["fields"]) == 8 and record["summary"]["verdict"] in found["text"]
    work = lookup(record, "config.matrix.operation")
    names = {"multiply": work} if work not in (None, "gemm") else {}
    assert_table(found, "percent_mpi", [dict(event, region=names.get(event.get("region"), event.get("region"))) for event in record["profile"]["events"]])
    assert_table(found, "max_rank_seconds", record["profile"].get("calls", []), 100)
    for chart in found["charts"]:
        for line in chart["lines"] if chart["title"] in ("By time", "By calls") else []:
            assert all(a[0] == b[0] or a[1] == b[1] for a, b in zip(line, line[1:])), line
        if chart["title"] == "All traffic":
            check_colours(chart)
    for table in found["sorted"]:
        calls = [int(row["calls"]) for row in table if "calls" in row]
        assert calls == sorted(calls, reverse=True)
    if record["summary"]["mpi_seconds"] is not None:
        check_ranks(found, record)


def check_run(found, record):
    phases = [phase["seconds"] for phase in record["phases"].values() if phase["seconds"] is not None]
    for text, seconds in zip(hovered(found, "Phases"), phases, strict=True):
        assert_shows(text, seconds)


def check_bench(found, record):
    assert ("ended early" in found["opening"]) != record["complete"]
    if record.get("links"):
        assert len(hovered(found, "Rate between nodes")) == len(record["links"])
        assert_table(found, "from_host", sorted(record["links"], key=lambda link: link["bytes_per_second"]))
        check_colours(chart_of(found, "Rate between nodes"))
    if record.get("fit"):
        assert_table(found, "exchange_bytes_per_second", [dict(record["fit"][key] or {}, pair=pair) for key, pair in
                                                          (("within_node", "Within a node"), ("between_nodes", "Between nodes"))])
    tables = [table for table in record["benchmarks"] if table["name"] != "Barrier"]
    for table in tables:
        shown = column(found, f"{table['name']} time", f"{table['ranks']} ranks (us)")
        for text, row in zip(shown, table["rows"], strict=True):
            assert_shows(text + " us", row["max_seconds"])
    if tables:
        name = tables[0]["name"]
        times = [row["max_seconds"] for table in tables if table["name"] == name for row in table["rows"] if row["bytes"]]
        for text, seconds in zip(hovered(found, f"{name} time"), times, strict=True):
            assert_shows(text + " us", seconds)
        peak, = (text for text in found["headlines"] if text.endswith("/s"))
        assert_shows(peak, 1e6 * max(map(float, hovered(found, f"{name} bandwidth"))))


def check_study(found, record):
    points = record["points"]
    assert_table(found, "speedup", points)
    assert hovered(found, "Speedup").count("unavailable") == sum(point["status"] != "passed" for point in points)
    assert all(f"{point['name']}, {point['status']}: {point['reason']}" in found["opening"]
               for point in points if point["status"] not in ("passed", "pending"))
    fastest = {}
    for point in sorted((point for point in points if point["status"] == "passed" and not point["oversubscribed"]), key=lambda point: point["seconds"]):
        fastest.setdefault((point.get("study"), point["size"]), point["name"])
    assert sorted(re.findall(r"^Fastest: (.+?)(?: for size \d+)?, ", found["opening"], re.M)) == sorted(fastest.values())
    if any(point.get("oversubscribed") for point in points):
        assert all(any("oversubscribed" in cell for row in chart["rows"] for cell in row) for chart in found["charts"] if "2: " not in chart["title"])


def check_figures(found, record):
    check_chart_tables(found)
    for field, text in found["fields"].items():
        assert_shows(text, lookup(record, field))
    if "profile" in record:
        check_profile(found, record)
    if check := {"gridmul-run": check_run, "gridmul-bench": check_bench, "gridmul-study": check_study}.get(record["format"]):
        check(found, record)
