// What is saved, linked or downloaded says what it covers.
import { card, copyLink, downloaded, expect, sample, settled, test, violations } from "./support/index.js";

const banner = (page) => page.getByRole("complementary", { name: "Saved view" });
const saved = async (server, link) =>
  `${server.url}/v/${(await server.send("POST", "views", { title: "My title", link })).id}`;
const nights = (server, kernel, count) =>
  Array.from({ length: count }, (_, at) =>
    server.importKernels(`${kernel}-${at}`, { [kernel]: 100 + at }, "--tag", `size=${at + 1}`),
  );

test("a saved trend says that a run is gone, and goes on with the same program", async ({ page, server, refusals }) => {
  refusals.push(404);
  const [first] = nights(server, "gemm", 3);
  nights(server, "fft", 4);
  const link = await saved(server, `trends?workload=${first}`);
  server.cli("delete", "--purge", first);
  await page.goto(link);
  await expect(page.getByRole("alert")).toContainText(`${first}removed for good`);
  await expect(page.getByRole("button", { name: "Restore" })).toHaveCount(0);
  await page.getByRole("link", { name: "Go on without it" }).click();
  await expect(card(page, "Runs").getByRole("link")).toHaveText([/gemm-[12]/, /gemm-[12]/]);
  await expect(banner(page)).toBeHidden();
});

test("a saved ensemble shows no other numbers until the reader chooses", async ({ page, server }) => {
  const ids = nights(server, "gemm", 3);
  const link = await saved(server, "ensembles?x=size");
  const points = card(page, "Points").locator("tbody tr");
  server.cli("delete", ids[1]);
  await page.goto(link);
  await expect(page.getByRole("alert")).toContainText("gemm-1");
  await page.locator(".ensemble").waitFor({ state: "attached" });
  await expect(page.locator(".ensemble")).toBeHidden();
  expect(await violations(page)).toEqual([]);
  await page.getByRole("link", { name: "Go on without it" }).click();
  await expect(points).toHaveCount(2);
  await page.goBack();
  await page.getByRole("button", { name: "Restore" }).click();
  await expect(points).toHaveCount(3);
  await expect(banner(page)).toContainText("My title");
});

test("every link that names a deleted run can go on without it", async ({ page, server, refusals }) => {
  refusals.push(410);
  const [a, b, c] = nights(server, "gemm", 3);
  server.cli("delete", b);
  for (const [link, rest] of [
    [`compare?base=${a},${b}&candidate=${c}`, `compare?base=${a}&candidate=${c}`],
    [`architectures?run=${a}&run=${b}&run=${c}`, `architectures?run=${a}&run=${c}`],
    [`benchmarks?run=${b}&run=${c}`, `benchmarks?run=${c}`],
    [`runs/${a}?tab=roofline&overlay=${b}`, `runs/${a}?tab=roofline`],
  ]) {
    await page.goto(`${server.url}/${link}`);
    await expect(page.locator(".missing-runs")).toContainText("gemm-1");
    await expect(page.getByRole("link", { name: "Go on without it" })).toHaveAttribute("href", rest);
  }
});

test("a saved title stays while the view is read, and goes when it is changed", async ({ page, server }) => {
  const [a, b] = nights(server, "gemm", 2);
  await page.goto(await saved(server, `compare?base=${a}&candidate=${b}`));
  await page.getByRole("button", { name: "Details" }).click();
  await expect(card(page, "Distributions")).toBeVisible();
  await expect(banner(page)).toContainText("My title");
  await page.getByRole("button", { name: "Make B the baseline" }).click();
  await expect(banner(page)).toBeHidden();
  await page.goBack();
  await expect(banner(page)).toContainText("My title");
  await page.getByRole("searchbox", { name: "Filter" }).pressSequentially("gemm");
  await expect(banner(page)).toBeHidden();
  await expect(page).toHaveURL(/filter=gemm/);
  expect(await copyLink(page)).not.toContain("saved=");
});

test("no page drops its saved title by itself", async ({ page, demo }) => {
  for (const { id, title } of (await demo.api("views")).items) {
    await page.goto(`${demo.url}/v/${id}`);
    await page.locator(".headline").first().waitFor();
    await settled(page);
    await expect(banner(page)).toContainText(title);
  }
});

