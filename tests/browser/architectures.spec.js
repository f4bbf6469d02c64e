// One workload across GPUs, and the catalogue of their peaks.
import { card, expect, expectRow, headline, test, tile, violations } from "./support/index.js";
import { flaws } from "./support/walk.js";

test("a suggested workload shows what each GPU gains, beside what its peaks predict", async ({ page, demo }) => {
  await page.goto(`${demo.url}/architectures`);
  await page.getByRole("link", { name: "tinyformer roofline" }).click();
  await expect(headline(page)).toContainText("Against MI200, MI300X is 6.41× faster.");
  await expect(page.getByRole("note", { name: "Warnings" }).first()).toContainText("totals may be of different work");
  // The fastest calls take 40,406 and 13,616 ns, and the memory peaks are 1,638.4 and 5,324.8 GB/s.
  const copy = {
    MI200: "40.4 µs",
    MI300X: "13.6 µs",
    "MI300X speed-up": "2.97× faster",
    "MI300X predicted": "3.25× faster",
  };
  await expectRow(card(page, "Kernels"), "residual_add", copy);
  await expect(card(page, "Time per call and speed-up")).toContainText("13.6 µs · 2.97×");
  await expect(card(page, "Share of rated bandwidth")).toContainText("74.5%");
  await expectRow(card(page, "Rated peaks"), "MI300X", { Memory: "5.32 TB/s", "Rated by": "the catalogue" });
  expect([...(await flaws(page)), ...(await violations(page))]).toEqual([]);
  await page.getByRole("button", { name: "Make MI300X the baseline" }).click();
  await expectRow(card(page, "Kernels"), "residual_add", { "MI200 speed-up": "2.97× slower" });
});

test("a run on different GPUs is flagged, and never averaged", async ({ page, server }) => {
  const folder = server.write("mixed", {
    "1_agent_info.csv": [
      "Node_Id,Logical_Node_Id,Agent_Type,Name,Product_Name",
      "1,1,GPU,gfx90a,AMD Instinct MI210",
      "2,2,GPU,gfx942,AMD Instinct MI300X\n",
    ].join("\n"),
    "1_kernel_trace.csv": [
      "Kind,Agent_Id,Dispatch_Id,Kernel_Name,Start_Timestamp,End_Timestamp",
      "KERNEL_DISPATCH,Agent 1,1,gemm,1000,91000",
      "KERNEL_DISPATCH,Agent 2,2,gemm,1000,31000\n",
    ].join("\n"),
  });
  await page.goto(`${server.url}/runs/${server.cli("import", folder).runs[0].id}`);
  await expectRow(card(page, "Kernels").first(), "gemm", { Mean: "90.0 µs" });
  await expectRow(card(page, "Kernels").last(), "gemm", { Mean: "30.0 µs" });
  const device = page.getByRole("combobox", { name: "Device" });
  await device.selectOption("1");
  await expect(card(page, "Kernels")).toHaveCount(1);
  await expectRow(card(page, "Kernels"), "gemm", { Mean: "30.0 µs" });
  await device.selectOption("");
  await expect(card(page, "Kernels")).toHaveCount(2);
  await page.getByRole("link", { name: "gemm" }).first().click();
  await expect(tile(page, "Total")).toHaveText("120 µs");
  await expect(tile(page, "Mean")).toHaveCount(0);
  await page.getByRole("link", { name: "See them side by side" }).click();
  await expect(headline(page)).toContainText(/3.00× faster in kernel time on .*MI300X than on .*MI210/);
});

test("the catalogue takes new models, and gives changed ones back", async ({ page, server, refusals }) => {
  refusals.push(400);
  await page.goto(`${server.url}/architectures/devices`);
  const [models, save] = [card(page, "Models"), page.getByRole("button", { name: "Save", exact: true })];
  await page.getByRole("button", { name: "Add a model" }).click();
  await page.getByLabel("Model", { exact: true }).fill("Prototype 9");
  await page.getByLabel("Architecture", { exact: true }).fill("sm100");
  await save.click();
  await expect(page.getByRole("alert")).toContainText("write it like gfx942");
  expect(await violations(page)).toEqual([]);
  await page.getByLabel("Architecture", { exact: true }).fill("sm_100a");
  await save.click();
  await expectRow(models, "Prototype 9", { Architecture: "sm_100a", "GB/s": "–", Origin: "added here" });

  await page.getByRole("button", { name: "Edit Instinct MI300X" }).click();
  await page.getByLabel("Memory (GB/s)").fill("4000");
  await save.click();
  await expectRow(models, "MI300X", { "GB/s": "4,000", Origin: "changed here" });
  await page.getByRole("button", { name: "Edit Instinct MI300X" }).click();
  await page.getByRole("button", { name: "Restore the built-in figures" }).click();
  await expectRow(models, "MI300X", { "GB/s": "5,300", Origin: "built in" });
});
