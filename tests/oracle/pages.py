"""Loads a page in headless Chromium, wide and at 390 px, uses its controls by keyboard, and compares what it shows with the record.

Usage: pages.py check PAGE RECORD | place PAGE | enlarge RECORD RANKS OUTPUT
"""
import json
import re
import sys

from browser import browser
from page_figures import check_figures

ALL = "var all = (selector, within = document) => [...within.querySelectorAll(selector)];"
PROBE = ALL + """(() => {
  const found = {saved: []};
  const cells = (figure) => all("tbody tr", figure).map((row) => [...row.cells].map((cell) => cell.textContent));
  const table = () => all(".sortable").filter((table) => !table.closest("figure")).map((table) => [...table.tBodies[0].rows].map(
    (row) => Object.fromEntries([...row.cells].map((cell, i) => [table.tHead.rows[0].cells[i].dataset.column, cell.textContent]))));
  found.fields = Object.fromEntries(all("[data-field]").map((node) => [node.dataset.field, node.textContent]));
  found.headlines = all("dd").map((node) => node.textContent);
  found.tables = table();
  all("th[data-column=calls] button").forEach((button) => button.click());
  found.sorted = table();
  HTMLAnchorElement.prototype.click = function () { found.saved.push(this.download); };
  all(".save").forEach((button) => button.click());
  found.charts = all("svg").map((svg) => ({title: svg.getAttribute("aria-label"), markup: svg.outerHTML.match(/NaN|nan|inf\\b/),
    hovers: all("title", svg).map((node) => node.textContent), width: svg.getBoundingClientRect().width,
    lines: all("polyline", svg).map((line) => [...line.points].map((point) => [point.x, point.y])),
    boxes: all("rect", svg).map((box) => [box.textContent, box.getAttribute("fill")]),
    headings: all("th", svg.parentNode).map((cell) => cell.textContent), rows: cells(svg.parentNode),
    descending: all("th button", svg.parentNode).map((button, i) => (button.click(), cells(svg.parentNode).map((row) => row[i])))}));
  found.links = all("nav a").map((link) => [link.textContent, document.getElementById(link.hash.slice(1))?.querySelector("h2").textContent]);
  found.sections = all("h2").map((heading) => heading.textContent);
  found.opening = all("body > p").map((node) => node.textContent).join("\\n");
  found.injected = all("b, img").length;
  found.text = document.body.innerText;
  return found;
})()"""
# What could be misread: anything cut off at the side, rows that hide without a count, and chart text that is small or leaves its chart.
MISFITS = ALL + """new Promise((done) => setTimeout(() => done([
  ...all("html, .scroll").filter((box) => box.scrollWidth > box.clientWidth + 1).map((box) => box.innerText.slice(0, 80)),
  ...all(".scroll").filter((box) => box.checkVisibility() && box.scrollHeight > box.clientHeight + 1).filter((box) => {
    const count = box.nextElementSibling, rows = all("tbody tr", box).length;
    return !(count?.checkVisibility() && new RegExp(`^(The first )?${rows} .*In view: 1 to`).test(count.textContent));
  }).map((box) => `no count: ${box.innerText.slice(0, 80)}`),
  ...all("svg text").filter((text) => {
    const svg = text.closest("svg"), own = text.getBoundingClientRect(), frame = svg.getBoundingClientRect();
    return parseFloat(getComputedStyle(text).fontSize) * svg.getScreenCTM().a < 11.5 || own.left < frame.left - 2 || own.right > frame.right + 1;
  }).map((text) => text.textContent)]), 50))"""


def open_tables(page):
    """Tabs to the first chart's table, opens it and sorts it. All are made alike, so the others are opened at once."""
    page.value("document.activeElement.blur()")
    for control in ("figure summary", "figure th button"):
        for _ in range(200):
            page.press("Tab")
            if page.value(f"document.activeElement.matches('{control}')"):
                break
        else:
            raise AssertionError(f"{control} cannot be reached by keyboard")
        page.press("Enter")
    assert page.value("document.activeElement.parentNode.hasAttribute('aria-sort')")
    page.value(ALL + "all('details').forEach((details) => details.open = true)")
    page.settle()


