import { expect, sample, test, violations } from "./support/index.js";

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
