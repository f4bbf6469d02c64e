// What is on the first screen, how pages fit narrow windows, and names in other scripts.
import { card, downloaded, expect, openTab, row, settled, test } from "./support/index.js";

const rows = (page) => card(page, "Kernels, by time gained or lost");
const top = async (locator) => (await locator.boundingBox()).y;
const pair = async (demo) =>
  `compare?base=${await demo.id("tinyformer MI300X baseline 1")}&candidate=${await demo.id("tinyformer MI300X candidate 1")}`;

test("the table and the tracks start in the upper part of the window", async ({ page, demo }) => {
  await page.goto(`${demo.url}/${await pair(demo)}`);
  await settled(page);
  expect(await top(rows(page))).toBeLessThan(500);
  await expect(card(page, "A typical step of each").locator(".chart")).toContainText(/A.*B/s);
  await row(rows(page), "flash_attention").locator(".name").click();
  await expect(rows(page).locator("tr.detail")).toContainText(/scratch/i);

  await page.goto(`${demo.url}/runs/${await demo.id("tinyformer MI300X baseline 1")}`);
  await openTab(page, "Timeline");
  await settled(page);
  expect(await top(page.locator(".tracks"))).toBeLessThan(500);
  await page.getByRole("button", { name: "Full window" }).click();
  await expect.poll(() => card(page, "Timeline").boundingBox()).toEqual({ x: 0, y: 0, width: 1440, height: 900 });
  await page.keyboard.press("Escape");
  await expect.poll(() => top(card(page, "Timeline"))).toBeGreaterThan(100);
});

test("no page scrolls sideways, and verdicts and names stay readable", async ({ page, demo }) => {
  const run = await demo.id("tinyformer MI300X baseline 1");
  for (const width of [390, 768, 1024, 1280]) {
    await page.setViewportSize({ width, height: 900 });
    for (const link of ["trends", "ensembles", "sql", `runs/${run}`, `runs/${run}/timeline`, "", await pair(demo)]) {
      await page.goto(`${demo.url}/${link}`);
      await settled(page);
      expect(await page.evaluate(() => document.documentElement.scrollWidth), `${link} at ${width}`).toBe(width);
      if (link === "") {
        const name = page.locator("table.runs .run-link a").first();
        expect(await name.evaluate((name) => name.scrollWidth - name.clientWidth), `at ${width}`).toBe(0);
      }
    }
    const hidden = await rows(page)
      .locator(".scroller")
      .evaluate((table) => table.scrollWidth - table.clientWidth);
    expect(hidden, `at ${width}`).toBe(0);
  }
});

test("the slowest dispatch has its exact time and place, and the CSV has them all", async ({ page, demo }) => {
  await page.goto(`${demo.url}/runs/${await demo.id("tinyformer MI300X baseline 1")}`);
  const most = (await demo.api(`runs/${await demo.id("tinyformer MI300X baseline 1")}/kernels`)).items.find(
    ({ calls }) => calls > 50,
  );
  await page.goto(`${page.url()}/kernels/${most.key}`);
  await openTab(page, "Dispatches");
  await page.getByRole("button", { name: "Slowest first" }).click();
  const first = card(page, "Dispatches").locator("tbody tr").first();
  await expect(first).toContainText(most.max_ns.toLocaleString("en"));
  const csv = await downloaded(card(page, "Dispatches").getByRole("button", { name: "CSV" }));
  expect(csv.trim().split("\n")).toHaveLength(most.calls + 1);
  await first.getByTitle("Show it on the timeline").click();
  await expect(page.locator(".tracks")).toBeVisible();
});

test("what differs is shown for every side, however long the rest is", async ({ page, server }) => {
  const flags = (level) => `flags=${"-Wall ".repeat(20)}-O${level}${" -pipe".repeat(20)}`;
  const [base, ...others] = [0, 1, 2, 3, 4].map((at) =>
    server.importKernels(`r${at}`, { k: 90 + at }, "--tag", flags(at)),
  );
  await page.goto(`${server.url}/compare?base=${base}&${others.map((id) => `candidate=${id}`).join("&")}`);
  const marks = row(card(page, "What else differs"), "flags").locator("b");
  await expect(marks).toHaveText([/0/, /1/, /2/, /3/, /4/]);
  await marks.last().scrollIntoViewIfNeeded();
  await expect(marks.last()).toBeInViewport({ ratio: 1 });
});

test("Chinese names are kept in pages, charts and exports", async ({ page, server }) => {
  const [slow, steady] = ["矩阵乘法内核", "层归一化与残差相加的融合内核第二版本在海光加速卡上的实现方式之一"];
  const base = server.importKernels("优化前", { [slow]: 9000, [steady]: 4000 }, "--project", "海光调优");
  const candidate = server.importKernels("优化后", { [slow]: 3000, [steady]: 4000 }, "--tag", "备注=分块");
  await page.goto(`${server.url}/?q=${encodeURIComponent("分块")}`);
  await expect(page.locator("table.runs .run-link a")).toHaveText(["优化后"]);
  await page.goto(`${server.url}/compare?base=${base}&candidate=${candidate}`);
  await expect(page.locator(".second-headline")).toContainText(slow);
  const chart = card(page, "Durations");
  await settled(page);
  const edge = (await chart.boundingBox()).x;
  const labels = await chart.locator("svg text", { hasText: /层归一化|矩阵/ }).all();
  expect(labels).toHaveLength(2);
  for (const label of labels) expect((await label.boundingBox()).x).toBeGreaterThanOrEqual(edge);

  const files = [];
  for (const name of ["SVG", "CSV"]) files.push(await downloaded(chart.getByRole("button", { name, exact: true })));
  for (const name of ["Report with charts (HTML)", "Markdown", "CSV"]) {
    await page.getByText("Export", { exact: true }).click();
    files.push(await downloaded(page.getByRole("link", { name, exact: true })));
  }
  for (const text of files) for (const name of [slow, "优化前", "优化后"]) expect(text).toContain(name);
});
