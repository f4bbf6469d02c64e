// Imports folders, opens every page of every run, and prints each error, blank chart, NaN, clipped label or overflow.
//
//   node sweep.js [--widths PIXELS,...] [--only TEXT] [--shots FOLDER] FOLDER...
//
// Each page is looked at in every width and both themes. --only keeps the runs that a search for TEXT finds, and --shots saves a picture of each page with a flaw.
import path from "node:path";
import { parseArgs } from "node:util";
import { chromium } from "@playwright/test";
import { launchOptions } from "./support/chromium.js";
import { Server, settled, watchConsole } from "./support/index.js";
import { flaws, walkRun, walkSections } from "./support/walk.js";

const text = { type: "string" };
const { values, positionals } = parseArgs({
  options: { widths: { ...text, default: "390,1024,1920" }, only: text, shots: text },
  allowPositionals: true,
});
if (positionals.length === 0) throw new Error("name a folder of profiler results");

const server = await new Server().start(...positionals);
const browser = await chromium.launch(launchOptions);
const totals = { runs: 0, pages: 0, flaws: 0 };
try {
  const widths = values.widths.split(",").map(Number);
  const page = await browser.newPage({ viewport: { width: widths[0], height: 900 } });
  const errors = watchConsole(page);
  let isDark = false;
  const look = async () => {
    totals.pages += 1;
    for (const [at, width] of widths.entries()) {
      if (at > 0) {
        await page.setViewportSize({ width, height: 900 });
        await settled(page);
      }
      const found = await flaws(page);
      isDark = !isDark;
      await page.emulateMedia({ colorScheme: isDark ? "dark" : "light" });
      const all = new Set([...found, ...(await flaws(page)), ...errors.splice(0)]);
      totals.flaws += all.size;
      for (const flaw of all)
        console.log(`${width} px ${page.url().slice(server.url.length)} (${await page.title()}): ${flaw}`);
      if (all.size > 0 && values.shots) {
        await page.screenshot({ path: path.join(values.shots, `${totals.pages}-${width}.png`), fullPage: true });
      }
    }
    // The next page opens at the width that this one ended with.
    widths.reverse();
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
