// Reads the page of two past sessions, of $10 and $30, in tests/cases/front/page.rs.

const assert = require("node:assert/strict");
const browse = require("./browse.cjs");

browse(async ({ page, rows }) => {
  assert.equal(await page.textContent("#title-0"), "The bill: $40.00");
  const days = await page.$$eval("#bars button", (all) => all.map((bar) => bar.title.slice(8)));
  assert.deepEqual(days, ["01: $10.00", "02: $0.00", "03: $0.00", "04: $30.00"]);
  // What is not explained is negative here: it has no box, and is in the list and the total.
  assert.deepEqual((await rows()).slice(-2), [
    ["Not explained", "-$4.00", "-2,000"],
    ["Total", "$40.00", "20,000"],
  ]);
  await page.press('#map-0 > [aria-label^="Tool results"]', "Enter");
  assert.deepEqual((await rows()).map(String), [
    "Read,$20.00,10,000",
    "Grep,$16.00,8,000",
    "Total,$36.00,18,000",
  ]);
});