const download = (scope, format) => downloaded(scope.getByRole("button", { name: format, exact: true }).first());

/** The last row of a card's CSV by its headings, after a check that every row has as many cells as the header. */
async function lastRow(scope) {
  const rows = [[]];
  for (const [, quoted, bare, end] of (await download(scope, "CSV")).matchAll(
    /(?:"((?:[^"]|"")*)"|([^,\n]*))([,\n])/gy,
  )) {
    rows.at(-1).push(quoted?.replaceAll('""', '"') ?? bare);
    if (end === "\n") rows.push([]);
  }
  rows.pop();
  expect(new Set(rows.map((row) => row.length)).size).toBe(1);
  return Object.fromEntries(rows[0].map((heading, at) => [heading, rows.at(-1)[at]]));
}

test("a comparison's downloads name its runs, GPUs, filter and hidden rows", async ({ page, server }) => {
  const base = server.importKernels("a<b>", { mm_a: 100, mm_b: 100, copy: 50 }, "--device", "H100");
  const candidate = server.importKernels("new", { mm_a: 300, mm_b: 200, copy: 50 }, "--device", "MI300X");
  await page.goto(`${server.url}/compare?base=${base}&candidate=${candidate}&filter=mm`);
  await page.getByLabel("Tick mm_b").check();
  await page.getByRole("button", { name: "Hide", exact: true }).click();
  await page.getByRole("group", { name: "Hidden" }).waitFor();
  const row = await lastRow(card(page, "Kernels, by time gained or lost"));
  expect(Object.entries(row)[0]).toEqual(["Kernel", "mm_a"]);
  expect(row).toMatchObject({ "Scope: Filter": expect.stringContaining("mm"), "Scope: Runs of A": `a<b> (${base})` });
  const svg = await download(card(page, "Durations"), "SVG");
  const read = (svg) => new DOMParser().parseFromString(svg, "image/svg+xml").documentElement.textContent;
  const chartRow = await lastRow(card(page, "Durations"));
  for (const text of [Object.values(row).join(), Object.values(chartRow).join(), await page.evaluate(read, svg)]) {
    for (const part of ["a<b>", "H100", "MI300X", "mm_b"]) expect(text).toContain(part);
  }
  expect(svg).toMatch(/Filter: .?mm/);
});

test("a download names the rank and search that narrowed it, and no others", async ({ page, server }) => {
  const [run] = server.cli("import", sample("rocpd-mi300x-two-ranks")).runs;
  await page.goto(`${server.url}/runs/${run.id}?rank=1&kernels.q=attention`);
  expect(await lastRow(card(page, "Kernels"))).toMatchObject({
    "Scope: Runs": `${run.name} (${run.id})`,
    "Scope: GPUs": expect.stringContaining("gfx942"),
    "Scope: Rank": "1",
    "Scope: Search in the table": "attention",
  });
  await page.goto(`${server.url}/runs/${run.id}?rank=1&tab=ranks`);
  expect(Object.keys(await lastRow(card(page, "Imbalance"))).filter((name) => name.startsWith("Scope"))).toEqual([
    "Scope: Runs",
    "Scope: GPUs",
  ]);
});

test("every chart and table of the tour names its runs and GPUs", async ({ page, demo }) => {
  test.slow();
  const links = [...(await demo.api("views")).items.map((view) => view.link), "benchmarks"];
  let checked = 0;
  for (const link of links) {
    await page.goto(`${demo.url}/${link}`);
    await page.locator(".headline").first().waitFor();
    await settled(page);
    for (const region of await page.locator("section.card", { has: page.getByRole("button", { name: "CSV" }) }).all()) {
      const headings = Object.keys(await lastRow(region)).join();
      expect(headings, link).toMatch(/Scope: Runs.*Scope: GPU/);
      checked += 1;
      // Chromium drops downloads that come faster than ten a second.
      await page.waitForTimeout(120);
    }
  }
  expect(checked).toBeGreaterThan(20);
});
