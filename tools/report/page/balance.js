// A bar for each process or rank: its linear algebra in front of its wall time.

function balanceChart(processes) {
  const tallest = mostOf(processes, (process) => Math.max(process.wall, process.algebra));
  if (processes.length < 2 || tallest < 1e-12) return { nodes: [] };
  const slowest = mostOf(processes, (process) => process.algebra);
  const mean = sumOf(processes, (process) => process.algebra) / processes.length;

  const chart = new Chart((width, explained) => {
    const height = 200;
    const [left, top, bottom] = [64, 10, height - 22];
    const pitch = Math.min((width - left) / processes.length, 140);
    const right = left + pitch * processes.length;
    const y = (seconds) => bottom - (seconds / tallest) * (bottom - top);
    const plot = svg("svg", { width, height, role: "img", "aria-label": "Chart of the table of processes" });
    for (const seconds of [tallest / 2, tallest]) {
      plot.append(svg("line", { class: "grid", x1: left, x2: right, y1: y(seconds), y2: y(seconds) }),
        svg("text", { x: left - 6, y: y(seconds) + 4, "text-anchor": "end" }, duration(seconds)));
    }
    const labelWidth = 7.5 * mostOf(processes, (process) => process.name.length) + 8;
    processes.forEach(({ name, algebra, wall }, i) => {
      const x = left + i * pitch;
      const bar = (kind, seconds) =>
        svg("rect", { class: kind, x, width: pitch > 6 ? pitch * 0.8 : pitch, y: y(seconds), height: bottom - y(seconds) });
      const bars = svg("g", {}, bar("wall", wall), bar(algebra === slowest ? "algebra slowest" : "algebra", algebra));
      plot.append(explained(bars, `${name}: ${duration(algebra)} of linear algebra in ${duration(wall)}`));
      if (i % Math.ceil(labelWidth / pitch) === 0 && x + labelWidth - 8 <= width)
        plot.append(svg("text", { x, y: bottom + 16 }, name));
    });
    plot.append(svg("line", { class: "mean", x1: left, x2: right, y1: y(mean), y2: y(mean) }));
    return [plot];
  });
  const key = `Linear algebra in front of wall time. The slowest is orange, and the dashes are the mean, ${duration(mean)}.`;
  return { chart, nodes: [note(key), chart.node] };
}
