// Does what a reader would with the page of tests/cases/front/page.rs.

const assert = require("node:assert/strict");
const browse = require("./browse.cjs");

browse(async ({ page, picture, rows, isWide }) => {
  const text = (selector) => page.textContent(selector);
  const box = (map, name) => page.locator(`#map-${map} > [aria-label^="${name}:"]`);
  const style = (locator, key) => locator.evaluate((it, key) => getComputedStyle(it)[key], key);
  const trail = () => page.locator("#trail button").allTextContents();

  // What is yours has its own heading and colour: more red than blue, unlike the client's.
  assert.match(await text("#key-0"), /The client's .*Yours /);
  for (const [name, isYours] of Object.entries({
    "Instruction files": true,
    "System prompt": false,
  })) {
    const [red, , blue] = (await style(box(0, name), "backgroundColor")).match(/\d+/g).map(Number);
    assert.equal(red > blue, isYours, name);
  }

  // In a server, each tool has its own name, and both measures of a change.
  await box(1, "github").press("Enter");
  await picture("server");
  const names = await page.locator("#map-1 .name").allTextContents();
  assert.ok(names.length > 60 && names.every((name) => !name.startsWith("git")), names.join());
  const [grown, shrunk] = ["create_pull_request", "close_issue"].map((it) =>
    box(1, `github/${it}`),
  );
  assert.match(await grown.getAttribute("title"), /Change per request 0; Change fully loaded \+\d/);
  assert.match((await rows()).at(-1).slice(-2).join("|"), /^\+\d+\|\+\d+ and -\d+$/);
  assert.notEqual(await style(grown, "borderColor"), await style(shrunk, "borderColor"));
  assert.equal(await style(shrunk, "outlineStyle"), "dashed");

  // A click pins an item. It stays, and stays in view, whatever the pointer passes over.
  await grown.click();
  await shrunk.dispatchEvent("mouseover");
  await page.mouse.wheel(0, 400);
  assert.match(await text("#text"), /create_pull_request/);
  assert.ok((await page.locator("#text").boundingBox()).y < page.viewportSize().height);
  await picture("pinned");
  await page.goBack();
  assert.deepEqual(await trail(), ["Everything"]);

  // A search leads to the tool, by Enter, by its row and by its box. A reload keeps the view.
  const ways = [
    () => page.keyboard.press("Enter"),
    () => page.click("#rows button"),
    () => page.click("#map-1 > button"),
  ];
  for (const way of ways) {
    await page.fill("#search", "close_iss");
    await way();
    await page.reload();
    assert.deepEqual((await trail()).slice(0, 2), ["Everything", "github"]);
    assert.match(await page.getAttribute("#map-1 > .pinned", "title"), /^github\/close_issue:/);
    await page.goBack();
    assert.equal(await page.inputValue("#search"), "close_iss");
    await page.goBack();
  }

  // The box of clients always names the client whose figures are shown.
  await page.selectOption("#sheet", { index: 1 });
  assert.match(await text("#lead"), /own prompt and tools are not counted/);
  await page.goBack();
  assert.match(await text("#title"), /^Claude Code/);
  assert.equal(await page.inputValue("#sheet"), await text("#title"));

  if (isWide) {
    await page.goto(`${page.url().split("#")[0]}#${encodeURIComponent('{"sheet":7}')}`);
    assert.match(await text("#title-0"), /^Sent with every request: ~?\d/);
  }
});
