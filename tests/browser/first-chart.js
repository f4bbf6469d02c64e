// Opens a link in a new browser, and prints the milliseconds until its first chart is drawn. `make bench` runs this.
import { chromium } from "@playwright/test";
import { launchOptions } from "./support/chromium.js";

const browser = await chromium.launch(launchOptions);
const page = await browser.newPage();
await page.goto(process.argv[2], { waitUntil: "commit" });
const drawn = await page.waitForFunction(() => document.querySelector(".chart svg") && performance.now());
console.log(await drawn.jsonValue());
await browser.close();
