// A table that sorts and filters all of its rows, and puts only the first ones on the page.

function tableCell(text, column) {
  if (!column.isNumber) return html("td", text.length > 64 ? { class: "long" } : {}, text || "-");
  const mark = text.endsWith("*") ? [html("span", { class: "mark" }, "*")] : [];
  return html("td", { class: "number" }, text.replace(/[* ]$/, "") || "-", ...mark);
}

// Empty cells come last in either direction.
function sortedRows(rows, place, isNumber, isAscending) {
  const collator = new Intl.Collator("en", { numeric: true });
  const compare = isNumber ? (a, b) => a - b : collator.compare;
  const keyed = rows.filter((row) => row[place]).map((row) => [isNumber ? parseFloat(row[place]) : row[place], row]);
  keyed.sort(([a], [b]) => (isAscending ? compare(a, b) : compare(b, a)));
  return keyed.map(([, row]) => row).concat(rows.filter((row) => !row[place]));
}

function sortableTable({ columns, rows, notes }) {
  if (rows.length === 0) return notes.map(note);
  const firstRows = 15;
  const moreRows = 200;
  let ordered = rows;
  let limit = firstRows;
  const body = html("tbody");
  const filter = html("input", { type: "search", placeholder: "Filter by words", "aria-label": "Filter the rows" });
  const count = html("span", { class: "note", "aria-live": "polite" });
  const more = html("button", { type: "button", class: "more" }, "Show more");

  function show() {
    const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
    const hasWords = (text) => words.every((word) => text.includes(word));
    const matching = words.length > 0 ? ordered.filter((row) => hasWords(row.join(" ").toLowerCase())) : ordered;
    const shown = matching.slice(0, limit);
    body.replaceChildren(...shown.map((row) => html("tr", {}, ...row.map((text, i) => tableCell(text, columns[i])))));
    count.textContent = `${shown.length} of ${matching.length} rows`;
    more.hidden = shown.length === matching.length;
  }

  const headers = columns.map(({ name, isNumber }, place) => {
    const header = html("th", { scope: "col", class: isNumber ? "number" : "" }, html("button", { type: "button" }, name));
    header.addEventListener("click", () => {
      const before = header.getAttribute("aria-sort");
      const isAscending = before ? before === "descending" : !isNumber;
      for (const other of headers) other.removeAttribute("aria-sort");
      header.setAttribute("aria-sort", isAscending ? "ascending" : "descending");
      ordered = sortedRows(rows, place, isNumber, isAscending);
      show();
    });
    return header;
  });
  filter.addEventListener("input", show);
  more.addEventListener("click", () => {
    limit += moreRows;
    show();
  });
  show();

  const table = html("table", {}, html("thead", {}, html("tr", {}, ...headers)), body);
  const controls = rows.length > firstRows ? [html("div", { class: "controls" }, filter, count, more)] : [];
  return [...controls, html("div", { class: "scroller" }, table), ...notes.map(note)];
}
