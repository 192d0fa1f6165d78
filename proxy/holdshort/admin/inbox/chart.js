// One chart, as the server drew it, with a pointer and keys to read it by, and its table.

import { fill, h } from "./dom.js";

const SVG = "http://www.w3.org/2000/svg";

export function chartView(chart, section) {
  return h(
    "figure.chart.card",
    { "aria-label": chart.title },
    h("figcaption", null, h("h3", null, chart.title), h("small", null, chart.note)),
    chart.empty ? h("p.nothing", null, chart.empty) : [plot(chart, section), table(chart, section)],
  );
}

function plot(chart, { upright, drawn }) {
  const slots = chart.slots.slice(0, drawn);
  const readout = h("p.readout", { "aria-live": "polite" });
  const elements = slots.map((slot, index) =>
    h(
      "div.slot",
      { onpointerenter: () => read(index), "aria-hidden": "true" },
      !upright && h("bdi.cut", null, slot.label),
      svg(slot.shapes),
      !upright && h("span.figure", null, slot.value, h("small", null, slot.sample)),
    ),
  );
  const resting = Math.max(upright ? slots.findLastIndex((slot) => slot.shapes.length) : 0, 0);
  let current = resting;

  function read(index, marked = true) {
    elements[current].ariaCurrent = null;
    current = Math.min(Math.max(index, 0), slots.length - 1);
    elements[current].ariaCurrent = marked ? "true" : null;
    const { label, value, sample, spread } = slots[current];
    const rest = [sample, spread && `${chart.headings[2]} ${spread}`].filter(Boolean);
    const words = rest.map((each) => ` · ${each}`);
    fill(readout, h("bdi", null, label), ": ", h("strong", null, value), words);
  }

  function onkeydown(event) {
    const [back, on] = upright ? ["ArrowLeft", "ArrowRight"] : ["ArrowUp", "ArrowDown"];
    const to = { [back]: current - 1, [on]: current + 1, Home: 0, End: Infinity }[event.key];
    if (to === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    read(to);
  }

  const unmark = () => (elements[current].ariaCurrent = null);
  read(resting, false);
  return [
    h(
      "ul.legend",
      null,
      chart.legend.map((key) => h("li", null, svg([key.swatch]), key.meaning)),
    ),
    h(
      `div.plot.${upright ? "upright" : "across"}`,
      {
        role: "group",
        tabindex: 0,
        "aria-label": `${chart.title}. The arrow keys read each value.`,
        onkeydown,
        onfocus: () => read(current),
        onblur: unmark,
        onpointerleave: ({ target }) => target === document.activeElement || unmark(),
      },
      h("div.axes", null, svg(chart.axes)),
      elements,
    ),
    readout,
  ];
}

function table({ title, headings, slots }, { by }) {
  const head = [`${by[0].toUpperCase()}${by.slice(1)}`, ...headings];
  const row = ({ label, value, sample, spread }) =>
    h(
      "tr",
      null,
      h("th", { scope: "row" }, h("bdi", null, label)),
      [value, sample, spread].map((cell) => h("td", null, cell)),
    );
  return h(
    "details",
    null,
    h("summary", null, "Table"),
    h(
      "div.tabled",
      { tabindex: 0, role: "group", "aria-label": `${title}, as a table` },
      h(
        "table.figures",
        null,
        h(
          "thead",
          null,
          h(
            "tr",
            null,
            head.map((each) => h("th", { scope: "col" }, each)),
          ),
        ),
        h("tbody", null, slots.map(row)),
      ),
    ),
  );
}

function svg(shapes) {
  const drawing = document.createElementNS(SVG, "svg");
  drawing.ariaHidden = "true";
  for (const { tag, attributes, text } of shapes) {
    const shape = drawing.appendChild(document.createElementNS(SVG, tag));
    for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
    shape.textContent = text;
  }
  return drawing;
}
