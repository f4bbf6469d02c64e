import { card, expect, expectRow, headline, row, sample, settled, test, violations } from "./support/index.js";

const ATTENTION = "aten::_flash_attention_forward";

test("a run groups its kernels by operator and by kind", async ({ page, demo }) => {
  await page.goto(`${demo.url}/runs/${await demo.id("tinyformer MI300X PyTorch")}`);
  await page.getByRole("button", { name: "By operator" }).click();
  await expectRow(card(page, "Operators"), ATTENTION, { Kind: "attention", Calls: "8", Dispatches: "8" });
  await expect(page.getByText("Every kernel has its operator.")).toBeVisible();
  await row(card(page, "Operators"), ATTENTION).getByRole("button", { name: "Details" }).click();
  await expectRow(card(page, "Its kernels"), "attn_fwd", { "Input shapes": Array(3).fill("1×16×4096×128").join(", ") });
  await settled(page);
  expect(await violations(page)).toEqual([]);

  await page.getByRole("button", { name: "By module" }).click();
  await expectRow(card(page, "Modules"), "Linear", { Dispatches: "32" });
  await page.getByRole("button", { name: "By kind" }).click();
  await page.reload();
  await expectRow(card(page, "Kinds"), "GEMM", { Dispatches: "32" });
});

test("two vendors compare by operator, which opens to each side's kernels", async ({ page, demo }) => {
  const [base, candidate] = await Promise.all(["H100", "MI300X"].map((gpu) => demo.id(`tinyformer ${gpu} PyTorch`)));
  await page.goto(`${demo.url}/compare?base=${base}&candidate=${candidate}`);
  await expect(headline(page)).toContainText(/slower in elapsed time on AMD Instinct MI300X.*flash_attention/);
  await expect(page.locator(".second-headline").first()).toContainText(/slower in kernel time.* more in attention/);
  await row(card(page, "Operators, by time gained or lost"), "aten::mm")
    .getByRole("button", { name: "Details" })
    .click();
  await expectRow(card(page, "By input shape"), "4096×5632, 5632×2048", { "Calls A": "8", "Calls B": "8" });
  await expectRow(card(page, "Kernels on each side"), "nvjet", { Side: "A" });
  await expectRow(card(page, "Kernels on each side"), "Cijk", { Side: "B" });
  await settled(page);
  expect(await violations(page)).toEqual([]);

  await page.getByLabel("Compare by").selectOption("kinds");
  await expect(card(page, "Kinds, by time gained or lost").locator("tbody tr").first()).toContainText("attention");
});

test("a kernel's kind is corrected for everyone, and the correction is removed", async ({ page, server }) => {
  const [{ id }] = server.cli("import", sample("pytorch-mi300x")).runs;
  await page.goto(`${server.url}/runs/${id}`);
  await page.getByRole("button", { name: "By kind" }).click();
  const kinds = card(page, "Kinds");
  await row(kinds, "attention").getByRole("button", { name: "Details" }).click();
  await page.getByRole("button", { name: "Correct the kind of attn_fwd" }).click();
  const dialog = page.getByRole("dialog", { name: "Correct a kind" });
  await expect(dialog.getByLabel("Kernels whose name has")).toHaveValue("attn_fwd");
  await dialog.getByRole("combobox").selectOption("communication");
  expect(await violations(page)).toEqual([]);
  await dialog.getByRole("button", { name: "Save" }).click();
  await expectRow(kinds, "communication", { Dispatches: "8" });
  await expectRow(card(page, "Corrected kinds"), "attn_fwd", { Kind: "communication" });

  await page.getByRole("button", { name: "Remove the correction of attn_fwd" }).click();
  await expectRow(kinds, "attention", { Dispatches: "8" });
  expect(server.cli("correct-kind")).toEqual([]);
});
