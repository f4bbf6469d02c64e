// Call trees, ranks, time series and ensembles. Heatflow's times follow the formulas in workloads/generate/cluster.py.
import { card, expect, expectRow, openTab, row, sample, test, tile, upload, violations } from "./support/index.js";

const choose = (page, label, option) => page.getByRole("combobox", { name: label }).selectOption({ label: option });
const headlines = (page) => page.locator(".headline");
const names = (table) => table.locator("tbody .name");

test("a call tree folds, zooms, flattens and shows the kernels under a region", async ({ page, demo }) => {
  await page.goto(`${demo.url}/runs/${await demo.id("heatflow eight ranks")}`);
  const tree = card(page, "Call tree");
  await expectRow(tree, "stencil", { "Host incl.": "6.00 s", "Host excl.": "6.00 s" });
  await expectRow(tree, "exchange_halos", { "Host incl.": "2.83 s", "Host excl.": "1.00 s" });
  expect(await violations(page)).toEqual([]);
  await tree.getByRole("button", { name: "Below time_step" }).click();
  await expect(names(tree)).toHaveText(["main", "time_step", "read_mesh"]);
  await page.goBack();

  const flame = card(page, "Flame graph: Host time").locator(".drawing");
  for (const key of ["ArrowDown", "ArrowDown", "Enter"]) await flame.press(key);
  await expect(page.getByRole("navigation", { name: "Branch" })).toHaveText("Whole tree›main›time_step");
  await expect(names(tree).first()).toHaveText("time_step");
  await page.getByRole("button", { name: "Flat" }).click();
  await expect(names(card(page, "All names")).first()).toHaveText("stencil");

  const id = await demo.id("tinyformer MI300X regions");
  await page.goto(`${demo.url}/runs/${id}?tab=regions`);
  await expect(card(page, "Flame graph: GPU time")).toBeVisible();
  await tree.getByRole("searchbox").fill("flash_attention");
  await expect(names(tree).nth(-2)).toHaveText("hipLaunchKernel");
  const kernel = (await demo.api(`runs/${id}/kernels`)).items.find(({ name }) => name.includes("flash_attention"));
  await expectRow(tree, "flash_attention", { Calls: String(kernel.calls), SQ_WAVES: expect.stringMatching(/\d/) });
  await row(tree, "flash_attention").getByRole("link").click();
  await expect(tile(page, "Dispatches")).toHaveText(String(kernel.calls));
});

test("the straggler is named, and its tables can be seen alone", async ({ page, demo }) => {
  await page.goto(`${demo.url}/runs/${await demo.id("heatflow eight ranks")}`);
  await openTab(page, "Ranks");
  await expect(headlines(page).last()).toContainText("Rank 5 is the straggler");
  await expect(card(page, "Work against the mean").locator("svg text", { hasText: "1.60×" }).first()).toBeVisible();
  await expectRow(card(page, "Imbalance"), "apply_boundaries", { "Max over mean": "1.60×", Max: "3.20 s" });
  expect(await violations(page)).toEqual([]);
  await card(page, "Ranks").getByRole("link", { name: "Rank 5" }).click();
  await expectRow(card(page, "Call tree"), "apply_boundaries", { "Host incl.": "3.20 s" });
  await choose(page, "Rank", "All ranks");
  await expectRow(card(page, "Call tree"), "apply_boundaries", { "Host incl.": "2.00 s" });
});

test("a rank's kernel page keeps to that rank", async ({ page, demo }) => {
  const id = await demo.id("tinyformer MI300X two ranks");
  const [{ short_name, calls }] = (await demo.api(`runs/${id}/kernels`)).items;
  await page.goto(`${demo.url}/runs/${id}`);
  await page.getByRole("combobox", { name: "Rank" }).selectOption("1");
  await expectRow(card(page, "Kernels"), short_name, { Dispatches: String(calls / 2) });
  await row(card(page, "Kernels"), short_name).getByRole("link").click();
  await expect(tile(page, "Dispatches")).toHaveText(String(calls / 2));
  await page.goBack();
  await openTab(page, "Timeline");
  await expect(page.getByText("This tab is not filtered by rank")).toBeVisible();
});

test("a run's figures say when they are sums over its processes", async ({ page, demo }) => {
  await page.goto(`${demo.url}/runs/${await demo.id("tinyformer MI300X two ranks")}`);
  await expect(page.locator(".tile", { hasText: "Top host call" })).toContainText("summed over 2 processes");
  await expect(tile(page, "Processes")).toHaveText("2");
  await page.getByRole("combobox", { name: "Rank" }).selectOption("1");
  await expect(page.locator(".tiles")).not.toContainText(/summed|Processes/);
});

test("an upload leads to its scaling, to a differential tree and to a time series", async ({ page, server }) => {
  await page.goto(server.url);
  await upload(page, sample("caliper-scaling"));
  await page.getByRole("link", { name: "Open as an ensemble" }).click();
  await page.getByRole("button", { name: "Strong scaling" }).click();
  await expect(headlines(page)).toContainText("efficiency is 50.0% at jobsize 64 on the worst line, blocking");
  expect(await violations(page)).toEqual([]);

  const filter = page.getByLabel("variant=overlapped");
  await filter.check();
  await expect(page.getByRole("heading", { level: 1 })).toContainText("4 of 8 runs");
  await expect(filter).toBeFocused();
  await expectRow(card(page, "Points"), "83.3%", { jobsize: "64", Time: "1.50 s", Ideal: "1.25 s" });
  await page.getByRole("button", { name: "Clear" }).click();
  await choose(page, "Kernel or region", "exchange_halos");
  await expect(card(page, "Time in exchange_halos by jobsize")).toBeVisible();

  for (const variant of ["blocking", "overlapped"]) await page.getByLabel(`Tick ${variant}, 64`).check();
  await card(page, "Points").getByRole("link", { name: "Compare" }).click();
  await expectRow(card(page, "Call trees"), "MPI_Waitall", { "Speed-up": "5.00× faster", Change: "−1.00 s" });
  await expect(card(page, "Differential flame graph")).toContainText("5.00× faster");
  expect(await violations(page)).toEqual([]);

  await page.getByRole("link", { name: "heatflow-blocking-64" }).click();
  await openTab(page, "Time series");
  await expect(headlines(page).last()).toContainText("the median Time is 190 ms; the highest is 475 ms");
  await expectRow(card(page, "Blocks"), "380 ms", { "First iteration": "500", "Iter/s": "263" });
  expect(await violations(page)).toEqual([]);
});
