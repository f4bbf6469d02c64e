// From counters to answers. In the samples `residual_add` reads 32 MiB a call: in 41.2 µs on MI200, 14.1 µs on MI300X.
import { card, expect, expectRow, headline, openTab, row, settled, test, tile, violations } from "./support/index.js";
import { flaws } from "./support/walk.js";

const MI200 = "tinyformer MI200 roofline";
const MI300X = "tinyformer MI300X roofline";

async function openKernel(page, demo) {
  await page.goto(`${demo.url}/runs/${await demo.id(MI200)}?tab=findings`);
  await card(page, "tf::residual_add").getByRole("link").click();
}

/** A rocprof-compute folder whose one kernel keeps the vector units of an 8-die GPU 90% busy for 2 ms. */
const busyWorkload = (server, dies) =>
  server.write("matmul", {
    "sysinfo.csv": `gpu_model,gpu_arch,cu_per_gpu,se_per_gpu,num_xcd,max_sclk\nMI300,gfx942,304,32,${dies},2000\n`,
    "pmc_perf.csv": [
      "Dispatch_ID,Kernel_Name,GPU_ID,Grid_Size,Workgroup_Size,Start_Timestamp,End_Timestamp,GRBM_GUI_ACTIVE,SQ_ACTIVE_INST_VALU",
      `0,matmul,2,1048576,256,1000,2001000,${8 * 4e6},${0.9 * 304 * 4e6}\n`,
    ].join("\n"),
  });

test("a kernel opens on what limits it, and each figure leads to its formula", async ({ page, demo }) => {
  await openKernel(page, demo);
  await expect(card(page, "Findings")).toContainText("It moves 1.22 TB/s beyond L2, 89% of the measured 1.38 TB/s.");
  await expect(card(page, "Speed of light: memory")).toContainText(/L2-Fabric Read BW\s+49\.7%\s+814 GB\/s/);
  await expect(card(page, "Memory hierarchy, per dispatch")).toContainText("Read 32.0 MiB");
  await expect(card(page, "Instruction mix")).toContainText(/VALU\s+366 k/);
  await expect(card(page, "L2 channels")).toContainText("From 25,395 requests to 25,396 requests over 32");
  await page.getByLabel("Metric of the channels").selectOption("Hit rate");
  await expect(card(page, "L2 channels")).toContainText("3.2% in each of 32");
  expect([...(await flaws(page)), ...(await violations(page))]).toEqual([]);

  await card(page, "Instruction mix").locator(".drawing").focus();
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await expect(page.locator(".detail .formula")).toHaveText("(SQ_INSTS_VALU - SQ_INSTS_MFMA) / norm");
  await expect(card(page, "Over dispatches").locator("circle")).toHaveCount(4);
});

test("metrics can be searched and normalised, and say what they lack", async ({ page, demo }) => {
  await openKernel(page, demo);
  await openTab(page, "Metrics");
  await page.getByLabel("Search metrics or counters").fill("SQ_INSTS_VALU overall");
  await page.getByLabel("What counts are divided by").selectOption("Counts per wavefront");
  await expectRow(card(page, "10.1 Overall Instruction Mix"), "VALU", { "Time-weighted": "22.3" });
  await page.getByRole("link", { name: "L2 Cache", exact: true }).click();
  await row(card(page, "17.2 L2-Fabric interface metrics"), "Uncached Read").getByRole("button").click();
  await expect(page.locator(".detail")).toContainText(
    "It is unknown, because this is missing: TCC_EA_RD_UNCACHED_32B.",
  );
  await expect(page.locator(".detail .command")).toContainText("rocprof-compute profile -n NAME -b 17");
  expect(await violations(page)).toEqual([]);
});

test("a bad formula shows its fault, and a good one stays in the link", async ({ page, demo, refusals }) => {
  refusals.push(400);
  await openKernel(page, demo);
  await openTab(page, "Metrics");
  const add = async (formula) => {
    await page.getByLabel("Your own formula").fill(formula);
    await page.keyboard.press("Enter");
  };
  await add("read_bytes / SQ_WAVS + 1");
  await expect(page.getByRole("alert").locator("mark")).toHaveText("SQ_WAVS");
  await expect(page.getByRole("alert")).toContainText("did you mean 'SQ_WAVES'?");
  await add("read_bytes / SQ_WAVES + 1");
  await expect(page.getByRole("alert")).toHaveCount(0);
  await page.reload();
  await expect(tile(page, "Time-weighted")).toHaveText("2,049");
  await page.getByRole("button", { name: "Remove" }).click();
  await expect(tile(page, "Time-weighted")).toHaveCount(0);
});

