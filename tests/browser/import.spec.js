import { execFileSync } from "node:child_process";
import { cpSync, readFileSync } from "node:fs";
import path from "node:path";
import { card, expect, headline, sample, test, upload, violations } from "./support/index.js";

test("the report names what failed and what was skipped, and keeps the good run", async ({ page, server }) => {
  const folder = server.write("mixed", {
    "cut/profile.db": readFileSync(sample("hipprof-bw1000/tinyformer.db")).subarray(0, 5000),
    "lfs/results.db": `version https://git-lfs.github.com/spec/v1\noid sha256:${"0".repeat(64)}\nsize 12345\n`,
    "notes.txt": "remember the milk\n",
  });
  cpSync(sample("rocpd-mi100"), path.join(folder, "good"), { recursive: true });
  await page.goto(server.url);
  await upload(page, folder);
  await expect(headline(page)).toHaveText("Imported 1 run; 2 failures; 1 file skipped.");
  await expect(card(page, "Failed")).toContainText("cut/profile.db");
  await expect(card(page, "Failed").locator("li", { hasText: "lfs/results.db" })).toContainText("Git LFS");
  await expect(card(page, "Skipped")).toContainText("notes.txt");
  expect(await violations(page)).toEqual([]);
});

test("runs on three GPUs lead to their architectures, and the list says where they came from", async ({
  page,
  server,
}) => {
  const folder = server.write("survey", { "notes.txt": "three GPUs\n" });
  for (const name of ["rocpd-mi100", "rocprof-compute-mi200", "rocpd-mi300x-candidate-1"]) {
    cpSync(sample(name), path.join(folder, name), { recursive: true });
  }
  await page.goto(server.url);
  await upload(page, folder);
  await page.getByRole("link", { name: "Compare the GPUs" }).click();
  await expect(headline(page)).toContainText(/MI300X: .*[\d.]+× .*measured once/);
  await page.getByRole("link", { name: "Runs", exact: true }).click();
  await page.getByRole("link", { name: "in survey" }).first().click();
  await expect(page.getByRole("searchbox")).toHaveValue("survey/");
  await expect(page.locator("table.runs .run-link")).toHaveCount(3);
});

test("an archive can be dropped on any page", async ({ page, server }) => {
  const archive = execFileSync("tar", ["-cz", "-C", sample("."), "rocpd-mi100"]).toString("base64");
  await page.goto(`${server.url}/compare`);
  await page.getByRole("heading", { name: "Compare" }).waitFor();
  const dataTransfer = await page.evaluateHandle((archive) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([Uint8Array.from(atob(archive), (letter) => letter.charCodeAt(0))], "results.tar.gz"));
    return transfer;
  }, archive);
  await page.dispatchEvent("main", "drop", { dataTransfer });
  await expect(headline(page)).toHaveText("Imported 1 run.");
  await expect(card(page, "Runs")).toContainText("gfx908");
});

test("a folder can be dragged in", async ({ page, server, context }) => {
  await page.goto(server.url);
  await page.locator(".drop-zone").waitFor();
  const browser = await context.newCDPSession(page);
  const data = { items: [], files: [sample("rocpd-mi250x")], dragOperationsMask: 1 };
  for (const type of ["dragEnter", "dragOver", "dragOver", "drop"]) {
    await browser.send("Input.dispatchDragEvent", { type, x: 600, y: 300, data });
  }
  await expect(card(page, "Runs")).toContainText("gfx90a");
});

test("a guess at grouping can be overruled", async ({ page, server }) => {
  await page.goto(server.url);
  await upload(page, sample("rocpd-mi300x-two-ranks"));
  await expect(headline(page)).toContainText("Imported 1 run");
  await card(page, "Assumed").getByRole("button", { name: "As separate runs" }).click();
  await expect(headline(page)).toContainText("Imported 2 runs");
});

test("a cancelled upload leaves nothing", async ({ page, server, context }) => {
  await page.goto(`${server.url}/import`);
  await page.locator(".drop-zone").waitFor();
  const browser = await context.newCDPSession(page);
  const slow = { offline: false, latency: 0, downloadThroughput: -1, uploadThroughput: 2000 };
  await browser.send("Network.enable");
  await browser.send("Network.emulateNetworkConditions", slow);
  await page.locator("[data-picks=folder]").setInputFiles(sample("rocpd-mi100"));
  await expect(page.getByRole("progressbar")).toBeVisible();
  await page.getByRole("button", { name: "Cancel" }).click();
  await expect(page.getByRole("alert")).toContainText(/cancelled/i);
  expect(server.cli("runs")).toEqual([]);
});

test("the report follows edits and deletions, and a known run is no news", async ({ page, server }) => {
  await page.goto(server.url);
  await upload(page, sample("hipprof-bw1000"));
  await card(page, "Runs").getByRole("checkbox").check();
  const ticked = page.getByRole("region", { name: "Ticked runs" });
  await ticked.getByRole("button", { name: "Edit" }).click();
  await page.getByRole("dialog").getByLabel("Model").fill("Prototype 7");
  await page.keyboard.press("Enter");
  await expect(card(page, "Runs")).toContainText("Prototype 7");

  await upload(page, sample("hipprof-bw1000"));
  await expect(headline(page)).toContainText("Nothing new was imported: 1 run was stored already");
  await card(page, "Runs").getByRole("checkbox").check();
  await ticked.getByRole("button", { name: "Delete" }).click();
  await expect(card(page, "Runs")).toHaveCount(0);
});

test("a failed request for progress loses nothing", async ({ page, server, refusals }) => {
  refusals.push(502);
  await page.goto(server.url);
  await page.route("**/api/v1/imports/*", (route) => route.fulfill({ status: 502 }), { times: 1 });
  const failed = page.waitForResponse((response) => response.status() === 502);
  await upload(page, sample("rocpd-mi100"));
  await failed;
  await expect(headline(page)).toHaveText("Imported 1 run.");
});

test("leaving asks first, and a failure shows on whatever page is open", async ({ page, server }) => {
  let release;
  const isReleased = new Promise((resolve) => (release = resolve));
  await page.route("**/api/v1/imports?*", (route) => isReleased.then(() => route.continue()));
  await page.goto(`${server.url}/import`);
  await page.locator("[data-picks=folder]").setInputFiles(server.write("cut", { "results.db": "SQLite format 3\0" }));
  await page.getByRole("progressbar").waitFor();
  await page.getByRole("link", { name: "Runs", exact: true }).click();
  const asked = page.waitForEvent("dialog");
  await page.evaluate(() => void setTimeout(() => location.reload()));
  expect((await asked).type()).toBe("beforeunload");
  await (await asked).dismiss();
  release();
  await expect(page.locator(".toast")).toContainText("1 failure. The Import page has the details.");
});
