// Draws the report from the JSON in the page, which data.rs describes.
// treemap.js and parts.js stand before this in the page.

const byId = (id) => document.getElementById(id);
const page = JSON.parse(byId("data").textContent);
const ROWS_AT_A_TIME = 100;
const CAPTION_HEIGHT = 20;
const AREA_OF_A_NAME = 5500;
const TALLEST_MAP = 1400;

// All that the reader has chosen. It is kept in the address, so that Back and a reload restore it.
// A step of `trail` is a group, `{by, name}`, or the smallest boxes of a map, `{map, from, name}`.
// `sort` is the place of a column, or -1 for the name. `pinned` is the place of an entry.
const START = { sheet: 0, by: null, search: "", trail: [], sort: 0, pinned: null };
let view = START;
let rowsShown = ROWS_AT_A_TIME;

const sheet = () => page.sheets[view.sheet];
const grouping = () => view.by ?? sheet().groupings[0];
const sum = (entries, size) => entries.reduce((total, entry) => total + size(entry), 0);
const sizeIn = (map) => (entry) => Math.max(0, entry.sizes[map]);

const FORMS = {
  count: (number) => Math.round(number).toLocaleString("en-US"),
  change: (number) => (number > 0 ? "+" : "") + FORMS.count(number),
  dollars: (number) =>
    number > 0 && number < 0.005
      ? "<$0.01"
      : number.toLocaleString("en-US", { style: "currency", currency: "USD" }),
};

function figure(form, number, entries) {
  const isExact = entries.every((entry) => entry.is_exact);
  return (isExact || number === 0 ? "" : "~") + FORMS[form](number);
}

// One column's sum for some entries. Growth and shrinking are not netted against each other.
function cell(entries, column) {
  const { form, is_size } = sheet().columns[column];
  const known = entries.map((entry) => entry.figures[column]).filter((it) => it !== null);
  const total = (keep) => sum(known.filter(keep), (number) => number);
  if (form === "change" && known.length > 0) {
    const moves = [total((it) => it > 0), total((it) => it < 0)].filter(Boolean);
    return moves.map(FORMS.change).join(" and ") || "0";
  }
  return known.length > 0 ? figure(form, total(Boolean), is_size ? entries : []) : "";
}

function describe({ name, entries, entry }) {
  const said = ({ head }, column) => cell(entries, column) && `${head} ${cell(entries, column)}`;
  const facts = [
    ...sheet().columns.map(said),
    ...(entry
      ? [entry.about, entry.is_unused && "not used", entry.change]
      : [`${FORMS.count(entries.length)} items`]),
  ];
  return `${name}: ${facts.filter(Boolean).join("; ")}`;
}

function leaves(entries, size) {
  const leaf = (entry) => ({ name: entry.name, size: size(entry), entries: [entry], entry });
  return entries.map(leaf);
}

function groups(entries, by, size) {
  const group = ([name, members]) => ({ name, by, size: sum(members, size), entries: members });
  return [...Map.groupBy(entries, (entry) => entry.groups[by])].map(group);
}

// The boxes of one map: its groups, or its entries once only one group is left.
function nodes(entries, map) {
  const all = groups(entries, grouping(), sizeIn(map));
  return all.length > 1 ? all : leaves(entries, sizeIn(map));
}

// The entries that the search, the check boxes and the zoom leave.
function chosen() {
  const matches = (name) => name.toLowerCase().includes(view.search.trim().toLowerCase());
  const wanted = sheet().entries.filter(
    (entry) =>
      (matches(entry.name) || Object.values(entry.groups).some(matches)) &&
      (!view.unused || entry.is_unused) &&
      (!view.changed || entry.change),
  );
  const narrow = (entries, { by, name, map, from }) =>
    by
      ? entries.filter((entry) => entry.groups[by] === name)
      : largestFirst(nodes(entries, map))
          .slice(from)
          .flatMap((node) => node.entries);
  return view.trail.reduce(narrow, wanted);
}

// Whose an entry is gives its hue, and its group a shade that stays the same through every zoom.
function paint(box, entry) {
  const mix = (hash, letter) => (hash * 31 + letter.codePointAt(0)) % 3599;
  box.dataset.whose = entry.whose;
  box.style.setProperty("--shade", ([...entry.groups[grouping()]].reduce(mix, 7) % 9) - 4);
  return box;
}

// In a box that is one of many from one source, the source's name would hide the item's own.
function shortName({ name, entry }) {
  const prefixes = entry
    ? [`${entry.groups.server}/`, `${entry.groups.plugin?.split("@")[0]}:`]
    : [];
  const start = prefixes.find((prefix) => name.startsWith(prefix))?.length ?? 0;
  return name.slice(start).replace(/ \(built-in \w+\)$/, "");
}

