import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import {
  card,
  copyLink,
  expect,
  expectRow,
  headline,
  row,
  settled,
  test,
  upload,
  violations,
} from "./support/index.js";
import { flaws } from "./support/walk.js";

const section = (page, title) => page.getByRole("navigation", { name: "Main" }).getByRole("link", { name: title });
const names = (page) => page.locator("table.runs .run-link a");

/** Seven nights of a project, which gets slower on the fifth. */
function week(server, project) {
  for (let day = 1; day <= 7; day++) {
    const id = server.importKernels(`night ${day}`, { gemm: (day < 5 ? 500_000 : 900_000) + day });
    server.cli("edit", id, "--project", project, "--date", `2026-03-0${day}`);
  }
}

function trace(kernel, ns) {
  const header = "Kind,Agent_Id,Queue_Id,Dispatch_Id,Kernel_Name,Correlation_Id,Start_Timestamp,End_Timestamp";
  const line = (_, at) => `KERNEL_DISPATCH,1,1,${at + 1},${kernel},${at},${ns * (at + 1)},${ns * (at + 2)}`;
  return [header, ...Array.from({ length: 10 }, line), ""].join("\n");
}

test("a regression is announced once, discussed and accepted", async ({ page, server }) => {
  const received = [];
  const chat = createServer(async (request, response) => {
    received.push(await json(request));
    response.writeHead(received.length === 1 ? 503 : 200).end();
  });
  await once(chat.listen(0, "127.0.0.1"), "listening");
  try {
    await server.stop();
    week(server, "<!here> app");
    await server.start("--webhook", `http://127.0.0.1:${chat.address().port}/hook`);
    await page.goto(server.url);
    await expect(card(page, "Open regressions")).toContainText("slower on 2026-03-05");
    await expect(card(page, "Projects").getByRole("link", { name: /of the last 7 runs/ })).toBeVisible();
    expect([await violations(page), await flaws(page)].flat()).toEqual([]);

    await expect.poll(() => received.length).toBe(2);
    expect(received[1].text).toContain("Regression in `&lt;!here&gt; app`: Kernel time became 1.80× slower");
    await page.goto(received[1].link);
    await page.getByLabel("Your comment").fill("<b>新的</b> tile size");
    await page.getByRole("button", { name: "Comment", exact: true }).click();
    await expect(page.locator(".comments p")).toHaveText("<b>新的</b> tile size");
    await settled(page);
    expect([await violations(page), await flaws(page)].flat()).toEqual([]);
    await page.getByRole("button", { name: "Accept" }).click();
    await expect(page.getByRole("heading", { level: 1 })).toContainText("accepted");

    await section(page, "Runs").click();
    await expect(page.getByText("1 closed regression")).toBeVisible();
    await expect(card(page, "Open regressions")).toHaveCount(0);
    expect(received).toHaveLength(2);
  } finally {
    chat.close().closeAllConnections();
  }
});

test("a project is chosen at upload, and stays while the user moves", async ({ page, server }) => {
  server.importKernels("elsewhere", { other: 1000 });
  await page.goto(server.url);
  await expect(names(page)).toHaveText(["elsewhere"]);
  await expect(page.getByLabel("Current project")).toHaveCount(0);
  await expect(card(page, "Projects")).toHaveCount(0);

  await page.getByRole("link", { name: "Import", exact: true }).click();
  await page.getByLabel("Project", { exact: true }).fill("求解器");
  await page.getByLabel("Measures, one to a line").fill("ttft=120ms");
  const sizes = [125, 27, 64].map((size) => [`${size}_cores/1_kernel_trace.csv`, trace("gemm", 1000 * size)]);
  await upload(page, server.write("study", Object.fromEntries(sizes)));
  await page.getByLabel("Current project").selectOption("求解器");
  await page.getByRole("button", { name: "Run", exact: true }).click();
  await expect(names(page)).toHaveText(["27_cores", "64_cores", "125_cores"]);
  await expectRow(page.locator("table.runs"), "27_cores", { ttft: "120 ms" });

  await names(page).first().click();
  await expect(page.getByRole("group", { name: "Measures" })).toHaveText("ttft120 ms");
  await page.reload();
  await section(page, "Ensembles").click();
  await expect(page.getByRole("heading", { level: 1 })).toContainText("3 of 3 runs");
  await section(page, "Runs").click();
  await expect(names(page)).toHaveCount(3);
  await page.getByLabel("Current project").selectOption("");
  await expect(names(page)).toHaveCount(4);
});

