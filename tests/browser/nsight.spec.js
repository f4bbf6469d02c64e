import { card, expect, openTab, settled, test, violations } from "./support/index.js";

test("Nsight Compute's kernels get a roofline and their Speed-of-Light", async ({ page, demo }) => {
  await page.goto(`${demo.url}/runs/${await demo.id("tinyformer H100 roofline")}`);
  await expect(page.getByRole("note", { name: "Notes" })).toContainText("not interchangeable");
  await expect(page.getByRole("note", { name: "Warnings" })).toHaveCount(0);
  await openTab(page, "Roofline");
  await expect(page.getByText(/reaches .*FLOP\/s, .*% of the rated memory roof/)).toBeVisible();

  await openTab(page, "Kernels");
  await card(page, "Kernels").getByRole("link", { name: "residual_add" }).click();
  await openTab(page, "Analysis");
  await expect(page.getByText("Bound by memory bandwidth").first()).toBeVisible();
  await expect(card(page, "Speed of light: memory")).toContainText("DRAM Throughput");
  await settled(page);
  expect(await violations(page)).toEqual([]);
});
