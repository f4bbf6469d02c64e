// In the nightly samples, the region `attention` steps up on 2026-03-12.
import { card, expect, headline, sample, test, violations } from "./support/index.js";

test("a trend finds its change, which opens as a comparison", async ({ page, demo }) => {
  await page.goto(`${demo.url}/trends?q=study%3Dnightly`);
  await expect(headline(page)).toContainText(/2026-03-12.*attention/);
  await expect(card(page, "Changes").locator("li")).toHaveCount(1);
  expect(await violations(page)).toEqual([]);
  await page.getByRole("link", { name: "Compare before and after" }).click();
  await expect(headline(page)).toContainText(/slower.*attention/);
});

test("runs are excluded, and a new baseline starts", async ({ page, server }) => {
  const { runs } = server.cli("import", sample("caliper-nightly"));
  const on = (day) => runs.find((run) => run.date.startsWith(day));
  const tags = (run) => server.cli("runs").find(({ id }) => id === run.id).tags;
  await page.goto(`${server.url}/trends`);
  await expect(card(page, "Changes")).toContainText("2026-03-12");

  await page.getByLabel(`Exclude ${on("2026-03-12").name}`).click();
  await expect(card(page, "Changes")).toContainText("2026-03-13");
  expect(Object.keys(tags(on("2026-03-12")))).toHaveLength(1);
  await page.getByLabel(`Start a new baseline at ${on("2026-03-13").name}`).click();
  await expect(card(page, "Changes")).toHaveCount(0);
});

test("a saved view has a short link, and is listed", async ({ page, server }) => {
  const { runs } = server.cli("import", sample("rocpd-mi300x-baseline-1"), sample("rocpd-mi300x-candidate-1"));
  await page.goto(`${server.url}/compare?base=${runs[0].id}&candidate=${runs[1].id}&per=call`);
  await page.getByRole("button", { name: "Save view" }).click();
  await page.getByRole("dialog").getByLabel("Title").fill("Attention regressed");
  await page.getByRole("dialog").getByLabel("Note").fill("See the registers");
  await page.getByRole("button", { name: "Save and copy the link" }).click();
  await expect(page.locator(".toast")).toContainText("short link");
  const link = await page.evaluate(() => navigator.clipboard.readText());
  expect(link).toMatch(/\/v\/\w+$/);

  await page.goto(link);
  await expect(page.getByRole("complementary", { name: "Saved view" })).toContainText("See the registers");
  await expect(page.getByRole("button", { name: "Per call", exact: true })).toHaveAttribute("aria-pressed", "true");
  await page.getByRole("link", { name: "Saved", exact: true }).click();
  await expect(card(page, "Views")).toContainText("Attention regressed");
  expect(await violations(page)).toEqual([]);
  page.once("dialog", (dialog) => dialog.accept());
  await page.getByRole("button", { name: "Delete the view" }).click();
  await expect(page.getByRole("heading", { name: "No saved views yet" })).toBeVisible();
});

test("what was chosen for one workload does not follow to the next", async ({ page, demo }) => {
  await page.goto(`${demo.url}/trends?project=tinyformer&metric=SQ_WAVES`);
  await page.getByLabel("Workload").selectOption({ label: "tinyformer nightly (16)" });
  await expect(headline(page)).toContainText("2026-03-12");
  await expect(page).not.toHaveURL(/metric=/);
});

test("a new baseline keeps the split that showed the change", async ({ page, server }) => {
  for (let day = 1; day <= 7; day++) {
    for (const [compiler, ns] of Object.entries({ clang: day < 5 ? 4000 : 6000, gcc: 100 })) {
      const id = server.importKernels(`${compiler} ${day}`, { dot: 100 * ns + day }, "--tag", `compiler=${compiler}`);
      await server.send("PATCH", `runs/${id}`, { date: `2026-03-0${day}` });
    }
  }
  await page.goto(`${server.url}/trends?time=total`);
  await expect(headline(page)).toContainText("with clang became 1.50× slower");
  await page.getByLabel("Start a new baseline at clang 5").click();
  await expect(card(page, "Changes")).toHaveCount(0);
  await expect(page.getByLabel("A line per").locator("option:checked")).toHaveText("compiler");
});
