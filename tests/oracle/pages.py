"""Loads a page in headless Chromium, wide and at 390 px, uses its controls by keyboard, and compares what it shows with the record.

Usage: pages.py check PAGE RECORD | enlarge RECORD RANKS OUTPUT
"""
import json
import re
import sys

from browser import browser

ALL = "var all = (selector, within = document) => [...within.querySelectorAll(selector)];"
PROBE = ALL + """(() => {
  const found = {saved: []};
  const table = () => all(".sortable").filter((table) => !table.closest("figure")).map((table) => [...table.tBodies[0].rows].map(
    (row) => Object.fromEntries([...row.cells].map((cell, i) => [table.tHead.rows[0].cells[i].dataset.column, cell.textContent]))));
  found.fields = Object.fromEntries(all("[data-field]").map((node) => [node.dataset.field, node.textContent]));
  found.tables = table();
  all("th[data-column=calls] button").forEach((button) => button.click());
  found.sorted = table();
  HTMLAnchorElement.prototype.click = function () { found.saved.push(this.download); };
  all(".save").forEach((button) => button.click());
  found.charts = all("svg").map((svg) => ({title: svg.getAttribute("aria-label"), markup: svg.outerHTML.match(/NaN|nan|inf\\b/),
    hovers: all("title", svg).map((node) => node.textContent), width: svg.getBoundingClientRect().width,
    lines: all("polyline", svg).map((line) => [...line.points].map((point) => [point.x, point.y])),
    cells: all("td", svg.parentNode).map((cell) => cell.textContent)}));
  found.injected = all("b, img").length;
  found.text = document.body.innerText;
  return found;
})()"""
# What could be misread: anything cut off at the side, and chart text that is small or leaves its chart.
MISFITS = ALL + """new Promise((done) => setTimeout(() => done([
  ...all("html, .scroll").filter((box) => box.scrollWidth > box.clientWidth + 1).map((box) => box.innerText.slice(0, 80)),
  ...all("svg text").filter((text) => {
    const svg = text.closest("svg"), own = text.getBoundingClientRect(), frame = svg.getBoundingClientRect();
    return parseFloat(getComputedStyle(text).fontSize) * svg.getScreenCTM().a < 11.5 || own.left < frame.left - 2 || own.right > frame.right + 1;
  }).map((text) => text.textContent)]), 50))"""
UNITS = {"us": 1e-6, "ms": 1e-3, "s": 1, "B": 1, "kB": 1e3, "MB": 1e6, "GB": 1e9, "%": 0.01, "": 1}


def open_tables_by_keyboard(page):
    """Tabs to each chart's table and opens it, and sorts the first table that comes by."""
    page.value("document.activeElement.blur()")
    sorted_one = False
    for _ in range(2000):
        if page.value("!document.querySelector('figure details:not([open])')"):
            return sorted_one
        page.press("Tab")
        if page.value("document.activeElement.matches('figure summary')"):
            page.press("Enter")
        elif not sorted_one and page.value("document.activeElement.matches('th button')"):
            page.press("Enter")
            sorted_one = page.value("document.activeElement.parentNode.hasAttribute('aria-sort')")
            assert sorted_one
    raise AssertionError("a table cannot be reached by keyboard")


def browse(path):
    with open(path, encoding="utf-8") as file:
        assert not re.search(r"""(src|href)=["'](?!data:)|url\(|@import""", file.read())
    with browser() as page:
        page.open(path, 1280)
        assert not (misfits := page.value(MISFITS)), misfits
        found = page.value(PROBE)
        page.open(path, 390)
        open_tables_by_keyboard(page)
        assert not (misfits := page.value(MISFITS)), misfits
        assert not page.seen("Runtime.exceptionThrown")
        assert all(sent["request"]["url"].startswith(("file:", "data:")) for sent in page.seen("Network.requestWillBeSent"))
    return found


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
        digits, unit = re.fullmatch(r"([-+.e\d]+) ?(\D*)", text).groups()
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


