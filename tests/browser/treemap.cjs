// Drives the page of 5,000 items in tests/cases/verdict/views.rs with the keyboard.

const assert = require("node:assert/strict");
const browse = require("./browse.cjs");

const MARKUP = "</script><img src=x onerror=alert(1)><!--";

browse(async ({ page, rows, isWide }) => {
  const text = (selector) => page.textContent(selector);
  const focused = () => page.evaluate(() => document.activeElement.getAttribute("aria-label"));

  // 4,997 deferred tools leave 4 each, and the others are 9,000, 3,000 and 50.
  assert.equal(await text("#title-0"), "Sent with every request: 32,038");
  assert.deepEqual((await rows())[0], [
    `${MARKUP} added`,
    "9,000",
    "9,000",
    "0",
    "+9,000",
    "+9,000",
  ]);
  assert.equal(await page.locator("img").count(), 0);
  const paper = await page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  assert.equal(paper === "rgb(255, 255, 255)", isWide);

  const areas = await page.$$eval("#map-0 > button", (all) =>
    all.map((box) => box.offsetWidth * box.offsetHeight),
  );
  const share = areas[0] / areas.reduce((sum, area) => sum + area);
  assert.ok(Math.abs(share - 12000 / 32038) < 0.01, `the skills have ${share} of the map`);

  await page.focus("#key-0 button");
  await page.keyboard.press("Tab");
  assert.match(await focused(), /^Skills: Per request 12,000/);
  await page.keyboard.press("Enter");
  assert.equal(await text("#title-0"), "Sent with every request: 12,000");
  assert.ok((await text("#detail")).startsWith(MARKUP));
  await page.keyboard.press("ArrowRight");
  assert.match(await focused(), /^new: Per request 3,000/);
  await page.keyboard.press("Escape");
  assert.equal(await text("#count"), "100 of 5,001 items");

  await page.keyboard.press("/");
  await page.keyboard.insertText("HELP");
  assert.deepEqual((await rows())[0], ["helper", "50", "50", "7", "", ""]);
  await page.fill("#search", "t4996");
  await page.keyboard.press("Enter");
  assert.match(await focused(), /^s36\/t4996: /);

  await page.click("#trail button");
  await page.check("#changed");
  const changes = (await rows()).map((cells) => cells[4]);
  assert.deepEqual(changes, ["+9,000", "+3,000", "-70", "+12,000 and -70"]);
});
