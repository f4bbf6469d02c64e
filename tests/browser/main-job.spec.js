// Upload, read, compare and share. The expected values are the generator's own, from workloads/expected.json.
import { card, copyLink, expect, expectRow, headline, openTab, row, sample } from "./support/index.js";
import { settled, test, tile, upload, watchConsole } from "./support/index.js";

const folders = [
  { folder: "rocpd-mi300x-baseline-1", attention: "9.40 ms" },
  { folder: "hipprof-bw1000", attention: "25.2 ms" },
  { folder: "caliper-mi300x-activity", attention: "9.43 ms" },
];

test("three formats are uploaded and compared, and the link outlives the server", async ({ page, server, browser }) => {
  await page.goto(server.url);
  for (const { folder, attention } of folders) {
    await upload(page, sample(folder));
    await expect(headline(page)).toContainText("Imported 1 run");
    await page.getByRole("link", { name: "Open the run" }).click();
    await expectRow(card(page, "Kernels"), "flash_attention", { Dispatches: "24", Total: attention });
    await expect(card(page, "Top kernels").locator("svg").last()).toContainText("flash_attention");
  }

  await page.getByRole("link", { name: "Runs", exact: true }).click();
  for (const format of ["rocpd", "hipprof"]) {
    await page.locator("tbody tr", { hasText: format }).getByRole("checkbox").check();
  }
  await page.getByRole("region", { name: "Ticked runs" }).getByRole("link", { name: "Compare" }).click();
  const rows = (page) => card(page, "Kernels, by time gained or lost");
  await expectRow(rows(page), "flash_attention", {
    "Total A": "9.40 ms",
    "Total B": "25.2 ms",
    "B against A": "2.68× slower",
  });

  await page.getByRole("button", { name: "Per call", exact: true }).click();
  await row(rows(page), "swiglu").getByRole("checkbox").check();
  await page.getByRole("button", { name: "Hide", exact: true }).click();
  await expect(page.getByRole("group", { name: "Hidden" })).toContainText("swiglu");
  await settled(page);
  const [link, seen] = [await copyLink(page), await page.locator("main").innerText()];

  await page.goto("about:blank");
  await server.stop();
  await server.start();
  const teammate = await (await browser.newContext()).newPage();
  const errors = watchConsole(teammate);
  await teammate.goto(link);
  await expectRow(rows(teammate), "flash_attention", { "Mean A": "392 µs", "Mean B": "1.05 ms" });
  await settled(teammate);
  expect(await teammate.locator("main").innerText()).toBe(seen);
  expect(errors).toEqual([]);
});

test("a kernel's page has its durations, dispatches and counters", async ({ page, demo }) => {
  const run = await demo.id("tinyformer MI300X counters");
  const kernels = (await demo.api(`runs/${run}/kernels`)).items;
  const attention = kernels.find((kernel) => kernel.name.includes("flash_attention"));
  await page.goto(`${demo.url}/runs/${run}`);
  await card(page, "Kernels").getByRole("link", { name: "flash_attention" }).click();
  await expect(tile(page, "Dispatches")).toHaveText(String(attention.calls));
  await openTab(page, "Durations");
  for (const title of ["Duration histogram", "Duration over dispatches"]) {
    await expect(card(page, title).locator(".drawing svg")).toBeVisible();
  }
  await openTab(page, "Dispatches");
  await expect(card(page, "Dispatches").locator("tbody tr")).toHaveCount(attention.calls);
  await openTab(page, "Counters");
  await expectRow(card(page, "Counters"), "SQ_WAVES", { Dispatches: String(attention.calls) });
  await page.goBack();
  await expect(card(page, "Dispatches")).toBeVisible();
});

test("the empty page loads the samples", async ({ page, server }) => {
  await page.goto(server.url);
  await page.getByRole("button", { name: "Load synthetic samples" }).click();
  await expect(page.locator("tbody tr", { hasText: "tinyformer MI100" })).toContainText("synthetic", {
    timeout: 60_000,
  });
});
