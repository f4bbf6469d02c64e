// A selection in the address is applied, carried on by links, and named where a page has no control for it.
import { expect, headline, openTab, sample, test, tile, violations } from "./support/index.js";

const twoRanks = (server) => server.cli("import", sample("rocpd-mi300x-two-ranks")).runs[0].id;
const notice = (page) => page.getByRole("note", { name: "Selection" });

test("links from a run to its kernel, back, and from a comparison keep the selection", async ({ page, server }) => {
  const id = twoRanks(server);
  await page.goto(`${server.url}/runs/${id}?rank=1&warmup=1`);
  const { dispatches } = await server.api(`runs/${id}?rank=1&warmup=1`);
  await expect(tile(page, "Dispatches")).toContainText(dispatches.toLocaleString("en"));
  await expect(notice(page)).toContainText("Warm-up left out: 1");
  expect(await violations(page)).toEqual([]);
  await page.locator("tbody a.name").first().click();
  await expect(page).toHaveURL(/kernels\/\w+\?rank=1&warmup=1$/);
  await page.locator(".run-link a").click();
  await expect(page).toHaveURL(new RegExp(`runs/${id}\\?rank=1&warmup=1$`));
  await openTab(page, "Call tree");
  await expect(page.getByText("This tab is not filtered by warmup")).toBeVisible();
  await notice(page).getByRole("link", { name: "Clear" }).click();
  await expect(page).toHaveURL(/\?rank=1&tab=regions$/);

  await page.goto(`${server.url}/compare?base=${id}&candidate=${id}&rank=1&filter=e`);
  await expect(page.locator(`a[href="runs/${id}?rank=1"]`)).toHaveCount(2);
});

test("a selection that cannot be met says why, and can be cleared", async ({ page, server, refusals }) => {
  refusals.push(400);
  const id = twoRanks(server);
  await page.goto(`${server.url}/runs/${id}?rank=0&device=1`);
  await expect(headline(page)).toContainText("Rank 0 did not use GPU");
  await expect(page.getByText("No kernel is in this selection")).toBeVisible();
  await page.goto(`${server.url}/compare?base=${id}&candidate=${id}&hide=typo`);
  await expect(page.getByRole("alert")).toContainText("typo");
  await page.getByRole("link", { name: "Clear the selection" }).click();
  await expect(headline(page)).toBeVisible();
  await page.goto(`${server.url}/sql?rank=1`);
  await expect(page.getByText("rank has no meaning on this page")).toBeVisible();
});
