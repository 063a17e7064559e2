// The roofline: each shape's speed against its flops a byte, below the machine's nominal limits.

// A logarithmic axis from the pixel `start` to `end`, over the whole powers of ten that hold the values.
function logAxis(values, start, end) {
  const low = Math.floor(-mostOf(values, (value) => -Math.log10(value)) - 0.05);
  const high = Math.ceil(mostOf(values, Math.log10) + 0.05);
  const step = Math.ceil((high - low) / 8);
  const ticks = [];
  for (let power = low; power <= high; power += step) ticks.push(10 ** power);
  const at = (value) => start + ((Math.log10(value) - low) / (high - low)) * (end - start);
  return { least: 10 ** low, most: 10 ** high, ticks, at };
}

// One core's, then those of all the threads in use. Single precision doubles the flops, not the bytes.
function roofsFor(core, threads, hasSingle) {
  if (!(core?.gflops > 1e-3 && core.bandwidth > 1e-3)) return [];
  const roof = (cores, single) => ({
    single,
    gflops: core.gflops * cores * (single ? 2 : 1),
    bandwidth: core.bandwidth * cores,
    name: `${cores} core${cores > 1 ? "s" : ""}${single ? ", single" : ""}`,
  });
  return [roof(1, false), ...(threads > 1 ? [roof(threads, false)] : []), ...(hasSingle ? [roof(threads, true)] : [])];
}

function roofline(report, colours) {
  const mostPoints = 1500;
  const leastShareOfCostliest = 1e-4;
  const rated = report.shapes.filter((shape) => shape.flops >= 1 && shape.bytes >= 1 && shape.seconds > 1e-12);
  if (rated.length === 0) return { nodes: [note("This report has no counts of flops and bytes to plot.")] };
  // A cold call of a microsecond would stretch the axes, and tell nothing.
  const shapes = rated.filter((shape) => shape.seconds >= rated[0].seconds * leastShareOfCostliest).slice(0, mostPoints);
  const intensity = (shape) => shape.flops / shape.bytes;
  const rate = (shape) => shape.flops / shape.seconds / 1e9;
  const hasSingle = shapes.some((shape) => shape.single);
  const roofs = roofsFor(report.core, Math.max(1, report.threads, mostOf(shapes, (shape) => shape.threads)), hasSingle);

  const chart = new Chart((width, explained) => {
    const height = 400;
    const [left, right, top, bottom] = [56, width - 16, 10, height - 42];
    const x = logAxis([...shapes.map(intensity), ...roofs.map((roof) => roof.gflops / roof.bandwidth)], left, right);
    const y = logAxis([...shapes.map(rate), ...roofs.map((roof) => roof.gflops * 1.2)], bottom, top);
    const plot = svg("svg", { width, height, role: "img", "aria-label": "Roofline of the table of shapes" },
      svg("text", { x: (left + right) / 2, y: height - 4, "text-anchor": "middle" }, "flops per byte of operands"),
      svg("text", { transform: `translate(12 ${(top + bottom) / 2}) rotate(-90)`, "text-anchor": "middle" }, "GFLOP/s"));
    for (const tick of x.ticks) {
      plot.append(svg("line", { class: "grid", x1: x.at(tick), x2: x.at(tick), y1: top, y2: bottom }),
        svg("text", { x: x.at(tick), y: bottom + 16, "text-anchor": "middle" }, rounded(tick)));
    }
    for (const tick of y.ticks) {
      plot.append(svg("line", { class: "grid", x1: left, x2: right, y1: y.at(tick), y2: y.at(tick) }),
        svg("text", { x: left - 6, y: y.at(tick) + 4, "text-anchor": "end" }, rounded(tick)));
    }
    for (const { gflops, bandwidth, single, name } of roofs) {
      const corners = [Math.max(x.least, y.least / bandwidth), gflops / bandwidth, x.most];
      const points = corners.map((corner) => `${x.at(corner)},${y.at(Math.min(gflops, corner * bandwidth))}`).join(" ");
      plot.append(svg("polyline", { class: single ? "roof single" : "roof", points }),
        svg("text", { x: right - 4, y: y.at(gflops) - 4, "text-anchor": "end" }, `${name}: nominal ${rounded(gflops)}`));
    }
    for (const shape of shapes) {
      const [cx, cy, r] = [x.at(intensity(shape)), y.at(rate(shape)), 3 + 13 * Math.sqrt(shape.seconds / shapes[0].seconds)];
      const look = { class: "point", fill: colours.of(shape.plan) };
      const point = shape.single
        ? svg("polygon", { ...look, points: `${cx - r},${cy} ${cx},${cy - r} ${cx + r},${cy} ${cx},${cy + r}` })
        : svg("circle", { ...look, cx, cy, r });
      plot.append(explained(point, describeShape(shape)));
    }
    return [colours.legend(shapes), plot];
  });

  const remarks = ["Larger points took more time."];
  if (hasSingle) remarks.push("Diamonds are in single precision.");
  if (rated.length > shapes.length) remarks.push(`These are the ${shapes.length} costliest of ${rated.length} shapes.`);
  remarks.push(roofs.length === 0 ? "The report does not give the machine's rates."
    : `The roofs are nominal, not measured: ${rounded(report.core.gflops)} GFLOP/s in double precision and ` +
      `${rounded(report.core.bandwidth)} GB/s from memory for each core. Operands in a cache, or a GPU, can beat them.`);
  return { chart, nodes: [note(remarks.join(" ")), chart.node] };
}