def browse(path):
    with open(path, encoding="utf-8") as file:
        assert not re.search(r"""(src|href)=["'](?!data:|#)|url\(|@import""", file.read())
    with browser() as page:
        page.open(path, 1280)
        assert not (misfits := page.value(MISFITS)), misfits
        found = page.value(PROBE)
        page.open(path, 390)
        open_tables(page)
        assert not (misfits := page.value(MISFITS)), misfits
        assert not page.seen("Runtime.exceptionThrown")
        assert all(sent["request"]["url"].startswith(("file:", "data:")) for sent in page.seen("Network.requestWillBeSent"))
    return found


def check(page, path):
    with open(path) as file:
        record, found = json.load(file), browse(page)
    assert not found["injected"]
    assert found["charts"] and len(found["saved"]) == len(found["charts"])
    assert all(chart["hovers"] and chart["rows"] and chart["width"] > 200 and not chart["markup"] for chart in found["charts"])
    assert found["links"] == [[title, title] for title in found["sections"] if len(found["sections"]) > 1]
    check_figures(found, record)


def place(path):
    """Follows a link to the section with the table of ranks, and scrolls into it. That row must stay in view as a phone turns."""
    box = "document.querySelector('[data-column=cpu_seconds]').closest('.scroll')"
    first_in_view = f"""(() => {{
      const frame = {box}.getBoundingClientRect(), heading = {box}.querySelector("th").getBoundingClientRect();
      const top = Math.max(frame.top, heading.bottom);
      return [{box}.querySelector("tbody").rows.length, [...{box}.querySelector("tbody").rows].findIndex((row) => row.getBoundingClientRect().bottom > top + 1) + 1,
        {box}.nextElementSibling.textContent, frame.top < innerHeight && frame.bottom > 0];
    }})()"""
    with browser() as page:
        page.open(path, 390)
        # Chromium would keep the page's place by itself, which not every browser does.
        page.value("document.documentElement.style.overflowAnchor = 'none'")
        page.value(ALL + "all('nav a').find((link) => link.textContent == 'Load balance').click()")
        assert abs(page.value("document.getElementById('load-balance').getBoundingClientRect().top")) < 2
        for wanted in (60, 120):
            page.value(f"{box}.querySelector('tbody').rows[{wanted - 1}].scrollIntoView(); {box}.parentNode.scrollIntoView()")
            page.settle()
            for width, height in ((390, 700), (1280, 850), (390, 850)):
                page.resize(width, height)
                rows, first, count, on_screen = page.value(first_in_view)
                # A wide table's last screenful starts before the row.
                assert first == wanted or width > 390 and rows - 20 < first < wanted, (width, height, first)
                assert f"In view: {first} to" in count and on_screen, (width, count, on_screen)


def colours(path):
    """The first shade of a matrix's legend is its heaviest. A legend's symbol comes just before its name."""
    legends = """all("figure").map((figure) => [...figure.querySelectorAll("svg text")].map((text) =>
      [text.textContent, text.previousElementSibling?.matches("rect, path, circle") && getComputedStyle(text.previousElementSibling).fill]))"""
    with browser() as page:
        page.open(path, 1280)
        calls = {(name, fill) for legend in page.value(ALL + legends) for name, fill in legend if name.startswith("MPI_") and fill}
        assert len(calls) == len(dict(calls)) > 1, calls
        heaviest = "getComputedStyle(document.querySelector('#communication-topology svg [fill^=\"#\"]')).fill.match(/[0-9]+/g).reduce((sum, part) => sum + +part, 0)"
        light = page.value(heaviest)
        page.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": "dark"}])
        assert light < 320 and page.value(heaviest) > 500, light


def enlarge(path, ranks, output):
    """The record, with its ranks repeated, and traffic to each rank's neighbours on a square grid."""
    with open(path) as file:
        record, ranks = json.load(file), int(ranks)
    own, side = record["profile"]["ranks"], int(ranks ** 0.5)
    record["profile"]["ranks"] = [dict(own[rank % len(own)], rank=rank, host=f"node{rank // side}") for rank in range(ranks)]
    record["profile"]["traffic"] = [{"from": rank, "to": (rank + step * stride) % ranks, "bytes": 10 ** 6 // step, "collective": 10 ** 6 // step}
                                    for rank in range(ranks) for stride in (1, side) for step in range(1, 9)]
    record["machine"].update(ranks=ranks, binding=[dict(first, rank=rank) for first in record["machine"].get("binding", [])[:1] for rank in range(ranks)])
    with open(output, "w") as file:
        json.dump(record, file)


if __name__ == "__main__":
    {"check": check, "place": place, "colours": colours, "enlarge": enlarge}[sys.argv[1]](*sys.argv[2:])
