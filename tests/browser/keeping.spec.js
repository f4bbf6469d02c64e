// Nothing that people stored is lost or changed by accident.
import { readFileSync } from "node:fs";
import { card, expect, headline, sample, test, upload, violations } from "./support/index.js";

const names = (page) => page.locator("table.runs .run-link a");
const ticked = (page) => page.getByRole("region", { name: "Ticked runs" });
const button = (scope, name) => scope.getByRole("button", { name, exact: true });
const stored = (server, name) => server.cli("runs").find((run) => run.name === name);
const storedIds = (server) =>
  server
    .cli("runs")
    .map((run) => run.id)
    .sort();

test("Edit and Delete leave alone the ticks that a search has hidden", async ({ page, server }) => {
  ["alpha", "beta"].forEach((name, at) => server.importKernels(name, { gemm: 100 + at }));
  await page.goto(server.url);
  await page.getByLabel("Tick alpha").check();
  await page.getByRole("searchbox").fill("beta");
  await expect(button(ticked(page), "Delete")).toBeDisabled();
  await page.getByLabel("Tick beta").check();
  await expect(ticked(page)).toContainText("1 not in view");
  await button(ticked(page), "Edit the 1 in view").click();
  await page.getByRole("dialog").getByLabel("Project").fill("solver");
  await button(page, "Save").click();
  await expect(page.locator("tbody .chip", { hasText: "solver" })).toBeVisible();
  await button(ticked(page), "Delete the 1 in view").click();
  await expect(page.locator(".toast")).toContainText("Deleted 1 run.");
  expect(server.cli("runs").map(({ name, tags }) => [name, tags])).toEqual([["alpha", {}]]);
});

test("a new import starts with no ticks, and its search hides ticks from Delete", async ({ page, server }) => {
  await page.goto(server.url);
  await upload(page, sample("rocpd-mi100"));
  await card(page, "Runs").getByRole("checkbox").check();
  await page.locator("[data-picks=folder]").setInputFiles(sample("caliper-nightly"));
  await expect(headline(page)).toContainText(/Imported \d\d runs/);
  await expect(ticked(page)).toBeHidden();
  await card(page, "Runs").getByRole("checkbox").first().check();
  await expect(button(ticked(page), "Delete")).toBeEnabled();
  await card(page, "Runs").getByRole("searchbox").fill("03-12");
  await expect(button(ticked(page), "Delete")).toBeDisabled();
});

test("deleted runs are listed, and restored from the list or their page", async ({ page, server, refusals }) => {
  refusals.push(410);
  const ids = ["alpha", "beta", "gamma"].map((name, at) => server.importKernels(name, { gemm: 100 + at }));
  ids.forEach((id) => server.cli("delete", id));
  await page.goto(server.url);
  await page.getByRole("link", { name: "Deleted (3)" }).click();
  await expect(names(page)).toHaveCount(3);
  expect(await violations(page)).toEqual([]);
  await button(page, "Restore alpha").click();
  await expect(names(page)).toHaveCount(2);
  await page.getByLabel("Tick beta").check();
  await button(ticked(page), "Restore").click();
  await expect(names(page)).toHaveText(["gamma"]);
  await names(page).click();
  await expect(page.getByRole("alert")).toContainText("This run was deleted");
  await button(page, "Restore").click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("gamma");
  expect(storedIds(server)).toEqual(ids.sort());
});

