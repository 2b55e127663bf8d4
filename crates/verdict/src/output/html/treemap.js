// Lays sizes out as rectangles, by the "squarified" method of Bruls, Huizing and van Wijk.

// A box of fewer square pixels than this could not be seen or clicked.
const SMALLEST_AREA = 120;

// The nodes that have a size, the largest first.
export function largestFirst(nodes) {
  return nodes.filter((node) => node.size > 0).sort((a, b) => b.size - a.size);
}

// The same, but those too small to see become one node, which holds all `from` some rank on.
function visible(nodes, area) {
  const sorted = largestFirst(nodes);
  const total = sorted.reduce((sum, node) => sum + node.size, 0);
  const firstSmall = sorted.findIndex((node) => (node.size / total) * area < SMALLEST_AREA);
  // Some are always shown, so that zooming in on the rest makes progress.
  const shown = Math.max(firstSmall, Math.ceil(area / SMALLEST_AREA / 16));
  if (firstSmall < 0 || sorted.length - shown < 2) {
    return sorted;
  }
  const rest = sorted.slice(shown);
  const size = rest.reduce((sum, node) => sum + node.size, 0);
  const entries = rest.flatMap((node) => node.entries);
  return [
    ...sorted.slice(0, shown),
    { name: `${rest.length} smaller`, size, entries, from: shown },
  ];
}

// Gives each node that is shown a rectangle inside `space`, with an area in step with its size.
export function layOut(nodes, space) {
  let { x, y, width, height } = space;
  const shown = visible(nodes, width * height);
  const scale = (width * height) / shown.reduce((sum, node) => sum + node.size, 0);
  const boxes = [];
  for (let start = 0; start < shown.length; ) {
    const row = nextRow(shown, start, scale, Math.min(width, height));
    const isColumn = width >= height;
    const area = row.reduce((sum, node) => sum + node.size * scale, 0);
    const depth = area / (isColumn ? height : width);
    let along = isColumn ? y : x;
    for (const node of row) {
      const length = (node.size * scale) / depth;
      boxes.push(
        isColumn
          ? { node, x, y: along, width: depth, height: length }
          : { node, x: along, y, width: length, height: depth },
      );
      along += length;
    }
    if (isColumn) {
      x += depth;
      width -= depth;
    } else {
      y += depth;
      height -= depth;
    }
    start += row.length;
  }
  return boxes;
}

// Takes nodes for as long as each makes the row's thinnest box more square.
function nextRow(nodes, start, scale, side) {
  let [sum, least, most, best] = [0, Infinity, 0, Infinity];
  let end = start;
  for (; end < nodes.length; end += 1) {
    const area = nodes[end].size * scale;
    [sum, least, most] = [sum + area, Math.min(least, area), Math.max(most, area)];
    const square = (sum / side) ** 2;
    const worst = Math.max(most / square, square / least);
    if (worst > best) {
      break;
    }
    best = worst;
  }
  return nodes.slice(start, end);
}
