import { card, copyLink, downloaded, expect, expectRow, headline, settled, test, violations } from "./support/index.js";

async function run(page, sql) {
  await page.getByRole("textbox", { name: "Query" }).fill(sql);
  await page.keyboard.press("Control+Enter");
}

test("a query runs on Ctrl-Enter, downloads exactly and opens from its link", async ({ page, demo }) => {
  await page.goto(`${demo.url}/sql`);
  await run(
    page,
    "SELECT '<b>x</b>' AS text, 1700000000000000001 AS ns, NULL AS unknown,\n count(DISTINCT rank) AS ranks FROM regions WHERE 0",
  );
  const cells = { text: "<b>x</b>", ns: "1,700,000,000,000,000,001", unknown: "NULL", ranks: "0" };
  await expectRow(card(page, "Result"), "<b>", cells);
  const csv = await downloaded(page.getByRole("button", { name: "CSV" }));
  expect(csv).toContain('text,ns,unknown,ranks,Scope: Query\n<b>x</b>,1700000000000000001,,0,"SELECT ');

  await page.goto(await copyLink(page));
  await expectRow(card(page, "Result"), "<b>", cells);
  await expect(page.getByRole("textbox", { name: "Query" })).toHaveValue(/^SELECT '<b>x.*\n count/);
});

test("examples and the schema lead to rows", async ({ page, demo }) => {
  await page.goto(`${demo.url}/sql`);
  await page.getByRole("link", { name: "Each run's costliest kernel" }).click();
  await expect(card(page, "Result")).toContainText("total_ms");
  await card(page, "Views").getByText("counter_values", { exact: true }).click();
  await page.getByRole("link", { name: "Show rows" }).click();
  await expect(headline(page)).toContainText("100 rows");
  await settled(page);
  expect(await violations(page)).toEqual([]);
  await page.goBack();
  await expect(page.getByRole("textbox", { name: "Query" })).toHaveValue(/total_ms/);
});

test("a cut result says so, and a refused query says why", async ({ page, demo, refusals }) => {
  refusals.push(400);
  await page.goto(`${demo.url}/sql`);
  await run(page, "WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1500) SELECT i FROM n");
  await expect(headline(page)).toContainText("The first 1,000 rows");
  expect(await downloaded(page.getByRole("link", { name: "All rows" }))).toMatch(/\n1499\n1500\n$/);
  await page.getByLabel("Row limit").selectOption("10000");
  await expect(headline(page)).toContainText("1,500 rows");
  await run(page, "DELETE FROM runs");
  await expect(page.getByRole("alert")).toContainText("read-only");
});

test("limits that only a link sets are shown as they are", async ({ page, demo }) => {
  await page.goto(`${demo.url}/sql?limit=50&timeout=5`);
  const shown = (label) => page.getByLabel(label).locator("option:checked");
  await expect(shown("Row limit")).toHaveText("Up to 50 rows");
  await expect(shown("Time limit")).toHaveText("Up to 5 s");
  await page.getByLabel("Row limit").selectOption("10000");
  await expect(page.getByLabel("Row limit").locator("option")).toHaveCount(3);
  await expect(shown("Row limit")).toHaveText("Up to 10,000 rows");
});

test("a typed query is kept, and is the one that is linked", async ({ page, demo }) => {
  const editor = page.getByRole("textbox", { name: "Query" });
  await page.goto(`${demo.url}/sql`);
  await run(page, "SELECT 1 AS first");
  await editor.fill("SELECT 2 AS typed");
  await card(page, "Views").getByText("counter_values", { exact: true }).click();
  await page.getByRole("link", { name: "Show rows" }).click();
  await expect(headline(page)).toContainText("100 rows");
  await expect(editor).toHaveValue("SELECT 2 AS typed");
  await editor.fill("SELECT 3 AS linked");
  await page.goto(await copyLink(page));
  await expect(editor).toHaveValue("SELECT 3 AS linked");
});

test("numbers are searched, and ids have no separators", async ({ page, demo }) => {
  await page.goto(`${demo.url}/sql`);
  await run(
    page,
    "WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 40) SELECT 12000 + i AS dispatch_id, 5000 * i AS ns FROM n",
  );
  const result = card(page, "Result");
  await result.getByRole("searchbox").fill("185000");
  await expect(result.locator("tbody td")).toHaveText(["12037", "185,000"]);
});
