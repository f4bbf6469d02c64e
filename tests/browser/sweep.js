// Imports folders, opens every page of every run, and prints each error, blank chart, NaN, clipped label or overflow.
//
//   node sweep.js [--width PIXELS] [--dark] [--only TEXT] [--shots FOLDER] FOLDER...
//
// --only keeps the runs that a search for TEXT finds, and --shots saves a picture of each page with a flaw.
import path from "node:path";
import { parseArgs } from "node:util";
import { chromium } from "@playwright/test";
import { launchOptions } from "./support/chromium.js";
import { Server, watchConsole } from "./support/index.js";
import { flaws, walkRun, walkSections } from "./support/walk.js";

const text = { type: "string" };
const { values, positionals } = parseArgs({
  options: { width: { ...text, default: "1024" }, dark: { type: "boolean" }, only: text, shots: text },
  allowPositionals: true,
});
if (positionals.length === 0) throw new Error("name a folder of profiler results");

const server = await new Server().start(...positionals);
const browser = await chromium.launch(launchOptions);
const totals = { runs: 0, pages: 0, flaws: 0 };
try {
  const viewport = { width: Number(values.width), height: 900 };
  const page = await browser.newPage({ viewport, colorScheme: values.dark ? "dark" : "light" });
  const errors = watchConsole(page);
  const look = async () => {
    const found = [...errors.splice(0), ...(await flaws(page))];
    totals.pages += 1;
    totals.flaws += found.length;
    for (const flaw of found) console.log(`${page.url().slice(server.url.length)} (${await page.title()}): ${flaw}`);
    if (found.length > 0 && values.shots) {
      await page.screenshot({ path: path.join(values.shots, `${totals.pages}.png`), fullPage: true });
    }
  };
  await page.goto(server.url);
  await walkSections(page, look);
  for (const run of (await server.api(`runs?${new URLSearchParams({ q: values.only ?? "" })}`)).items) {
    await walkRun(page, server, run.id, look);
    totals.runs += 1;
  }
} finally {
  await browser.close();
  await server.remove();
}
console.log(`${totals.flaws} flaws on ${totals.pages} pages of ${totals.runs} runs`);
process.exitCode = totals.flaws > 0 || totals.runs === 0 ? 1 : 0;
