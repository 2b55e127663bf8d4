// Lays sizes out as rectangles, by dividing them again and again into two halves.

// A box of fewer square pixels than this could not be seen or clicked.
const SMALLEST_AREA = 120;

const sizeOf = (nodes) => nodes.reduce((sum, node) => sum + node.size, 0);

// The nodes that have a size, the largest first.
export function largestFirst(nodes) {
  return nodes.filter((node) => node.size > 0).sort((a, b) => b.size - a.size);
}

// The same, but those too small to see become one node, which holds all `from` some rank on.
function visible(nodes, area) {
  const sorted = largestFirst(nodes);
  const total = sizeOf(sorted);
  const firstSmall = sorted.findIndex((node) => (node.size / total) * area < SMALLEST_AREA);
  // Some are always shown, so that zooming in on the rest makes progress.
  const shown = Math.max(firstSmall, Math.ceil(area / SMALLEST_AREA / 16));
  if (firstSmall < 0 || sorted.length - shown < 2) {
    return sorted;
  }
  const rest = sorted.slice(shown);
  const entries = rest.flatMap((node) => node.entries);
  const smaller = { name: `${rest.length} smaller`, size: sizeOf(rest), entries, from: shown };
  return [...sorted.slice(0, shown), smaller];
}

// Gives each node that is shown a rectangle inside `space`, with an area in step with its size.
export function layOut(nodes, space) {
  return divide(visible(nodes, space.width * space.height), space);
}

// The larger nodes get about half of the space. The cut favours wide boxes, in which names fit.
function divide(nodes, space) {
  if (nodes.length < 2) {
    return nodes.map((node) => ({ node, ...space }));
  }
  const total = sizeOf(nodes);
  let [count, taken] = [1, nodes[0].size];
  while (count < nodes.length - 1 && taken + nodes[count].size / 2 < total / 2) {
    taken += nodes[count++].size;
  }
  const [place, side] = space.width >= 1.5 * space.height ? ["x", "width"] : ["y", "height"];
  const length = (space[side] * taken) / total;
  const rest = { ...space, [place]: space[place] + length, [side]: space[side] - length };
  const first = divide(nodes.slice(0, count), { ...space, [side]: length });
  return first.concat(divide(nodes.slice(count), rest));
}
