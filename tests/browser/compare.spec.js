// In the samples' candidate, flash_attention is 25% slower with more registers, swiglu is faster, and softmax_rows is
// renamed softmax_online.
import { readFileSync } from "node:fs";
import { card, copyLink, expect, expectRow, headline, row, settled, test, violations } from "./support/index.js";

const rows = (page) => card(page, "Kernels, by time gained or lost");

async function openComparison(page, demo, candidate = "candidate") {
  const side = async (version) => {
    const ids = [1, 2, 3].map((repeat) => demo.id(`tinyformer MI300X ${version} ${repeat}`));
    return (await Promise.all(ids)).join(",");
  };
  await page.goto(`${demo.url}/compare?base=${await side("baseline")}&candidate=${await side(candidate)}`);
}

test("repeats are picked, judged, and opened to the cause", async ({ page, demo }) => {
  await page.goto(`${demo.url}/compare`);
  await page.getByRole("button", { name: "1. Choose the baseline" }).click();
  for (const version of ["baseline", "candidate"]) {
    const picker = page.getByRole("dialog", { name: version });
    await picker.getByRole("searchbox").fill(`rocpd MI300X repeat= version=${version}`);
    await expect(picker.locator(".choice")).toHaveCount(3);
    await picker.getByRole("button", { name: "Tick all shown" }).click();
    await picker.getByRole("button", { name: "Use 3 runs" }).click();
  }
  await expect(headline(page)).toContainText(/A step is .* slower.*flash_attention/);
  await expect(page.locator(".second-headline")).toContainText(/slower in kernel time.*swiglu/);
  await expect(card(page, "Where the change comes from")).toContainText("Slower");
  await expectRow(rows(page), "flash_attention", { Verdict: "slower" });
  await expectRow(rows(page), "swiglu", { Verdict: "faster" });
  await expectRow(rows(page), "residual_add", { Verdict: expect.stringMatching(/unchanged|inconclusive/) });
  await expectRow(card(page, "What else differs"), "commit", { A: "3f9c2ab", B: "b71e04d" });

  await row(rows(page), "flash_attention").getByRole("button", { name: "Details" }).click();
  await expect(card(page, "Distributions").locator(".drawing svg")).toBeVisible();
  await expectRow(card(page, "Per dispatch, largest change first"), "Vector registers", { A: "128", B: "192" });
  expect(await violations(page)).toEqual([]);
});

test("a slowdown that no kernel shows has its cause on the first screen", async ({ page, demo }) => {
  await openComparison(page, demo, "logging");
  await expect(headline(page)).toContainText(/although kernel time is about the same.*waits longer for the host/);
  const waterfall = card(page, "Where the change comes from");
  await expect(headline(page)).toBeInViewport();
  await expect(waterfall).toContainText("Idle: host late");
  await expectRow(card(page, "Totals"), "Step", { A: "2.58 ms", B: "3.57 ms", Verdict: "slower" });
  await settled(page);
  expect(await violations(page)).toEqual([]);

  await waterfall.getByLabel("Which time").selectOption("total");
  await expect(waterfall).toContainText("Change in kernel time");
  await page.getByLabel("Steps", { exact: true }).selectOption("typical");
  await expectRow(rows(page), "flash_attention", { "Dispatches A": "2", "Dispatches B": "2" });
});

test("pairs, filters and the warm-up are kept in the link", async ({ page, demo }) => {
  await openComparison(page, demo);
  await expectRow(rows(page), "softmax_online", { Verdict: "added" });
  await page
    .getByRole("region", { name: "Suggested pairs" })
    .getByRole("button", { name: "Pair", exact: true })
    .click();
  await expect(row(rows(page), "softmax_rows")).toContainText("paired by hand");
  await page.getByLabel("Warm-up").selectOption("1");
  await page.getByLabel("Hide set-up kernels").check();
  await expect(page.getByRole("group", { name: "Hidden" })).toContainText("fillBuffer");
  await page.getByLabel("Filter by text or /pattern/").fill("/softmax|swiglu/");
  await expect(rows(page).locator("tbody tr")).toHaveCount(2);

  const link = await copyLink(page);
  await page.goto("about:blank");
  await page.goto(link);
  await expect(rows(page).locator("tbody tr")).toHaveCount(2);
  await expectRow(rows(page), "softmax_online", { "Dispatches A": "11", "Dispatches B": "11" });
});

test("a side named by tag is copied as its runs", async ({ page, demo }) => {
  const sides = new URLSearchParams({ base: "version=baseline,repeat=1", candidate: "version=candidate" });
  await page.goto(`${demo.url}/compare?${sides}`);
  await expect(page.locator(".side").last()).toContainText("3 repeats");
  const copied = new URL(await copyLink(page)).searchParams;
  expect(copied.get("base")).toBe(await demo.id("tinyformer MI300X baseline 1"));
  expect(copied.get("candidate").split(",")).toContain(await demo.id("tinyformer MI300X candidate 3"));
});