test("groups and columns are kept in the link", async ({ page, server }) => {
  for (const block of [64, 128]) server.importKernels(`b${block}`, { k: block }, "--tag", `block=${block}`);
  await page.goto(server.url);
  await page.getByLabel("Group").selectOption("upload");
  await page.getByRole("button", { name: "Columns" }).click();
  await page.getByRole("dialog").getByLabel("block").check();
  await page.getByRole("dialog").getByLabel("Format").uncheck();
  await page.getByRole("button", { name: "Done" }).click();
  await page.reload();
  await expectRow(page.locator("table.runs"), "b128", { block: "128" });
  await expect(page.getByRole("columnheader", { name: "Format" })).toHaveCount(0);
  await expect(page.locator("tr.group")).toHaveText([/Imported .* by .* 1 run/, /1 run/]);
});

test("a new tab marks what came since the last visit", async ({ page, server, context }) => {
  const old = server.importKernels("old", { k: 1000 });
  await page.goto(server.url);
  await expect.poll(() => page.evaluate(() => sessionStorage.since)).toBeTruthy();
  await settled(page);
  const visit = await page.evaluate(() => localStorage["last-visit"]);
  await expect.poll(async () => (await server.api("projects")).now > visit).toBe(true);
  server.importKernels("fresh", { k: 2000 });
  server.cli("comment", old, "Look at this");

  const monday = await context.newPage();
  await monday.goto(server.url);
  const news = monday.getByRole("region", { name: "Since your last visit" });
  await expect(news).toContainText(/1 new run, new comments.*on old: Look at this/s);
  await expect(monday.locator("tr", { has: monday.locator(".chip.new") })).toContainText("fresh");
  await monday.getByRole("button", { name: "Mark as seen" }).click();
  await expect(news).toHaveCount(0);
  await monday.close();
});

test("attempts are ranked from the report, and an invalid one cannot win", async ({ page, server }) => {
  const attempts = { baseline: ["mm_B32", 9000], a: ["mm_B64", 6000], b: ["mm_B128", 3000] };
  const files = Object.entries(attempts).map(([name, kernel]) => [`${name}/1_kernel_trace.csv`, trace(...kernel)]);
  await page.goto(server.url);
  await upload(page, server.write("tuning", Object.fromEntries(files)));
  await page.getByRole("link", { name: "Rank the 3 attempts" }).click();
  await expect(headline(page)).toContainText("b is the fastest of 3 attempts");
  const board = card(page, "Leaderboard");
  await expectRow(board, "baseline", { Rank: "3", "Against the best": "3.00× slower" });

  await page.getByLabel("Mark b invalid").click();
  await page.keyboard.type("wrong results");
  await page.keyboard.press("Enter");
  await expect(headline(page)).toContainText("a is the fastest of 2 attempts");
  await page.getByLabel("Edit the notes and tags of b", { exact: true }).click();
  await page.getByRole("dialog").getByLabel("Notes").fill("Drops the last tile");
  await page.getByRole("button", { name: "Save", exact: true }).click();
  await expectRow(board, "wrong results", { Rank: "–", Notes: "Drops the last tile" });
  await settled(page);
  expect([await violations(page), await flaws(page)].flat()).toEqual([]);

  await row(board, "wrong results").getByTitle("Open their comparison").first().click();
  await expect(headline(page)).toContainText("The candidate is marked invalid (wrong results).");
  await expect(page.locator(".side").last()).toContainText("Drops the last tile");
  await page.getByRole("button", { name: "Always pair such names" }).click();
  await expect(page.getByRole("button", { name: "tuned differently" })).toBeVisible();
  await page.goBack();
  await expectRow(board, "baseline", { "mm_…": "B32" });
  await page.getByRole("button", { name: "Pairing rules" }).click();
  await page.getByLabel(String.raw`Remove B\d+`).click();
  await expect(board.getByRole("columnheader", { name: "mm_…" })).toHaveCount(0);
});

