import { card, expect, openTab, sample, test, violations } from "./support/index.js";

const names = (page) => page.locator("table.runs .run-link a");

test("runs are searched, filtered and sorted", async ({ page, demo }) => {
  await page.goto(demo.url);
  await page.getByRole("searchbox").fill("candidate 2");
  await expect(names(page).first()).toContainText("candidate");
  await page.getByRole("searchbox").fill("");
  await page.getByLabel("Architecture").selectOption("gfx908");
  await expect(names(page)).toHaveText(["tinyformer MI100"]);
  await page.getByLabel("Architecture").selectOption("");
  await page.getByLabel("Format").selectOption("rocpd");
  await page.getByLabel("Filter by tag").selectOption("version=candidate");
  await page.getByRole("button", { name: "Run", exact: true }).click();
  await expect(names(page)).toHaveText([1, 2, 3].map((repeat) => `tinyformer MI300X candidate ${repeat}`));
  expect(await violations(page)).toEqual([]);
});

test("a run is renamed, tagged and given a device", async ({ page, server, refusals }) => {
  refusals.push(400);
  server.cli("import", sample("hipprof-bw1000"));
  await page.goto(server.url);
  await page.getByRole("button", { name: "Set device" }).click();
  const form = page.getByRole("dialog");
  await form.getByLabel("Name").fill("tuned");
  await form.getByLabel("Model").fill("BW1000");
  await form.getByLabel("Tags").fill("branch=main");
  await form.getByLabel("Notes").fill("after the merge");
  await form.getByLabel("Architecture").fill("mi300");
  await form.getByRole("button", { name: "Save" }).click();
  await expect(form.getByRole("alert")).toContainText("gfx");
  await form.getByLabel("Architecture").fill("gfx936");
  await form.getByRole("button", { name: "Save" }).click();
  await expect(names(page)).toHaveText(["tuned"]);
  expect(server.cli("runs")).toMatchObject([
    { name: "tuned", arch: ["gfx936"], products: ["BW1000"], tags: { branch: "main" }, notes: "after the merge" },
  ]);
});

test("ticked runs are edited together, deleted and brought back", async ({ page, server, refusals }) => {
  refusals.push(410);
  const { runs } = server.cli("import", sample("rocpd-mi100"), sample("rocpd-mi250x"));
  await page.goto(server.url);
  await page.getByLabel("Tick all runs on this page").check();
  const ticked = page.getByRole("region", { name: "Ticked runs" });
  await ticked.getByRole("button", { name: "Edit" }).click();
  await page.getByRole("dialog").getByLabel("Project").fill("solver");
  await page.getByRole("dialog").getByRole("button", { name: "Save" }).click();
  await expect(page.locator("tbody .chip", { hasText: "solver" })).toHaveCount(2);

  await ticked.getByRole("button", { name: "Delete" }).click();
  await expect(names(page)).toHaveCount(0);
  await page.getByRole("button", { name: "Undo" }).click();
  await expect(names(page)).toHaveCount(2);

  server.cli("delete", runs[0].id);
  await page.goto(`${server.url}/compare?base=${runs[0].id}&candidate=${runs[1].id}`);
  await expect(page.getByRole("alert")).toContainText(`${runs[0].name}deleted`);
});

test("Ctrl-K finds runs and kernels, and ? lists the keys", async ({ page, demo }) => {
  await page.goto(demo.url);
  await names(page).first().waitFor();
  for (const [words, title] of [
    ["tinyformer mi100", "tinyformer MI100"],
    ["swiglu", "swiglu"],
  ]) {
    await page.keyboard.press("Control+k");
    await page.getByRole("combobox", { name: "Find a run, a kernel or a view" }).fill(words);
    await expect(page.getByRole("dialog").getByRole("option").first()).toContainText(title);
    await page.keyboard.press("Enter");
    await expect(page.getByRole("heading", { level: 1 })).toContainText(title);
  }
  await page.keyboard.press("?");
  await expect(page.getByRole("dialog")).toContainText("Search this page");
  expect(await violations(page)).toEqual([]);
});

test("a dialog is ready for typing, and tags may share a line", async ({ page, server }) => {
  server.cli("import", sample("hipprof-bw1000"), "--name", "tuned");
  await page.goto(server.url);
  await page.getByRole("button", { name: "Set device" }).click();
  await expect(page.getByRole("dialog").getByLabel("Model")).toBeFocused();
  await page.keyboard.type("BW1000\n");
  await expect(page.locator("table.runs")).toContainText("BW1000");
  await page.getByRole("button", { name: "Edit tuned" }).click();
  await page.getByRole("dialog").getByLabel("Tags").fill("a=1, b=2\nsizes=8, 16");
  await page.getByRole("dialog").getByRole("button", { name: "Save" }).click();
  await expect.poll(() => server.cli("runs")[0].tags).toEqual({ a: "1", b: "2", sizes: "8, 16" });
});

test("a page past the last shows the last", async ({ page, demo }) => {
  await page.goto(`${demo.url}/?arch=gfx908&page=2`);
  await expect(names(page)).toHaveText(["tinyformer MI100"]);
  const run = await demo.id("tinyformer MI300X two ranks");
  await page.goto(`${demo.url}/runs/${run}?rank=1&kernels.page=9`);
  await card(page, "Kernels").getByRole("link", { name: "flash_attention" }).click();
  await openTab(page, "Dispatches");
  await page.goto(`${page.url()}&page=9`);
  await expect(card(page, "Dispatches").locator("tbody tr").first()).toBeVisible();
});

test("Ctrl-K lists an exact title first", async ({ page, server }) => {
  for (const name of ["gemm", ...[1, 2, 3, 4, 5, 6].map((at) => `gemm ${at}`)])
    server.importKernels(name, { [name]: 9 });
  await page.goto(server.url);
  await names(page).first().waitFor();
  await page.keyboard.press("Control+k");
  await page.getByRole("combobox", { name: "Find a run, a kernel or a view" }).fill("gemm");
  await expect(page.getByRole("option").first().locator(".title")).toHaveText("gemm");
});

test("ticked repeats are compared by the tag that divides them, the older first", async ({ page, demo }) => {
  await page.goto(`${demo.url}/?format=rocpd&q=${encodeURIComponent("MI300X repeat= version=")}`);
  await page.getByLabel("Tick all runs on this page").check();
  await page.getByRole("link", { name: /^Compare by (commit|version)$/ }).click();
  await expect(page.locator(".side")).toHaveCount(3);
  await expect(page.locator(".side").first()).toContainText("baseline");
  await page.getByRole("button", { name: "Choose the runs of A" }).click();
  await expect(page.getByRole("dialog").getByRole("checkbox", { checked: true })).toHaveCount(3);
});