test("Edit keeps a teammate's newer changes, and asks where both changed a field", async ({ page, server }) => {
  const id = server.importKernels("alpha", { gemm: 100 }, "--tag", "branch=main", "--tag", "old=1", "--tag", "by=x");
  await page.goto(server.url);
  await button(page, "Edit alpha").click();
  const theirs = { notes: "their note", tags: { branch: "dev", old: null, added: "2", by: "them" } };
  await server.send("PATCH", `runs/${id}`, theirs);
  const form = page.getByRole("dialog");
  await form.getByLabel("Name").fill("renamed");
  await form.getByLabel("Notes").fill("my note");
  await form.getByLabel("Tags").fill("branch=main\nby=me\nold=1");
  await button(form, "Save").click();
  const clash = (field) => form.getByRole("radiogroup", { name: `Clash in ${field}` });
  await expect(clash("Notes")).toContainText("their note");
  await expect(form.getByRole("textbox", { name: "Notes" })).toHaveValue("my note");
  expect(stored(server, "alpha").notes).toBe("their note");
  expect(await violations(page)).toEqual([]);

  await clash("Notes").getByLabel("Replace it with mine").check();
  await clash("the tag by").getByLabel("Keep theirs").check();
  await server.send("PATCH", `runs/${id}`, { notes: "their second note" });
  await button(form, "Save").click();
  await expect(clash("Notes")).toContainText("their second note");
  await clash("Notes").getByLabel("Replace it with mine").check();
  await button(form, "Save").click();
  await expect(names(page)).toHaveText(["renamed"]);
  const { notes, tags } = stored(server, "renamed");
  expect([notes, tags]).toEqual(["my note", { branch: "dev", added: "2", by: "them" }]);
});

test("a correction of a device does not overwrite a teammate's", async ({ page, server }) => {
  const [{ id }] = server.cli("import", sample("rocprof-compute-mi300x")).runs;
  const facts = async () => (await server.api(`runs/${id}/gpus`)).items[0].facts;
  const [first, second] = await facts();
  await page.goto(`${server.url}/runs/${id}`);
  await button(page, "Correct the device…").click();
  await server.send("PATCH", `runs/${id}`, { facts: { [first.name]: 77, [second.name]: 5 } });
  const form = page.getByRole("dialog");
  await form.getByLabel(first.title).fill("99");
  await button(form, "Save").click();
  await expect(form.getByRole("radiogroup")).toContainText("77");
  await form.getByLabel("Replace it with mine").check();
  await button(form, "Save").click();
  await expect(form).toBeHidden();
  expect((await facts()).slice(0, 2).map((fact) => fact.value)).toEqual([99, 5]);
});

test("the catalogue loses no model to Add, Edit or Remove", async ({ page, server, refusals }) => {
  refusals.push(400);
  const model = async () => (await server.api("devices")).items.find(({ model }) => model.product === "Proto 7")?.model;
  await server.send("POST", "devices", { product: "Proto 7", clock_mhz: 1500 });
  await page.goto(`${server.url}/architectures/devices`);
  await button(page, "Add a model").click();
  const form = page.getByRole("dialog");
  await form.getByLabel("Model", { exact: true }).fill("proto-7");
  await button(form, "Save").click();
  await expect(form.getByRole("alert")).toContainText("already has 'proto-7', as the model 'Proto 7'");
  await button(form, "Close").click();

  await button(page, "Edit Proto 7").click();
  await server.send("POST", "devices", { product: "Proto 7", clock_mhz: 1700, note: "measured" });
  await form.getByLabel("Compute units").fill("64");
  await button(form, "Save").click();
  await expect.poll(model).toMatchObject({ compute_units: 64, clock_mhz: 1700, note: "measured" });

  await expect(card(page, "Models")).toContainText("1,700");
  await button(page, "Edit Proto 7").click();
  await button(form, "Remove the model").click();
  await button(page, "Undo").click();
  await expect.poll(model).toMatchObject({ compute_units: 64 });
});

test("grouping again deletes the runs that the first try made, and only after it succeeds", async ({
  page,
  server,
}) => {
  await page.goto(server.url);
  await upload(page, sample("rocpd-mi300x-two-ranks"));
  const together = storedIds(server);
  await button(page, "As separate runs").click();
  await expect(page.getByText("Deleted 1 run of the earlier grouping.")).toBeVisible();
  const apart = storedIds(server);
  expect(apart).toHaveLength(2);
  await button(page, "As one run").click();
  await expect(page.getByText("Deleted 2 runs of the earlier grouping.")).toBeVisible();
  expect(storedIds(server)).toEqual(together);
  expect((await server.api("runs?deleted=true")).total).toBe(2);

  const report = { runs: [], skipped: [], assumptions: [], failed: [{ path: "a", error: "the disk is full" }] };
  await page.route("**/imports?*", (route) =>
    route.fulfill({ json: { id: "1", state: "done", done_bytes: 0, report } }),
  );
  await button(page, "As separate runs").click();
  await expect(page.getByRole("note")).toContainText("the earlier one is kept");
  expect(storedIds(server)).toEqual(together);
});