test("a measure is set in the page, compared and plotted", async ({ page, server, refusals }) => {
  refusals.push(400);
  const base = server.importKernels("base", { k: 1000 }, "--measure", "rate=900tokens/s");
  const id = server.importKernels("new", { k: 1001 });
  await page.goto(`${server.url}/runs/${id}`);
  await page.getByRole("button", { name: "Edit", exact: true }).click();
  await page.getByLabel("Measures, one to a line").fill("rate=300tokens/s, accuracy=0.9");
  await page.getByRole("button", { name: "Save", exact: true }).click();
  await expect(page.getByRole("dialog").getByRole("alert")).toContainText("say which is better");
  await server.send("PATCH", `runs/${id}`, { measures: { ttft: "5ms" } });
  await page.getByLabel("Measures, one to a line").fill("rate=300tokens/s");
  await page.getByRole("button", { name: "Save", exact: true }).click();
  const measures = page.getByRole("group", { name: "Measures" }).getByRole("link");
  await expect(measures).toHaveText(["rate300 tokens/s", "ttft5.00 ms"]);
  await measures.first().click();
  await expect(card(page, "rate").locator("svg").last()).toContainText("rate (tokens/s)");
  await page.goto(`${server.url}/compare?base=${base}&candidate=${id}`);
  await expectRow(card(page, "Totals"), "rate", { B: "300 tokens/s", Verdict: "worse" });
});

test("runs and saved views take comments, which a viewer reads", async ({ page, server, browser }) => {
  const id = server.importKernels("run", { k: 1000 });
  const token = (name, role) => server.cli("token", "create", name, "--role", role).token;
  const [editor, viewer] = [token("writer", "editor"), token("reader", "viewer")];
  await server.stop();
  await server.start("--auth");
  const comment = async (scope, text) => {
    await scope.getByRole("button", { name: "Comment", exact: true }).first().click();
    await page.getByLabel("Your comment").fill(text);
    await page
      .getByRole("complementary", { name: "Comments" })
      .getByRole("button", { name: "Comment", exact: true })
      .click();
    await expect(page.locator(".comments li")).toContainText([new RegExp(`writer.*${text}`)]);
  };
  await page.goto(`${server.url}/runs/${id}#token=${editor}`);
  await comment(page, "On the run");
  await page.getByLabel("Close the comments").click();
  await page.getByRole("button", { name: "Save view" }).click();
  await page.getByLabel("Title").fill("Look");
  await page.getByRole("button", { name: "Save and copy the link" }).click();
  await section(page, "Saved").click();
  await page.getByRole("link", { name: "Look" }).click();
  await comment(page.getByRole("complementary", { name: "Saved view" }), "On the view");
  const link = await copyLink(page);

  const reader = await (await browser.newContext()).newPage();
  await reader.goto(`${link}#token=${viewer}`);
  await expect(reader.locator(".comments p")).toHaveText("On the view");
  await expect(reader.getByLabel("Your comment")).toHaveCount(0);
  await reader.context().close();
});

test("a scaling study shows all its regions at once", async ({ page, demo }) => {
  await page.goto(`${demo.url}/ensembles?q=study%3Dstrong-scaling&scaling=strong`);
  await expect(page.locator(".second-headline")).toContainText("scales worst");
  await expect(card(page, "Where the time goes").locator(".drawing rect").first()).toBeVisible();
  await expect(page.getByRole("columnheader", { name: "64", exact: true })).toBeVisible();
  await page.goto(`${demo.url}/ensembles?q=study%3Dstrong-scaling&x=launchdate`);
  await settled(page);
  await expect(page.getByRole("button", { name: "Strong scaling" })).toBeHidden();
});

test("from five sizes on, each kernel's growth is fitted", async ({ page, server }) => {
  for (const size of [1, 2, 4, 8, 16]) {
    server.importKernels(`size ${size}`, { gemm: 1000 * size * size, copy: 5000 }, "--tag", `size=${size}`);
  }
  await page.goto(`${server.url}/ensembles`);
  const fit = { "Grows as": "p^2", "Predicted at 32": "10.2 ms" };
  await expectRow(card(page, "Kernels by size"), "gemm", fit);
  await expectRow(card(page, "Kernels by size"), "copy", { "Grows as": "constant", "Fit error": "0%" });
  await expect(page.getByRole("button", { name: "Strong scaling" })).toBeHidden();
});