function drawBox(box, { node, x, y, width, height }, map) {
  const { entry, entries } = node;
  const changes = sheet().columns.flatMap(({ form }, at) => (form === "change" ? [at] : []));
  const moved = (sign) => entries.some((it) => changes.some((at) => it.figures[at] * sign > 0));
  box.classList.add("box", entry ? "item" : "group");
  box.classList.toggle("unused", Boolean(entry?.is_unused));
  box.classList.toggle("grown", moved(1));
  box.classList.toggle("shrunk", moved(-1));
  box.classList.toggle("pinned", Boolean(entry) && entry === sheet().entries[view.pinned]);
  box.style.cssText = `left:${x}px;top:${y}px;width:${width}px;height:${height}px`;
  box.title = describe(node);
  box.onmouseover = (event) => {
    event.stopPropagation();
    byId("detail").textContent = box.title;
  };
  // A figure that is cut short would mislead, so only the name may be.
  if (width > 40 && height > CAPTION_HEIGHT - 4 && (entry || box.tagName === "BUTTON")) {
    const size = figure(sheet().maps[map].form, node.size, entries.filter(sizeIn(map)));
    const breakable = shortName(node).replace(/[_/.]|[a-z](?=[A-Z])/g, "$&\u200b");
    const name = element("span", breakable, "name");
    const lines = entry ? Math.floor((height - 4) / 15) : 1;
    // The name comes first, and the figure takes a line only if one is left.
    const linesOfName = Math.ceil((7.5 * name.textContent.length) / (width - 8));
    const hasRoom =
      lines > 1
        ? lines > linesOfName && width > 12 + 8 * size.length
        : width > 70 + 8 * size.length;
    name.style.setProperty("--lines", Math.max(1, lines - Number(hasRoom)));
    const texts = hasRoom ? [name, element("span", size, "size")] : [name];
    box.append(holding("span", texts, lines > 1 ? "caption tall" : "caption"));
  }
  return paint(box, entries[0]);
}

const stepInto = ({ name, by, from }, map) => (by ? { by, name } : { map, from, name });

// A map of many items grows taller, so that their names have room.
function places(entries, map) {
  const [all, space] = [largestFirst(nodes(entries, map)), byId(`map-${map}`)];
  const needed = all[0]?.entry ? (all.length * AREA_OF_A_NAME) / space.clientWidth : 0;
  space.style.setProperty("--needed", `${Math.min(needed, TALLEST_MAP)}px`);
  return layOut(all, { x: 0, y: 0, width: space.clientWidth, height: space.clientHeight });
}

function drawMap(entries, map) {
  const [{ title, form }, size] = [sheet().maps[map], sizeIn(map)];
  const signed = (entry) => entry.sizes[map];
  const counted = entries.filter(signed);
  const total = (some) => figure(form, sum(some, signed), some);
  byId(`title-${map}`).textContent = `${title}: ${total(counted)}`;
  const key = (owner) => {
    const zoomIn = () => zoom([...view.trail, stepInto(owner)], map);
    return paint(button(`${owner.name} ${total(owner.entries)}`, zoomIn), owner.entries[0]);
  };
  byId(`key-${map}`).replaceChildren(...largestFirst(groups(counted, "owner", size)).map(key));

  const boxes = places(entries, map).map((place, at) => {
    const { node, width, height } = place;
    const open = () =>
      node.entry ? pin(node.entry) : zoom([...view.trail, stepInto(node, map)], map);
    const box = drawBox(button("", open), place, map);
    box.tabIndex = at === 0 ? 0 : -1;
    box.onfocus = box.onmouseover;
    box.setAttribute("aria-label", box.title);
    if (!node.entry && width > 40 && height > 2 * CAPTION_HEIGHT) {
      const y = CAPTION_HEIGHT;
      const inside = { x: 1, y, width: width - 4, height: height - y - 3 };
      for (const member of layOut(leaves(node.entries, size), inside)) {
        const inner = box.appendChild(drawBox(element("span"), member, map));
        // Whoever searched for an item means that item, and not the group around it.
        inner.onclick = (event) => {
          if (view.search && member.node.entry) {
            event.stopPropagation();
            reveal(member.node.entry);
          }
        };
      }
    }
    return box;
  });
  const nothing = element("span", "Nothing", "caption");
  byId(`map-${map}`).replaceChildren(...(boxes.length > 0 ? boxes : [nothing]));
}

