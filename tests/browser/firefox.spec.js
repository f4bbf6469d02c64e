// The job of main-job.spec.js, in Firefox. That file checks the wording; this one checks the numbers.
import { expectText, pickFolder, settled, test } from "./support/firefox.js";
import { expect, sample } from "./support/index.js";

const folders = [
  { folder: "rocpd-mi300x-baseline-1", attention: "9.40 ms" },
  { folder: "hipprof-bw1000", attention: "25.2 ms" },
  { folder: "caliper-mi300x-activity", attention: "9.43 ms" },
];

const rows = "main tbody tr";
const mainText = (page) => page.$eval("main", (main) => main.innerText);
const tick = (page, text) =>
  page.locator(`xpath///main//tbody/tr[contains(., "${text}")]//input[@type="checkbox"]`).click();
const press = (page, name) =>
  page.locator(`xpath///button[normalize-space()="${name}" or @aria-label="${name}"]`).click();

test("in Firefox, three formats are uploaded and compared, and the link outlives the server", async ({
  server,
  newPage,
}) => {
  const page = await newPage();
  for (const { folder, attention } of folders) {
    await page.goto(`${server.url}/import`);
    await pickFolder(page, sample(folder));
    await page.locator("main a[href*='runs/']").click();
    await expectText(page, rows, "flash_attention", attention);
    await expectText(page, ".drawing svg", "flash_attention");
    await settled(page);
  }

  await page.goto(server.url);
  for (const format of ["rocpd", "hipprof"]) await tick(page, format);
  await page.locator("main a[href*='compare?']").click();
  await expectText(page, rows, "flash_attention", "9.40 ms", "25.2 ms", "2.68×");

  await press(page, "Per call");
  await expectText(page, rows, "flash_attention", "392 µs", "1.05 ms");
  await settled(page);
  await tick(page, "swiglu");
  await press(page, "Hide");
  await expectText(page, "[role=group]", "swiglu");
  await settled(page);
  await press(page, "Copy link");
  const clipboard = () => page.evaluate(() => navigator.clipboard.readText());
  await expect.poll(clipboard).toContain(server.url);
  const [link, seen] = [await clipboard(), await mainText(page)];

  await page.close();
  await server.stop();
  await server.start();
  const teammate = await newPage();
  await teammate.goto(link);
  await expectText(teammate, rows, "flash_attention", "392 µs", "1.05 ms");
  await settled(teammate);
  expect(await mainText(teammate)).toBe(seen);
});
