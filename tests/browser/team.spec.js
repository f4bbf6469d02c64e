import { card, copyLink, expect, expectRow, sample, Server, settled, test, upload } from "./support/index.js";
import { freePort, startNginx } from "./support/nginx.js";

const team = test.extend({
  site: async ({ page }, use) => {
    const [server, port] = [new Server(), await freePort()];
    const url = `http://localhost:${port}/profboard`;
    const token = (name, role) => server.cli("token", "create", name, "--role", role).token;
    const tokens = { editor: token("uploader", "editor"), viewer: token("reader", "viewer") };
    await server.start("--auth", "--public-url", url);
    const stopNginx = await startNginx(server, port);
    await use({ url, ...tokens });
    await page.close();
    await stopNginx();
    await server.remove();
  },
});

team("behind nginx, one user shares a view and another signs in to see it", async ({ page, site, browser }) => {
  const rows = (page) => card(page, "Kernels, by time gained or lost");
  await page.goto(`${site.url}/#token=${site.editor}`);
  for (const folder of ["rocpd-mi300x-baseline-1", "rocpd-mi300x-candidate-1"]) await upload(page, sample(folder));
  expect(page.url()).not.toContain(site.editor);
  await page.getByRole("link", { name: "Runs", exact: true }).click();
  for (const version of ["baseline", "candidate"]) await page.getByLabel(`Tick rocpd-mi300x-${version}-1`).check();
  await page.getByRole("region", { name: "Ticked runs" }).getByRole("link", { name: "Compare" }).click();
  await page.getByRole("button", { name: "Per call", exact: true }).click();
  await expectRow(rows(page), "flash_attention", { "Mean A": "392 µs", "Mean B": "489 µs" });
  await settled(page);
  const link = await copyLink(page);
  expect(link.startsWith(`${site.url}/compare?`)).toBe(true);

  const context = await browser.newContext();
  const teammate = await context.newPage();
  await teammate.goto(link);
  await teammate.getByLabel("Token").fill("pb_wrong");
  await teammate.getByRole("button", { name: "Sign in" }).click();
  await expect(teammate.getByRole("alert")).toContainText("not valid");
  expect(await teammate.content()).not.toMatch(/mi300x|attention/i);

  await teammate.getByLabel("Token").fill(site.viewer);
  await teammate.getByRole("button", { name: "Sign in" }).click();
  await expect.poll(() => rows(teammate).innerText()).toBe(await rows(page).innerText());
  expect(teammate.url()).toBe(link);
  await expect(teammate.getByRole("link", { name: "Import" })).toHaveCount(0);
  expect(await context.cookies()).toMatchObject([{ httpOnly: true, sameSite: "Strict" }]);

  await teammate.getByRole("link", { name: "rocpd-mi300x-baseline-1" }).click();
  await card(teammate, "Kernels").waitFor();
  await teammate.goBack();
  await expect(rows(teammate)).toBeVisible();
  await teammate.getByRole("button", { name: "Sign out reader" }).click();
  await expect(teammate.getByLabel("Token")).toBeVisible();
});

team("a viewer's drop is refused in words, and so is a search once signed out", async ({ page, site, refusals }) => {
  refusals.push(401);
  await page.goto(`${site.url}/#token=${site.viewer}`);
  await page.getByText("Someone with an editor's token").waitFor();
  const isLeftToBrowser = await page.locator("main").evaluate((main) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File(["x"], "results.csv"));
    return main.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
  });
  expect(isLeftToBrowser).toBe(false);
  await expect(page.locator(".toast")).toContainText("Your token can only view.");

  await page.keyboard.press("Control+k");
  await page.context().clearCookies();
  await page.getByRole("combobox", { name: "Find a run, a kernel or a view" }).fill("gemm");
  await expect(page.locator("body")).toContainText(/You are signed out|Sign in/);
  await expect(page.getByText("Nothing matches")).toBeHidden();
});
