// The system's own Firefox, so that no test downloads a browser. Puppeteer drives it over WebDriver BiDi, since
// Playwright needs either its own patched build or commands that the ESR lacks.
import { readdirSync, readFileSync, statSync } from "node:fs";
import path from "node:path";
import { test as base, expect } from "@playwright/test";
import puppeteer from "puppeteer-core";
import { findProgram } from "./chromium.js";
import { watchConsole } from "./index.js";
import { Server } from "./server.js";

const prefs = {
  // Lets a test read the clipboard without a prompt.
  "dom.events.testing.asyncClipboard": true,
  // No background traffic, telemetry or updates, on top of what Puppeteer switches off.
  "app.normandy.enabled": false,
  "app.update.auto": false,
  "browser.region.network.url": "",
  "browser.region.update.enabled": false,
  "browser.topsites.contile.enabled": false,
  "datareporting.usage.uploadEnabled": false,
  "dom.push.connection.enabled": false,
  "extensions.systemAddon.update.enabled": false,
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
  "network.dns.disablePrefetch": true,
  "network.trr.mode": 5,
  "services.settings.server": "data:,#remote-settings-dummy/v1",
  "toolkit.telemetry.enabled": false,
  "toolkit.telemetry.unified": false,
};

export const test = base.extend({
  server: async ({}, use) => {
    const server = await new Server().start();
    await use(server);
    await server.remove();
  },
  /** Opens a Puppeteer page that shares no storage with any other. A console error on it fails the test. */
  newPage: async ({ viewport }, use) => {
    const browser = await puppeteer.launch({
      browser: "firefox",
      executablePath: process.env.FIREFOX ?? findProgram(["firefox-esr", "firefox"]),
      // Without it, a release build ignores `services.settings.server`.
      env: { ...process.env, MOZ_REMOTE_SETTINGS_DEVTOOLS: "1" },
      extraPrefsFirefox: prefs,
      defaultViewport: viewport,
    });
    const errors = [];
    await use(async () => {
      const page = await (await browser.createBrowserContext()).newPage();
      watchConsole(page, errors);
      // Puppeteer's name for a warning differs, and Firefox tells no failed request to its console listeners.
      page.on("console", (message) => message.type() === "warn" && errors.push(message.text()));
      page.on(
        "response",
        (response) => response.status() >= 400 && errors.push(`${response.status()} ${response.url()}`),
      );
      return page;
    });
    await browser.close();
    expect(errors).toEqual([]);
  },
});

/** WebDriver cannot pick a folder in Firefox, so this fills the import page's input as the dialog would. */
export async function pickFolder(page, folder) {
  const files = readdirSync(folder, { recursive: true })
    .map((name) => path.join(folder, name))
    .filter((file) => statSync(file).isFile())
    .map((file) => [path.relative(path.dirname(folder), file), readFileSync(file, "base64")]);
  const input = await page.waitForSelector("[data-picks=folder][webkitdirectory]");
  await input.evaluate((input, files) => {
    const picked = new DataTransfer();
    for (const [relative, base64] of files) {
      const file = new File([Uint8Array.fromBase64(base64)], relative.split("/").at(-1));
      picked.items.add(Object.defineProperty(file, "webkitRelativePath", { value: relative }));
    }
    input.files = picked.files;
    input.dispatchEvent(new Event("change", { bubbles: true }));
  }, files);
}

/** Waits until an element that matches `selector` has all these texts. */
export async function expectText(page, selector, ...texts) {
  const read = () => page.$$eval(selector, (elements) => elements.map((element) => element.textContent));
  const hasAll = new RegExp(texts.map((text) => `(?=.*${text.replaceAll(".", "\\.")})`).join(""), "s");
  await expect.poll(read).toContainEqual(expect.stringMatching(hasAll));
}

/** Waits until nothing on the page is loading. */
export async function settled(page) {
  const isQuiet = () =>
    document.querySelector("main") && !document.querySelector(".placeholder, [aria-busy=true], .chart:not(:has(*))");
  // A view that has just loaded may start another request in its next frame.
  for (let pass = 0; pass < 2; pass++) {
    await page.waitForFunction(isQuiet);
    await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))));
  }
}
