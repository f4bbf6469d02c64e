import { card, expect, expectRow, openTab, row, sample, settled, test, violations } from "./support/index.js";

const ATTENTION = "aten::_scaled_dot_product_flash_attention";

test("the first fix leads to its row of headroom, and a GEMM is ready for a tuner", async ({ page, demo }) => {
  await page.goto(`${demo.url}/runs/${await demo.id("tinyformer MI300X PyTorch")}`);
  await openTab(page, "What to fix");
  const first = card(page, "What to fix first").getByRole("listitem").first();
  await expect(first).toContainText(new RegExp(`${ATTENTION} reaches 1\\d% of peak.*up to`));
  await first.getByRole("link", { name: "See its efficiency" }).click();
  const table = card(page, "Headroom");
  await expectRow(table, ATTENTION, { Calls: "8", Peak: "FP16 matrix" });
  await expect(table).toContainText("68,719,476,736");
  await row(table, "m=6144").getByRole("button", { name: "Details" }).click();
  await expect(table).toContainText("-m 6144 -n 4096 -k 2048 --batch_count 1 --transA T --transB N -r f16_r");
  await expect(card(page, "Roofline").locator("svg").last()).toContainText("FP16 matrix");
  await settled(page);
  expect(await violations(page)).toEqual([]);
});

test("what to fix on the slower GPU is on the first screen of Compare and of Architectures", async ({ page, demo }) => {
  const [h100, mi300x] = await Promise.all(["H100", "MI300X"].map((gpu) => demo.id(`tinyformer ${gpu} PyTorch`)));
  for (const link of [`compare?base=${h100}&candidate=${mi300x}`, `architectures?run=${mi300x}&run=${h100}`]) {
    await page.goto(`${demo.url}/${link}`);
    await expect(page.getByText("On MI300X, fix attention first")).toBeInViewport();
    const table = card(page, "What to fix first on MI300X");
    await expect(table.locator("tbody tr").first()).toBeInViewport();
    await expectRow(table, "GEMM", { "From hardware": "1.32× faster" });
    await table.getByRole("button", { name: "In detail" }).click();
    await expect(table.locator("tbody tr").first()).toContainText(ATTENTION);
  }
});

test("a kernel without shapes is given its bytes, and the model is removed", async ({ page, server, refusals }) => {
  refusals.push(400);
  const [{ id }] = server.cli("import", sample("rocpd-mi300x-baseline-1")).runs;
  await page.goto(`${server.url}/runs/${id}?tab=efficiency`);
  await expect(page.getByText("The files have no tensor shapes")).toBeVisible();
  await page.getByRole("button", { name: /^Give .*swiglu/ }).click();
  await page.getByLabel("Least bytes").fill("48 * items");
  await page.getByRole("button", { name: "Save", exact: true }).click();
  await expect(page.getByRole("dialog")).toContainText("'items' is none of work_items");
  await page.getByLabel("Least bytes").fill("48 * work_items");
  await page.getByRole("button", { name: "Save", exact: true }).click();
  await expectRow(card(page, "Headroom"), "swiglu", { Peak: "Memory" });
  await page.getByRole("button", { name: /^Remove the model/ }).click();
  await expect(page.getByText("The files have no tensor shapes")).toBeVisible();
});
