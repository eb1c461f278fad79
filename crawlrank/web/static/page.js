"use strict";
// Every page is complete without this. It adds sorting, folds long tables and lights up the map.

function element(name, properties) {
  return Object.assign(document.createElement(name), properties);
}

function makeSortable(table) {
  const headings = [...table.tHead.rows[0].cells];
  const collator = new Intl.Collator(undefined, { numeric: true });
  for (const heading of headings) {
    const isNumber = heading.classList.contains("number");
    const button = element("button", { type: "button", textContent: heading.textContent });
    heading.replaceChildren(button);
    heading.addEventListener("click", () => {
      const order = heading.getAttribute("aria-sort");
      const descending = order ? order === "ascending" : isNumber;
      for (const other of headings) other.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
      const keyed = [...table.tBodies[0].rows].map((row) => {
        const cell = row.cells[heading.cellIndex];
        return [isNumber ? cell.dataset.value : cell.textContent.trim(), row];
      });
      const compare = isNumber ? (a, b) => a - b : collator.compare;
      keyed.sort(([a], [b]) => (a === "") - (b === "") || compare(a, b) * (descending ? -1 : 1));
      table.tBodies[0].append(...keyed.map(([, row]) => row));
    });
  }
}

function fold(box) {
  const rows = box.querySelector("tbody").rows.length;
  const kept = 10;
  if (rows <= kept + 2) return;
  const button = element("button", { type: "button", className: "more" });
  const toggle = () => {
    const isFolded = box.classList.toggle("folded");
    button.textContent = isFolded ? `Show ${(rows - kept).toLocaleString("en")} more` : "Show fewer";
    button.setAttribute("aria-expanded", !isFolded);
  };
  button.addEventListener("click", () => {
    toggle();
    if (box.classList.contains("folded")) button.scrollIntoView({ block: "nearest" });
  });
  const note = `The first ${kept} rows. The report's HTML file has more.`;
  box.after(button, element("p", { className: "note printed", textContent: note }));
  toggle();
}

function lightUp(map) {
  const nodes = map.querySelectorAll(".node");
  const links = map.querySelectorAll("[data-from]");
  const pointAt = (chosen) => {
    const near = new Set([chosen]);
    for (const link of links) {
      const from = Number(link.dataset.from), to = Number(link.dataset.to);
      link.classList.toggle("inward", to === chosen);
      if (link.classList.toggle("near", from === chosen || to === chosen)) near.add(from).add(to);
    }
    nodes.forEach((node, index) => node.classList.toggle("near", near.has(index)));
    map.classList.toggle("pointed", chosen !== null);
  };
  nodes.forEach((node, index) => {
    for (const name of ["pointerenter", "focusin"]) node.addEventListener(name, () => pointAt(index));
    for (const name of ["mouseleave", "focusout"]) node.addEventListener(name, () => pointAt(null));
  });
}

document.querySelectorAll("table.sortable").forEach(makeSortable);
document.querySelectorAll(".foldable").forEach(fold);
document.querySelectorAll(".map svg").forEach(lightUp);
