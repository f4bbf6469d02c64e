import { card, expect, expectRow, headline, row, settled, test, violations } from "./support/index.js";

const TABLES = {
  a: "x_val;eager-latency;triton-latency;triton-accuracy;cute-latency\n64;0.5;0.25;1;1\n128;2;4;1;4\n256;8;4;1;9\naverage\n",
  b: "x_val;eager-latency;triton-latency;triton-accuracy\n64;1;0.1;0\n128;4;CUDA OOM;\n256;16;8;1\naverage\n",
};

function load(server) {
  return [
    ["a", "H100", "sm_90"],
    ["b", "MI300X", "gfx942"],
  ].map(([name, device, arch]) => {
    const folder = server.write(name, { "gemm.csv": TABLES[name] });
    return server.cli("import", folder, "--name", name, "--device", device, "--arch", arch).runs[0].id;
  });
}

test("two GPUs show winners, means over shared inputs, and coverage", async ({ page, server }) => {
  await page.goto(`${server.url}/benchmarks`);
  await expect(page.locator(".empty")).toContainText("--output-json");

  const [a, b] = load(server);
  await page.goto(`${server.url}/benchmarks?run=${a}&run=${b}`);
  // The best are 0.25, 2 and 4 ms against 1, 4 and 8 ms.
  await expect(headline(page)).toContainText("shared results, MI300X is 2.00× slower");
  await expect(headline(page)).toContainText("at 3 shared inputs, MI300X is 2.52× slower");
  await expectRow(card(page, "Geometric means"), "triton", { H100: "4.00 ms", MI300X: "8.00 ms" });
  await expectRow(card(page, "Results"), "MI300X", { Winner: "eager", triton: "100 µs, wrong", cute: "missing" });
  await page.getByRole("button", { name: "By implementation" }).click();
  await expect(card(page, "Latency by input")).toContainText("The best at each input");
  await settled(page);
  expect(await violations(page)).toEqual([]);

  await page.getByRole("button", { name: "Coverage" }).click();
  const coverage = card(page, "Coverage");
  await expect(row(coverage, "triton").locator(".outcome")).toHaveText(["3 passed", "1 passed", "1 wrong", "1 failed"]);
  await expect(row(coverage, "triton")).toContainText("CUDA OOM (at 128)");
  await expectRow(coverage, "cute", { MI300X: "3 missing" });
  await page.getByRole("button", { name: "Skip file" }).click();
  await page.getByRole("dialog").getByRole("textbox").fill("gemm: [cute]");
  await page.getByRole("button", { name: "Apply" }).click();
  await expectRow(coverage, "cute", { MI300X: "3 skipped" });
  await settled(page);
  expect(await violations(page)).toEqual([]);
});

test("a run's page opens on its benchmarks, and Compare lines them up", async ({ page, server }) => {
  const [a, b] = load(server);
  await page.goto(`${server.url}/runs/${a}`);
  await expect(headline(page)).toHaveText("triton is fastest at 2 of 3 inputs of gemm.");
  await expectRow(card(page, "Geometric means"), "eager", { Mean: "2.00 ms", Wins: "1" });

  await page.goto(`${server.url}/compare?base=${a}&candidate=${b}`);
  await expect(headline(page)).toContainText("2.00× slower on MI300X than on H100");
  const results = card(page, "Results");
  await expectRow(results, "eager", { "B against A": "2.00× slower" });
  await expectRow(results, "failed", {
    Implementation: "triton",
    Input: "128",
    "Result A": "4.00 ms",
    "B against A": "–",
  });
  await settled(page);
  expect(await violations(page)).toEqual([]);
});

test("a benchmark leads to its trend, which names the implementation that slowed down", async ({ page, demo }) => {
  await page.goto(`${demo.url}/benchmarks`);
  await card(page, "The best of each benchmark").getByRole("link", { name: "rms_norm fwd" }).click();
  await expect(page.getByRole("heading", { name: "rms_norm fwd" })).toBeVisible();
  await page.getByRole("link", { name: "Over time" }).click();
  await expect(card(page, "Changes")).toContainText("2026-03-08");
  await expect(card(page, "Changes")).toContainText("triton_rms_norm");
});

test("Architectures offers a project's benchmarks, and sets its GPUs side by side", async ({ page, demo }) => {
  await page.goto(`${demo.url}/architectures`);
  await page.getByRole("link", { name: "tinyformer-operators benchmarks" }).click();
  await expect(headline(page)).toContainText("fastest correct implementation at 9 shared inputs");
  await page.getByRole("button", { name: "Coverage" }).click();
  await expectRow(card(page, "Coverage"), "persistent_matmul", { MI300X: "5 passed", MI250X: "5 skipped" });
});