test("different GPUs get ratios and a note", async ({ page, demo }) => {
  const ids = await Promise.all(["MI100", "MI250X", "BW1000"].map((gpu) => demo.id(`tinyformer ${gpu}`)));
  await page.goto(`${demo.url}/compare?base=${ids[0]}&candidate=${ids[1]}&candidate=${ids[2]}`);
  await expect(page.getByRole("note", { name: "Notes" }).first()).toContainText("different GPUs");
  await expectRow(rows(page), "flash_attention", { "Total C": "25.2 ms" });
  await expect(page.locator(".verdict")).toHaveCount(0);
});

test("the exported report opens with no server", async ({ page, demo }, details) => {
  await openComparison(page, demo);
  const sentence = await headline(page).innerText();
  const download = async (title, name) => {
    await page.getByText("Export", { exact: true }).click();
    const [file] = await Promise.all([page.waitForEvent("download"), page.getByRole("link", { name: title }).click()]);
    await file.saveAs(details.outputPath(name));
    return details.outputPath(name);
  };
  expect(readFileSync(await download("CSV", "rows.csv"), "utf8")).toMatch(/flash_attention.*slower/);
  expect(readFileSync(await download("Markdown", "report.md"), "utf8")).toMatch(/\|.*flash_attention.*slower/);
  const report = await download("Report with charts", "report.html");

  const requests = [];
  page.on("request", (request) => requests.push(request.url()));
  await page.goto(`file://${report}`);
  await expect(page.locator("body")).toContainText(sentence);
  await expect(page.locator("svg", { hasText: "flash_attention" }).first()).toBeVisible();
  expect(requests).toEqual([`file://${report}`]);
});

test("a rank is compared without its warm-up", async ({ page, demo }) => {
  const id = await demo.id("tinyformer MI300X two ranks");
  await page.goto(`${demo.url}/compare?base=${id}&candidate=${id}&warmup=1`);
  await page.getByRole("combobox", { name: "Rank" }).selectOption("1");
  await expect(page).toHaveURL(/warmup=1&rank=1/);
  await settled(page);
  await expect(rows(page)).toBeVisible();
});

test("a warm-up that only a link sets is shown as it is", async ({ page, demo }) => {
  await openComparison(page, demo);
  await page.goto(`${page.url()}&warmup=5`);
  await expect(page.getByLabel("Warm-up").locator("option:checked")).toHaveText("Skip the first 5");
});

test("the pager and the rows agree while a row is open", async ({ page, server }) => {
  const [base, candidate] = [1, 2].map((factor) => {
    const line = (_, at) =>
      `KERNEL_DISPATCH,Agent 1,${at + 1},kernel_${at},${at * 9000},${at * 9000 + factor * (at + 9)}`;
    const header = "Kind,Agent_Id,Dispatch_Id,Kernel_Name,Start_Timestamp,End_Timestamp";
    const files = { "1_kernel_trace.csv": [header, ...Array.from({ length: 60 }, line), ""].join("\n") };
    return server.cli("import", server.write(`run${factor}`, files)).runs[0].id;
  });
  const openers = rows(page).getByRole("button", { name: "Details" });
  const expectPage = async (range, count) => {
    await expect(rows(page).locator(".pager").last()).toContainText(`${range} of 60`);
    await expect(openers).toHaveCount(count);
  };
  await page.goto(`${server.url}/compare?base=${base}&candidate=${candidate}&rows.page=2`);
  await openers.first().click();
  await expect(page).toHaveURL(/open=/);
  await page.goto(page.url().replace("&rows.page=2", ""));
  await expectPage("51 to 60", 10);
  await rows(page).getByRole("button", { name: "Previous" }).last().click();
  await expectPage("1 to 50", 50);
});

test("the table shows and downloads the interval", async ({ page, demo }) => {
  await openComparison(page, demo);
  await expectRow(rows(page), "flash_attention", {
    "Per call, 95%": expect.stringMatching(/^[\d.]+× to [\d.]+× slower$/),
  });
  const save = rows(page).getByRole("button", { name: "CSV" });
  const [file] = await Promise.all([page.waitForEvent("download"), save.click()]);
  expect(readFileSync(await file.path(), "utf8")).toMatch(/flash_attention.*,[\d.]+ to [\d.]+,slower/);
});

test("more runs than fit are refused, and none is dropped", async ({ page, demo }) => {
  await page.goto(`${demo.url}/runs/${await demo.id("tinyformer MI100")}`);
  await page.getByRole("button", { name: "Compare with…" }).click();
  const picker = page.getByRole("dialog");
  for (let at = 0; at < 8; at++) await picker.getByRole("checkbox").nth(at).check();
  await expect(picker.getByRole("alert")).toHaveText("At most 8 runs stand side by side; untick 1.");
  await expect(picker.getByRole("button", { name: "Use 8 runs" })).toBeDisabled();
  await picker.getByRole("checkbox").first().uncheck();
  await expect(picker.getByRole("button", { name: "Use 7 runs" })).toBeEnabled();
});

test("a saved comparison is offered, and its verdicts are in view at 1024 px", async ({ page, demo }) => {
  await page.setViewportSize({ width: 1024, height: 900 });
  await page.goto(`${demo.url}/compare`);
  await card(page, "Saved comparisons").getByRole("link", { name: "Did the change help?" }).click();
  const verdict = await page.locator(".compared .verdict.slower").first().boundingBox();
  expect(verdict.x + verdict.width).toBeLessThan(1000);
});