test("a wrong device record shows, and findings follow its correction", async ({ page, server }) => {
  const [run] = server.cli("import", busyWorkload(server, 1)).runs;
  await page.goto(`${server.url}/runs/${run.id}?tab=findings`);
  const device = page.getByRole("note", { name: "Device" });
  await expect(page.locator(".warnings")).toContainText("a die count of 1 for 304 compute units");
  await expect(device).toContainText("MI300: 304 compute units, 8 dies, 2,000 MHz. No model of the catalogue fits it.");
  await expect(card(page, "matmul")).toContainText("The vector units are busy in 90% of the cycles.");

  await page.getByRole("button", { name: "Correct the device…" }).click();
  await page.getByLabel("Model").fill("MI325X");
  await page.getByLabel("Dies").fill("one");
  await page.getByRole("button", { name: "Save", exact: true }).click();
  await expect(page.getByRole("alert")).toContainText("Dies: 'one' is not a number");
  expect(await violations(page)).toEqual([]);
  await page.getByLabel("Dies").fill("1");
  await page.keyboard.press("Enter");
  await expect(device).toContainText("MI325X: 304 compute units, 2,000 MHz, memory at 6.00 TB/s.");
  await expect(page.getByText("Even long kernels counted 8.00 times the cycles")).toBeVisible();
  await expect(card(page, "matmul")).toHaveCount(0);

  await page.getByRole("button", { name: "Correct the device…" }).click();
  await page.getByRole("button", { name: "Go back to the files" }).click();
  await expect(card(page, "matmul")).toContainText("Bound by vector compute");
});

test("a roofline takes other levels and runs, and its dots lead to kernels", async ({ page, demo }) => {
  await page.goto(`${demo.url}/runs/${await demo.id(MI200)}?tab=roofline`);
  const [chart, table] = [card(page, "Roofline"), card(page, "Kernels on the roofline")];
  await expectRow(table, "residual_add", { "FLOP per byte": "0.167", Traffic: "1.22 TB/s", "Of its roof": "88.7%" });
  await expect(chart).toContainText("Memory 1.38 TB/s, measured");
  await page.getByRole("button", { name: "Overlay runs…" }).click();
  await page.getByRole("dialog").getByText(MI300X).click();
  await page.getByRole("button", { name: "Use 1 run" }).click();
  await expect(chart.locator("circle")).toHaveCount(8);
  await expect(chart.locator("polygon").first()).toBeAttached();
  await page.getByLabel("Memory level").selectOption("L2");
  await expect(chart).toContainText("A: L2 2.79 TB/s, measured");
  await settled(page);
  expect(await flaws(page)).toEqual([]);
  await chart.locator(".drawing").focus();
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await expect(headline(page)).toContainText("4 dispatches took 10.3 ms");
});

test("a comparison gives the differences of metrics, and none where a side lacks one", async ({ page, demo }) => {
  await page.goto(`${demo.url}/compare?base=${await demo.id(MI200)}&candidate=${await demo.id(MI300X)}`);
  await page.getByLabel("Kernel whose metrics are shown").selectOption("tf::residual_add");
  const table = card(page, "System Speed-of-Light");
  await expectRow(table, "L2-Fabric Read BW", { A: "814", B: "2,374", "B − A": "+1,560", "B / A": "2.92× higher" });
  await expectRow(table, "MFMA FLOPs (F8)", { A: "–", "B − A": "–" });
  expect(await violations(page)).toEqual([]);
});

test("links to kernels keep the chosen device, in the runs that it narrows", async ({ page, demo }) => {
  const [first, second] = [await demo.id(MI200), await demo.id(MI300X)];
  const links = (run) => card(page, "Kernels on the roofline").locator(`a[href^="runs/${run}"]`);
  await page.goto(`${demo.url}/runs/${first}?tab=findings&device=0`);
  await expect(card(page, "tf::residual_add").getByRole("link")).toHaveAttribute("href", /\?device=0$/);
  await page.goto(`${demo.url}/runs/${first}?tab=roofline&device=0&overlay=${second}`);
  await expect(links(first).first()).toHaveAttribute("href", /\?device=0$/);
  await expect(links(second).first()).toHaveAttribute("href", /^[^?]+$/);

  const asked = page.waitForRequest(/api\/v1\/roofline\?.*narrow_all=true.*device=0/);
  await page.goto(`${demo.url}/compare?base=${first}&candidate=${second}&device=0`);
  await asked;
  await card(page, "Roofline").waitFor();
  await settled(page);
  for (const key of ["ArrowDown", "Enter"]) await card(page, "Roofline").locator(".drawing").press(key);
  await expect(page).toHaveURL(/kernels\/.*\?device=0$/);
});