test("grouping again keeps a run that was stored before, and the report says that it was", async ({ page, server }) => {
  const [before] = server.cli("import", sample("rocpd-mi300x-two-ranks")).runs;
  await page.goto(server.url);
  await upload(page, sample("rocpd-mi300x-two-ranks"));
  await expect(card(page, "Already stored")).toContainText(before.name);
  await button(page, "As separate runs").click();
  await expect(headline(page)).toContainText("Imported 2 runs");
  expect(storedIds(server)).toHaveLength(3);
});

test("a bulk edit fills in GPUs, and relabels one only when asked", async ({ page, server }) => {
  server.importKernels("blank", { gemm: 100 });
  server.importKernels("named", { gemm: 101 }, "--device", "H100");
  server.importKernels("placed", { gemm: 102 }, "--arch", "sm_90");
  const models = () => ["blank", "named", "placed"].map((name) => stored(server, name).products.join());
  await page.goto(server.url);
  await page.getByLabel("Tick all runs on this page").check();
  const form = page.getByRole("dialog");
  for (const [relabels, expected] of [
    [false, ["BW1000", "H100", ""]],
    [true, ["BW1000", "BW1000", "BW1000"]],
  ]) {
    await button(ticked(page), "Edit").click();
    await form.getByLabel("Model").fill("BW1000");
    await expect(form.getByRole("listitem")).toHaveText(["placed · sm_90", "named · H100"]);
    expect(await violations(page)).toEqual([]);
    await form.getByLabel("Relabel these runs too").setChecked(relabels);
    await button(form, "Save").click();
    await expect(form).toBeHidden();
    expect(models()).toEqual(expected);
  }
});

test("Set device stays open, with its text, when the server refuses", async ({ page, server, refusals }) => {
  refusals.push(400);
  const [base, candidate] = ["alpha", "beta"].map((name, at) => server.importKernels(name, { gemm: 100 + at }));
  await page.goto(`${server.url}/compare?base=${base}&candidate=${candidate}`);
  await button(page, "Set device").click();
  const form = page.getByRole("dialog");
  await form.getByLabel("Architecture").fill("mi300");
  await button(form, "Save").click();
  await expect(form.getByRole("alert")).toContainText("gfx");
  await page.waitForLoadState("networkidle");
  await expect(form.getByLabel("Architecture")).toHaveValue("mi300");
  await form.getByLabel("Architecture").fill("gfx942");
  await button(form, "Save").click();
  await expect(page.locator(".side .chip", { hasText: "gfx942" })).toHaveCount(2);
});

test("a skip file that the server refuses stays in its dialog", async ({ page, demo, refusals }) => {
  refusals.push(400);
  await page.goto(`${demo.url}/benchmarks?show=coverage`);
  await button(page, "Skip file…").click();
  await page.getByRole("dialog").getByRole("textbox").fill("gemm: [unclosed");
  await button(page, "Apply").click();
  await expect(page.getByRole("dialog").getByRole("alert")).toContainText("not valid");
  expect(page.url()).not.toContain("skip=");
});

test("the import report gives a run's warnings as text", async ({ page, server }) => {
  const whole = readFileSync(sample("caliper-nightly/2026-03-02.cali"));
  const folder = server.write("cut", { "night.cali": whole.subarray(0, whole.length - 40) });
  await page.goto(server.url);
  await upload(page, folder);
  const [{ name, warnings }] = server.cli("runs");
  expect(warnings.join()).toMatch(/cut/);
  for (const text of [name, ...warnings]) await expect(card(page, "Warnings")).toContainText(text.replaceAll("`", ""));
  expect(await violations(page)).toEqual([]);
});
