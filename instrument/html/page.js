"use strict";

function figureOf(cell) {
  const figure = parseFloat(cell.dataset.value ?? cell.textContent);
  return Number.isNaN(figure) ? -1 : figure;
}

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const direction = heading.getAttribute("aria-sort") === "descending" ? 1 : -1;
  const compare = (left, right) => {
    const [a, b] = [left, right].map((row) => row.cells[heading.cellIndex]);
    if (heading.classList.contains("text")) {
      return a.textContent.localeCompare(b.textContent, undefined, { numeric: true });
    }
    return figureOf(a) - figureOf(b);
  };
  body.append(...[...body.rows].sort((a, b) => direction * compare(a, b)));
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

function fit(table) {
  table.classList.remove("stacked");
  if (table.offsetWidth <= table.parentNode.clientWidth) return;
  const titles = [...table.tHead.rows[0].cells].map((heading) => heading.textContent);
  for (const cell of table.querySelectorAll("td")) cell.dataset.title = titles[cell.cellIndex];
  table.classList.add("stacked");
}

const fitAll = (within) => within.querySelectorAll(".sortable").forEach(fit);
fitAll(document);
addEventListener("resize", () => fitAll(document));
document.addEventListener("toggle", (event) => fitAll(event.target), true);
for (const heading of document.querySelectorAll(".sortable th")) {
  heading.addEventListener("click", () => sortBy(heading));
}
for (const button of document.querySelectorAll(".save")) {
  button.addEventListener("click", () => save(button.parentNode.querySelector("svg")));
}
