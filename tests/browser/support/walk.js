// Opens pages one after another, and finds what looks broken on them.
import { settled } from "./index.js";

/** Follows a link inside the application, which is much quicker than loading it again. */
export async function follow(page, link) {
  await page.evaluate((link) => {
    const anchor = Object.assign(document.createElement("a"), { href: link });
    document.body.append(anchor);
    anchor.click();
    anchor.remove();
    return new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  }, link);
  await settled(page);
}

const links = (locator) => locator.evaluateAll((anchors) => anchors.map((anchor) => anchor.getAttribute("href")));

/** Calls `look` on a page and on each of its other tabs. */
export async function walkTabs(page, link, look) {
  await follow(page, link);
  const tabs = await links(page.locator("nav.tabs a:not([aria-current])"));
  await look();
  for (const tab of tabs) {
    await follow(page, tab);
    await look();
  }
}

/** Every tab of a run, and of its largest kernel. */
export async function walkRun(page, server, run, look) {
  await walkTabs(page, `runs/${run}`, look);
  const [kernel] = (await server.api(`runs/${run}/kernels?limit=1`)).items;
  if (kernel) await walkTabs(page, `runs/${run}/kernels/${kernel.key}`, look);
}

/** Every page of the main navigation. */
export async function walkSections(page, look) {
  await settled(page);
  for (const link of [...(await links(page.locator("nav[aria-label=Main] a"))), "import"]) {
    await walkTabs(page, link, look);
  }
}

/** What is wrong with the open page, a line each. */
export const flaws = (page) =>
  page.evaluate(() => {
    const found = [];
    const all = (selector) => [...document.querySelectorAll(selector)];
    const start = (element) => element.textContent.trim().slice(0, 100);

    for (const failure of all(".empty[role=alert]")) found.push(`error: ${start(failure)}`);
    const nonsense = document
      .querySelector("main")
      .innerText.match(/.{0,30}\b(NaN|Infinity(?! Cache| Fabric)|inf [×%a-zµ])\b.{0,30}/);
    if (nonsense) found.push(`not a number: ${nonsense[0]}`);
    if (document.documentElement.scrollWidth > window.innerWidth) found.push("the page is wider than the window");

    for (const chart of all(".drawing > svg")) {
      const title = chart.closest(".card")?.ariaLabel;
      if (!chart.querySelector("rect, circle, path, polyline, polygon")) found.push(`blank chart: ${title}`);
      if (chart.outerHTML.includes("NaN")) found.push(`NaN in a chart: ${title}`);
      const frame = chart.getBoundingClientRect();
      const isClipped = (label) => {
        const { left, right, top, bottom } = label.getBoundingClientRect();
        return Math.max(frame.left - left, right - frame.right, frame.top - top, bottom - frame.bottom) > 2;
      };
      const clipped = [...chart.querySelectorAll("text")].find((label) => start(label) && isClipped(label));
      if (clipped) found.push(`clipped label in ${title}: ${start(clipped)}`);
    }
    for (const box of all(".card, .tile, .headline, .page-head, .warnings")) {
      const spills = getComputedStyle(box).overflowX !== "auto" && box.scrollWidth > box.clientWidth + 2;
      if (spills) found.push(`overflowing ${box.className}: ${start(box)}`);
    }
    return found;
  });