function sorted(entries) {
  const rank = (entry) => (view.sort < 0 ? entry.name : -Math.abs(entry.figures[view.sort]));
  return entries.toSorted((a, b) => (rank(a) > rank(b)) - (rank(a) < rank(b)));
}

function drawTable(entries) {
  const head = (column, place) => {
    const sort = () => {
      go({ sort: column }, "replaceState");
      byId("heads").querySelectorAll("button")[place].focus();
    };
    const th = holding("th", [button(sheet().columns[column]?.head ?? "Name", sort)]);
    th.ariaSort = column === view.sort ? ["ascending", "descending"][Math.sign(place)] : null;
    return th;
  };
  const columns = [...sheet().columns.keys()].filter((at) => cell(sheet().entries, at));
  const cells = (some) => columns.map((column) => element("td", cell(some, column)));
  const row = (entry) => {
    const link = button(entry.name, () => reveal(entry));
    const name = holding("td", [paint(link, entry)]);
    name.append(entry.change ? element("span", ` ${entry.change}`, "faint") : "");
    return holding("tr", [name, ...cells([entry])]);
  };
  const rows = sorted(entries).slice(0, rowsShown).map(row);
  byId("heads").replaceChildren(...[-1, ...columns].map(head));
  byId("rows").replaceChildren(...rows);
  byId("sums").replaceChildren(element("td", "Total"), ...cells(entries));
  byId("count").textContent = `${FORMS.count(rows.length)} of ${FORMS.count(entries.length)} items`;
  byId("more").hidden = rows.length === entries.length;
}

// The days on record, and those between them at nothing, so that a pause shows.
function calendar(days) {
  const sizes = new Map(days.map(({ date, size }) => [date, size]));
  const times = days.map(({ date }) => Date.parse(date)).filter(Number.isFinite);
  const [day, last] = [86_400_000, Math.max(...times)];
  for (let time = last; time > Math.max(Math.min(...times), last - 366 * day); time -= day) {
    const date = new Date(time).toISOString().slice(0, 10);
    sizes.set(date, sizes.get(date) ?? 0);
  }
  return [...sizes.keys()].sort().map((date) => ({ date, size: sizes.get(date) }));
}

function drawDays() {
  const [days, { maps }] = [calendar(sheet().days), sheet()];
  const shown = (size) => FORMS[maps[0].form](size);
  const most = Math.max(...days.map((day) => day.size));
  const bar = ({ date, size }) => {
    const box = button("", null);
    box.title = box.ariaLabel = `${date}: ${shown(size)}`;
    box.style.setProperty("--height", `${(100 * size) / most || 0}%`);
    box.onmouseover = box.onfocus = () => {
      byId("days-title").textContent = `By day. ${box.title}`;
    };
    return box;
  };
  byId("days").hidden = days.length === 0;
  byId("days-title").textContent = `By day, up to ${shown(most)}`;
  byId("bars").replaceChildren(...days.map(bar));
  byId("day-ends").replaceChildren(...[0, -1].map((at) => element("span", days.at(at)?.date)));
}

// What stays the same until another client is chosen.
function drawSheet() {
  const { title, lead, rest, maps, groupings, entries } = sheet();
  document.title = `${title} · context-tare`;
  byId("title").textContent = title;
  byId("lead").replaceChildren(...drawParts(lead));
  byId("rest").replaceChildren(...drawParts(rest));
  byId("by").replaceChildren(...groupings.map((name) => new Option(`By ${name}`, name)));
  const named = (tag, name, map) => Object.assign(element(tag, "", name), { id: `${name}-${map}` });
  const section = (_, at) =>
    holding("section", [
      named("h2", "title", at),
      named("nav", "key", at),
      named("div", "map", at),
    ]);
  byId("maps").replaceChildren(...maps.map(section));
  for (const [id, field] of Object.entries({ unused: "is_unused", changed: "change" })) {
    byId(`${id}-label`).hidden = byId(`${id}-hint`).hidden = !entries.some((it) => it[field]);
  }
  drawDays();
}

function drawMaps(entries = chosen()) {
  for (const map of sheet().maps.keys()) {
    drawMap(entries, map);
  }
}

