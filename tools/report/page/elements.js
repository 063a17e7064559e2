// What the tables and charts are made of. A name enters the page only as a text node.

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const note = (text) => html("p", { class: "note" }, text);

const sumOf = (items, amount) => items.reduce((sum, item) => sum + amount(item), 0);
const mostOf = (items, amount) => items.reduce((most, item) => Math.max(most, amount(item)), -Infinity);
const rounded = (value) => Number(value.toPrecision(3)).toString();
const duration = (seconds) => (seconds >= 0.1 ? `${rounded(seconds)} s` : `${rounded(seconds * 1000)} ms`);

// Lists of the items that share a key, each with its name and seconds, the costliest first.
function groupsOf(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const name = keyOf(item);
    if (!groups.has(name)) groups.set(name, { name, seconds: 0, items: [] });
    groups.get(name).seconds += item.seconds;
    groups.get(name).items.push(item);
  }
  return [...groups.values()].sort((a, b) => b.seconds - a.seconds);
}

// The costliest plans have a colour each, the same in every chart. All are dark enough for white text.
class PlanColours {
  constructor(shapes) {
    const palette = ["#1f6fb2", "#c2571a", "#1d8259", "#9450a8", "#96740a", "#c23b62", "#12808f", "#4f55c4"];
    const plans = groupsOf(shapes, (shape) => shape.plan).filter((plan) => plan.name !== "host");
    this.named = new Map(plans.slice(0, palette.length).map((plan, i) => [plan.name, palette[i]]));
    this.named.set("host", "#6b757d");
  }

  of(plan) {
    return this.named.get(plan) ?? "#7a5c48";
  }

  legend(shapes) {
    const plans = groupsOf(shapes, (shape) => (this.named.has(shape.plan) ? shape.plan : "other plans"));
    const swatch = (plan) => html("span", { class: "swatch", style: `background:${this.of(plan)}` });
    return html("div", { class: "legend" }, ...plans.map(({ name }) => html("span", {}, swatch(name), name)));
  }
}

function describeShape(shape) {
  const rate = shape.flops > 0 && shape.seconds > 1e-12 ? `, ${rounded(shape.flops / shape.seconds / 1e9)} GFLOP/s` : "";
  return `${shape.routine} ${shape.size}${shape.nested ? " (nested)" : ""}: ${duration(shape.seconds)} in ` +
    `${shape.calls} call${shape.calls === 1 ? "" : "s"}${rate}, by ${shape.plan}`;
}

// A chart whose `draw(width, explained)` gives its nodes, again whenever the width changes. Pointing at or
// touching a node that went through `explained(node, text)` shows the text below the chart.
class Chart {
  constructor(draw) {
    this.draw = draw;
    this.area = html("div");
    this.detail = html("p", { class: "detail" });
    this.node = html("div", { class: "chart" }, this.area, this.detail);
    addEventListener("resize", () => this.width !== this.area.clientWidth && this.redraw());
  }

  redraw() {
    this.width = this.area.clientWidth;
    const explained = (node, text) => {
      node.addEventListener("pointerenter", () => (this.detail.textContent = text));
      if (node instanceof SVGElement) node.append(svg("title", {}, text));
      else node.title = text;
      return node;
    };
    this.area.replaceChildren(...this.draw(Math.max(this.width, 240), explained));
  }
}
