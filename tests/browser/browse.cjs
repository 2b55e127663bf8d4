// Opens the page that the command line names in Chromium, once for each kind of screen.
// With TARE_SCREENSHOTS set to a folder, it also saves a picture of each there.

const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const { basename } = require("node:path");
const { pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");

const SCREENS = {
  wide: { viewport: { width: 1280, height: 800 }, colorScheme: "light" },
  narrow: { viewport: { width: 375, height: 667 }, colorScheme: "dark" },
};

// What is true of every page: it fits, its map is in view, and it shows every sentence it is given.
async function checkAny(page) {
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  assert.ok((await page.locator("#map-0").boundingBox()).y < 0.6 * page.viewportSize().height);
  const [{ lead, rest }] = JSON.parse(await page.textContent("#data")).sheets;
  const shown = await page.textContent("main");
  const notes = [...lead, ...rest].flatMap((part) => part.notes?.[1] ?? []);
  const cells = rest.flatMap((part) => part.table?.lines ?? []).flatMap((line) => line.cells);
  for (const text of [...notes.map((note) => note.text), ...cells]) {
    assert.ok(shown.includes(text), text);
  }
}

module.exports = async function browse(check) {
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"]).toString().trim();
  const browser = await chromium.launch({ executablePath });
  try {
    for (const [name, screen] of Object.entries(SCREENS)) {
      const page = await (await browser.newContext({ ...screen, offline: true })).newPage();
      const surprises = [];
      page.on("pageerror", (error) => surprises.push(error.message));
      page.on("request", (it) => it.url().startsWith("file:") || surprises.push(it.url()));
      page.on("console", (message) => surprises.push(message.text()));
      const picture = (what, fullPage = false) =>
        process.env.TARE_SCREENSHOTS &&
        page.screenshot({
          path: `${process.env.TARE_SCREENSHOTS}/${basename(process.argv[1], ".cjs")}-${name}-${what}.png`,
          fullPage,
        });
      const rows = () =>
        page.$$eval("#rows tr, #sums", (all) =>
          all.map((row) => [...row.cells].map((cell) => cell.textContent)),
        );
      await page.goto(pathToFileURL(process.argv[2]).href);
      assert.deepEqual(surprises, []);
      await picture("start", true);
      await checkAny(page);
      await check({ page, picture, rows, isWide: name === "wide" });
      assert.deepEqual(surprises, []);
    }
  } finally {
    await browser.close();
  }
};