function draw(next) {
  const isOtherSheet = view === START || next.sheet !== view.sheet;
  view = next;
  rowsShown = ROWS_AT_A_TIME;
  if (isOtherSheet) {
    drawSheet();
  }
  byId("sheet").selectedIndex = view.sheet;
  byId("by").value = grouping();
  byId("search").value = view.search;
  byId("unused").checked = view.unused;
  byId("changed").checked = view.changed;
  const back = (step, at) => button(step.name, () => zoom(view.trail.slice(0, at)));
  byId("trail").replaceChildren(...[{ name: "Everything" }, ...view.trail].map(back));
  byId("trail").hidden = view.trail.length === 0;
  const entries = chosen();
  drawMaps(entries);
  drawTable(entries);

  const entry = sheet().entries[view.pinned];
  byId("pinned").hidden = !entry;
  byId("facts").textContent = entry ? describe({ name: entry.name, entries: [entry], entry }) : "";
  byId("text").textContent = entry?.text ?? "";
  byId("text").hidden = !entry?.text;
}

// Changes the view. Back undoes it, unless `how` is "replaceState".
function go(changes, how = "pushState") {
  const next = { ...view, ...changes };
  history[how](null, "", `#${encodeURIComponent(JSON.stringify(next))}`);
  draw(next);
}

// The address may have been typed, or be that of an earlier report in a file of the same name.
function drawFromAddress() {
  try {
    draw({ ...START, ...JSON.parse(decodeURIComponent(location.hash.slice(1))) });
  } catch {
    view = START;
    draw({ ...START });
  }
}

// The box that had the focus is drawn anew, so the focus goes to the first box of its map.
function zoom(trail, map = 0) {
  go({ trail, pinned: null });
  byId(`map-${map}`).querySelector("button")?.focus({ preventScroll: true });
}

function pin(entry) {
  if (view.search) {
    return reveal(entry);
  }
  const map = document.activeElement.closest(".map");
  go({ pinned: sheet().entries.indexOf(entry) }, "replaceState");
  map?.querySelector(".pinned")?.focus({ preventScroll: true });
}

// Zooms in until an entry has a box of its own, in the map in which it is largest, and pins it.
function reveal(entry) {
  const map = entry.sizes.indexOf(Math.max(...entry.sizes));
  const holder = (entries) =>
    places(entries, map).find(({ node }) => node.entries.includes(entry))?.node;
  const trail = [];
  for (let node = holder(sheet().entries); node && !node.entry; node = holder(node.entries)) {
    trail.push(stepInto(node, map));
  }
  go({ trail, search: "", unused: false, changed: false, pinned: sheet().entries.indexOf(entry) });
  const box = byId(`map-${map}`).querySelector(".pinned");
  box?.scrollIntoView({ block: "center" });
  box?.focus({ preventScroll: true });
}

function onKey(event) {
  const box = event.target.closest(".map > button");
  const steps = { Right: "next", Down: "next", Left: "previous", Up: "previous" };
  const step = steps[event.key.replace("Arrow", "")];
  const isTyping = event.target === byId("search");
  if (box && step) {
    box[`${step}ElementSibling`]?.focus();
  } else if (event.key === "Enter" && isTyping) {
    const found = sorted(chosen());
    const isNamed = (entry) => [entry.name, shortName({ ...entry, entry })].includes(view.search);
    const best = found.find(isNamed) ?? found[0];
    if (best) {
      reveal(best);
    }
  } else if (event.key === "Escape" && !isTyping) {
    zoom(view.trail.slice(0, -1));
  } else if (event.key === "/" && !isTyping) {
    byId("search").focus();
  } else {
    return;
  }
  event.preventDefault();
}

function start() {
  byId("sheet").append(...page.sheets.map(({ title }) => new Option(title)));
  byId("sheet").hidden = page.sheets.length < 2;
  byId("sheet").onchange = ({ target }) =>
    go({ ...START, unused: false, changed: false, sheet: target.selectedIndex });
  byId("by").onchange = ({ target }) => go({ by: target.value, trail: [] });
  // The first letter of a search is a new view, and the others only change it.
  byId("search").oninput = ({ target }) =>
    go({ search: target.value, trail: [] }, view.search ? "replaceState" : "pushState");
  for (const id of ["unused", "changed"]) {
    byId(id).onchange = ({ target }) => go({ [id]: target.checked, trail: [] });
  }
  byId("controls").onsubmit = (event) => event.preventDefault();
  byId("unpin").onclick = () => go({ pinned: null }, "replaceState");
  byId("more").onclick = () => {
    rowsShown += 5 * ROWS_AT_A_TIME;
    drawTable(chosen());
  };
  document.onkeydown = onKey;
  window.onpopstate = drawFromAddress;
  drawFromAddress();
  // A scroll bar that appears narrows the maps too, and that is no resize of the window.
  let width = byId("maps").clientWidth;
  new ResizeObserver(() => {
    if (width !== byId("maps").clientWidth) {
      width = byId("maps").clientWidth;
      drawMaps();
    }
  }).observe(byId("maps"));
}

start();
