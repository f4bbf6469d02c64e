// Fixtures, and ways to read a page as a user does.
import { readFileSync } from "node:fs";
import AxeBuilder from "@axe-core/playwright";
import { test as base, expect } from "@playwright/test";
import { Server } from "./server.js";

export { Server, sample } from "./server.js";
export { expect };

/** Collects a page's console errors, warnings and crashes. */
export function watchConsole(page, errors = []) {
  page.on("console", (message) => ["error", "warning"].includes(message.type()) && errors.push(message.text()));
  page.on("pageerror", (error) => errors.push(error.message));
  return errors;
}

export const test = base.extend({
  /** A running server with an empty store, for this test alone. */
  server: async ({ page }, use) => {
    const server = await new Server().start();
    await use(server);
    // A page that is still loading would log the stopped server as an error.
    await page.close();
    await server.remove();
  },
  /** A server with the synthetic samples. Tests share it, so none may change it. */
  demo: [
    async ({}, use) => {
      const server = await new Server().start("--demo");
      await use(server);
      await server.remove();
    },
    { scope: "worker" },
  ],
  /** The HTTP statuses that a test brings about on purpose. Any other console error fails it. */
  refusals: async ({}, use) => use([]),
  page: async ({ page, refusals }, use) => {
    const errors = watchConsole(page);
    await use(page);
    expect(errors.filter((error) => !refusals.some((status) => error.includes(`status of ${status}`)))).toEqual([]);
  },
});

export const card = (page, title) => page.getByRole("region", { name: title, exact: true });
export const headline = (page) => page.locator(".headline").first();
export const tile = (page, label) =>
  page
    .locator(".tile", { has: page.locator("dt").getByText(label, { exact: true }) })
    .locator("dd")
    .first();
export const openTab = (page, title) =>
  page.getByRole("navigation", { name: "Views" }).getByRole("link", { name: title, exact: true }).click();

/** The first row of a card's table that has this text. */
export const row = (card, text) => card.locator("tbody tr", { hasText: text }).first();

/** Holds a row to `{ heading: text }`, and waits until it is so. */
export async function expectRow(card, text, cells) {
  const read = (row) => {
    const headings = [...row.closest("table").tHead.rows[0].cells].map((cell) => cell.textContent.trim());
    return Object.fromEntries([...row.cells].map((cell, index) => [headings[index], cell.textContent.trim()]));
  };
  await expect.poll(() => row(card, text).evaluate(read)).toMatchObject(cells);
}

/** Waits until nothing on the page is loading. */
export async function settled(page) {
  await page.locator("main").waitFor();
  const isQuiet = () => !document.querySelector(".placeholder, [aria-busy=true], .chart:not(:has(*))");
  // A view that has just loaded may start another request in its next frame.
  for (let pass = 0; pass < 2; pass++) {
    await page.waitForFunction(isQuiet);
    await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))));
  }
}

/** Uploads a folder through the import page, and waits for the report. */
export async function upload(page, folder) {
  await page.getByRole("link", { name: "Import", exact: true }).click();
  await page.getByRole("heading", { name: "Import", exact: true }).waitFor();
  const sent = page.waitForResponse((response) => response.request().method() === "POST");
  await page.locator("[data-picks=folder]").setInputFiles(folder);
  await sent;
  await expect(headline(page)).toContainText(/imported/i);
}

export async function copyLink(page) {
  await page.getByRole("button", { name: "Copy link" }).click();
  await expect(page.locator(".toast")).toHaveText("Copied the link.");
  return page.evaluate(() => navigator.clipboard.readText());
}

/** What axe-core finds serious or critical, a line each. */
export async function violations(page) {
  const { violations } = await new AxeBuilder({ page }).analyze();
  const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
  return serious.map(({ id, nodes }) => `${id}: ${nodes[0].html.slice(0, 160)} (${nodes[0].failureSummary})`);
}

/** Clicks a control that downloads a text file, and gives the text. */
export async function downloaded(control) {
  const [file] = await Promise.all([control.page().waitForEvent("download"), control.click()]);
  return new TextDecoder().decode(readFileSync(await file.path()));
}
