// The map of shapes: a treemap by routine, in which area is time and colour is the plan.

// Gives each item a part of `box` in proportion to its seconds. The items come costliest first, and are laid
// in strips along the shorter side. A strip grows while that brings its tiles nearer to squares.
function tiled(items, box) {
  let { x, y, width, height } = box;
  const scale = (width * height) / sumOf(items, (item) => item.seconds);
  const areas = items.map((item) => item.seconds * scale);
  const tiles = [];
  for (let first = 0; first < items.length && width > 0 && height > 0; ) {
    const isColumn = width >= height;
    const side = Math.min(width, height);
    const slenderness = (area, last) => Math.max((areas[first] * side ** 2) / area ** 2, area ** 2 / (areas[last] * side ** 2));
    let area = areas[first];
    let end = first + 1;
    while (end < items.length && slenderness(area + areas[end], end) <= slenderness(area, end - 1)) area += areas[end++];
    const depth = area / side;
    for (let along = 0; first < end && depth > 0; ++first) {
      const length = areas[first] / depth;
      const place = isColumn ? { x, y: y + along, width: depth, height: length } : { x: x + along, y, width: length, height: depth };
      tiles.push([items[first], place]);
      along += length;
    }
    first = end;
    if (isColumn) [x, width] = [x + depth, width - depth];
    else [y, height] = [y + depth, height - depth];
  }
  return tiles;
}

// Shapes that would be too small to see become one tile for each plan.
function visibleShapes(routine, leastSeconds) {
  const small = routine.items.filter((shape) => shape.seconds < leastSeconds);
  const joined = groupsOf(small, (shape) => shape.plan).map(({ seconds, items }) =>
    items.length === 1 ? items[0] : { ...items[0], size: `${items.length} cheap shapes`, seconds, flops: 0, calls: sumOf(items, (shape) => shape.calls) });
  return routine.items.filter((shape) => shape.seconds >= leastSeconds).concat(joined).sort((a, b) => b.seconds - a.seconds);
}

function shapeMap(allShapes, colours) {
  const height = 384;
  const leastTilePixels = 150;
  const timed = allShapes.filter((shape) => shape.seconds > 1e-12);
  if (timed.length === 0) return { nodes: [] };
  let isNested = timed.every((shape) => shape.nested);

  const chart = new Chart((width, explained) => {
    const shapes = timed.filter((shape) => shape.nested === isNested);
    const leastSeconds = (sumOf(shapes, (shape) => shape.seconds) * leastTilePixels) / (width * height);
    const map = html("div", { class: "map", style: `height:${height}px`, role: "img", "aria-label": "Map of the table of shapes" });
    const style = (box) => `left:${box.x}px;top:${box.y}px;width:${box.width}px;height:${box.height}px`;
    for (const [routine, region] of tiled(groupsOf(shapes, (shape) => shape.routine), { x: 0, y: 0, width, height })) {
      for (const [shape, box] of tiled(visibleShapes(routine, leastSeconds), region)) {
        const room = box.width < 48 ? 0 : Math.max(0, Math.floor((box.height - 6) / 16));
        const lines = [shape.routine, shape.size, duration(shape.seconds), shape.plan].slice(0, room);
        const tile = html("div", { class: "tile", style: `${style(box)};background:${colours.of(shape.plan)}` },
          ...lines.map((line) => html("div", {}, line)));
        map.append(explained(tile, describeShape(shape)));
      }
      map.append(html("div", { class: "group", style: style(region) }));
    }
    return [colours.legend(shapes), map];
  });

  const choice = (label, value) => {
    const input = html("input", { type: "radio", name: "nesting" });
    input.checked = value === isNested;
    input.addEventListener("change", () => {
      isNested = value;
      chart.redraw();
    });
    return html("label", {}, input, ` ${label}`);
  };
  const choices = timed.some((shape) => shape.nested !== isNested)
    ? [html("div", { class: "controls" }, choice("The program's calls", false), choice("Calls nested in them", true))]
    : [];
  return { chart, nodes: [note("Area is time. Colour is the plan that took most of it."), ...choices, chart.node] };
}