def hovered(found, title):
    chart, = (chart for chart in found["charts"] if chart["title"] == title)
    return [re.sub(r"( \(\S+ to \S+\))?(, oversubscribed)?$", "", hover).rsplit(": ", 1)[1] for hover in chart["hovers"]]


def check(page, path):
    with open(path) as file:
        record, found = json.load(file), browse(page)
    assert not found["injected"]
    assert found["charts"] and len(found["saved"]) == len(found["charts"])
    assert all(chart["hovers"] and chart["cells"] and chart["width"] > 200 and not chart["markup"] for chart in found["charts"])
    for field, text in found["fields"].items():
        assert_shows(text, lookup(record, field))
    if "profile" in record:
        assert len(found["fields"]) == 8 and record["summary"]["verdict"] in found["text"]
        assert_table(found, "percent_mpi", record["profile"]["events"])
        assert_table(found, "max_rank_seconds", record["profile"]["calls"], 100)
        for line in (line for chart in found["charts"] if chart["title"] in ("By time", "By calls") for line in chart["lines"]):
            assert all(a[0] == b[0] or a[1] == b[1] for a, b in zip(line, line[1:])), line
        for table in found["sorted"]:
            calls = [int(row["calls"]) for row in table if "calls" in row]
            assert calls == sorted(calls, reverse=True)
    if record["format"] == "gridmul-run":
        for text, seconds in zip(hovered(found, "Phases"), [phase["seconds"] for phase in record["phases"].values() if phase["seconds"] is not None], strict=True):
            assert_shows(text, seconds)
    if record.get("links"):
        assert len(hovered(found, "Rate between nodes")) == len(record["links"])
        assert_table(found, "latency_seconds", sorted(record["links"], key=lambda link: link["bytes_per_second"]))
    if record.get("benchmarks"):
        rows = [row for table in record["benchmarks"] if table["name"] == "Bcast" for row in table["rows"] if row["bytes"]]
        for text, row in zip(hovered(found, "Bcast time"), rows, strict=True):
            assert_shows(text + " us", row["max_seconds"])
            assert any(text in chart["cells"] for chart in found["charts"] if chart["title"] == "Bcast time")
    if record["format"] == "gridmul-study":
        assert_table(found, "speedup", record["points"])
        assert hovered(found, "Speedup").count("unavailable") == sum(point["status"] != "passed" for point in record["points"])
        first_chart = found["text"].index("Speedup")
        assert all(f"{point['name']}, {point['status']}: {point['reason']}" in found["text"][:first_chart]
                   for point in record["points"] if point["status"] not in ("passed", "pending"))
        if any(point.get("oversubscribed") for point in record["points"]):
            assert all(any("oversubscribed" in cell for cell in chart["cells"]) for chart in found["charts"] if "2: " not in chart["title"])


def enlarge(path, ranks, output):
    """The record, with its ranks repeated, and traffic to each rank's neighbours on a square grid."""
    with open(path) as file:
        record, ranks = json.load(file), int(ranks)
    own, side = record["profile"]["ranks"], int(ranks ** 0.5)
    record["profile"]["ranks"] = [dict(own[rank % len(own)], rank=rank, host=f"node{rank // side}") for rank in range(ranks)]
    record["profile"]["traffic"] = [{"from": rank, "to": (rank + step * stride) % ranks, "bytes": 10 ** 6 // step, "collective": 10 ** 6 // step}
                                    for rank in range(ranks) for stride in (1, side) for step in range(1, 9)]
    record["machine"].update(ranks=ranks, binding=[dict(record["machine"]["binding"][0], rank=rank) for rank in range(ranks)])
    with open(output, "w") as file:
        json.dump(record, file)


if __name__ == "__main__":
    {"check": check, "enlarge": enlarge}[sys.argv[1]](*sys.argv[2:])
