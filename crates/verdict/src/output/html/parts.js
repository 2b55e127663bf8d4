// Draws the parts of a page that the terminal shows too: sentences, notes, tables and files.
// Text is only ever set as text, never as markup.

export function element(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

export function holding(tag, children, className = "") {
  const parent = element(tag, "", className);
  parent.append(...children);
  return parent;
}

export function button(text, onclick, className = "") {
  return Object.assign(element("button", text, className), { type: "button", onclick });
}

const PARTS = {
  title: (title) => [element("h2", title)],
  text: ([tone, text]) => [element("p", text, tone)],
  verbatim: (text) => [element("pre", text)],
  notes([heading, notes]) {
    const pair = ({ label, tone, text }) => [element("dt", label, tone), element("dd", text)];
    return [heading && element("h2", heading), holding("dl", notes.flatMap(pair))].filter(Boolean);
  },
  table({ heads, lines }) {
    const row = (tag, cells, tone) =>
      holding(
        "tr",
        cells.map((cell) => element(tag, cell)),
        tone,
      );
    const rows = [row("th", heads), ...lines.map(({ cells, tone }) => row("td", cells, tone))];
    return [holding("div", [holding("table", rows)], "wide")];
  },
};

// Each part is an object with one key, which says what kind of part it is.
export function drawParts(parts) {
  return parts.flatMap(Object.entries).flatMap(([kind, part]) => PARTS[kind](part));
}
