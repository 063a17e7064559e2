// Puts the page together from the data that `shunt report` wrote into it.

function showReport(report) {
  if (report.program) document.title = `${report.program}: Shunt report`;
  const { tables } = report;
  const colours = new PlanColours(report.shapes);
  const balance = balanceChart(report.processes);
  const map = shapeMap(report.shapes, colours);
  const roof = roofline(report, colours);
  const sections = [
    ["processes", "Processes", [...balance.nodes, ...sortableTable(tables.processes)]],
    ["map", "Map of shapes", map.nodes],
    ["sites", "Call sites", sortableTable(tables.sites)],
    ["routines", "Routines", sortableTable(tables.routines)],
    ["shapes", "Shapes", sortableTable(tables.shapes)],
    ["roofline", "Roofline", roof.nodes],
    ["libraries", "Libraries", sortableTable(tables.libraries)],
  ].filter(([, , nodes]) => nodes.length > 0);

  const [lead, ...others] = report.verdict.map((sentence) => html("p", {}, sentence));
  const gauge = html("div", { class: "gauge" }, html("div", { style: `width:${100 * report.share}%` }));
  document.body.append(
    html("header", {},
      html("h1", {}, report.headline),
      html("div", { id: "verdict" }, lead, gauge, ...others),
      html("nav", {}, ...sections.map(([id, title]) => html("a", { href: `#${id}` }, title)))),
    html("main", {}, ...sections.map(([id, title, nodes]) => html("section", { id }, html("h2", {}, title), ...nodes))));
  // Only now is their width known.
  for (const { chart } of [balance, map, roof]) chart?.redraw();
}

showReport(JSON.parse(document.getElementById("data").textContent));
