"use strict";

// Figures sort by value, whatever their unit, and a cell without one goes last either way.
function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const direction = heading.getAttribute("aria-sort") === "descending" ? 1 : -1;
  const compare = (left, right) => {
    const [a, b] = [left, right].map((row) => row.cells[heading.cellIndex]);
    const [x, y] = [a.dataset.value, b.dataset.value];
    if (x && y) return direction * (x - y);
    if (x || y) return x ? -1 : 1;
    return direction * a.textContent.localeCompare(b.textContent, undefined, { numeric: true });
  };
  body.append(...[...body.rows].sort(compare));
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
}

// The copy is dark on white whatever the page's theme, as slides and papers expect.
function save(chart) {
  const copy = chart.cloneNode(true);
  copy.setAttribute("style", "background:#fff;color:#1c2128");
  const link = document.createElement("a");
  const text = new XMLSerializer().serializeToString(copy);
  link.href = URL.createObjectURL(new Blob([text], { type: "image/svg+xml" }));
  link.download = chart.getAttribute("aria-label").toLowerCase().replace(/\W+/g, "-") + ".svg";
  link.click();
}

function stackIfTooWide(table) {
  table.classList.remove("stacked");
  if (table.offsetWidth <= table.parentNode.clientWidth) return;
  const titles = [...table.tHead.rows[0].cells].map((heading) => heading.textContent);
  for (const cell of table.querySelectorAll("td")) cell.dataset.title = titles[cell.cellIndex];
  table.classList.add("stacked");
}

const rowsOf = (box) => [...box.querySelector("tbody").rows];
const edges = (element) => element.getBoundingClientRect();

// Where a table's rows come into view: below its headings, while those stick.
function topOf(box) {
  if (box === document.scrollingElement) return 0;
  const heading = box.querySelector("table:not(.stacked) thead th");
  return edges(heading ?? box)[heading ? "bottom" : "top"];
}

function showCount(box) {
  const count = box.nextElementSibling, rows = rowsOf(box);
  const hides = box.scrollHeight > box.clientHeight + 1;
  const [top, bottom] = [topOf(box), edges(box).bottom];
  const first = rows.findIndex((row) => edges(row).bottom > top + 1) + 1;
  const last = Math.max(first, rows.findLastIndex((row) => edges(row).bottom < bottom + 2) + 1);
  count.classList.toggle("hides", hides);
  count.lastChild.textContent = hides ? ` In view: ${first} to ${last}; scroll for the rest.` : "";
}

// Rows and cards change height with the width, so a place is an element and not a distance.
const places = new Map();

function notePlace(box, elements) {
  // The scrolling that restored a place may have stopped short of it, at the end of the box.
  if (places.get(box)?.scrollTop === box.scrollTop) return;
  const top = topOf(box), element = elements.find((each) => edges(each).bottom > top + 1);
  if (!element || box.scrollTop === 0) return void places.delete(box);
  places.set(box, { element, share: (top - edges(element).top) / edges(element).height });
}

function restorePlace(box) {
  const place = places.get(box);
  if (!place) return;
  const { top, height } = edges(place.element);
  box.scrollTop += top + Math.max(0, Math.min(place.share * height, height - 4)) - topOf(box);
  place.scrollTop = box.scrollTop;
}

function fitTables(within) {
  within.querySelectorAll(".sortable").forEach(stackIfTooWide);
  for (const box of within.querySelectorAll(".scroll")) {
    restorePlace(box);
    showCount(box);
  }
}

let width = document.body.clientWidth;
fitTables(document);
addEventListener("resize", () => {
  // A phone changes the height alone whenever its address bar slides away.
  if (width === document.body.clientWidth) return;
  width = document.body.clientWidth;
  fitTables(document);
  restorePlace(document.scrollingElement);
});
document.addEventListener("toggle", (event) => fitTables(event.target), true);
document.addEventListener("scroll", ({ target }) => {
  if (target === document) {
    notePlace(document.scrollingElement, [...document.querySelectorAll("h1, h2, .card")]);
  } else if (target.matches(".scroll")) {
    notePlace(target, rowsOf(target));
    showCount(target);
  }
}, true);
for (const heading of document.querySelectorAll(".sortable th")) {
  heading.addEventListener("click", () => {
    const box = heading.closest(".scroll");
    sortBy(heading);
    places.delete(box);
    box.scrollTop = 0;
    showCount(box);
  });
}
for (const button of document.querySelectorAll(".save")) {
  button.addEventListener("click", () => save(button.parentNode.querySelector("svg")));
}
