// The system's own Chromium, so that no test downloads a browser.
import { existsSync } from "node:fs";
import path from "node:path";

export function findProgram(names) {
  const folders = [...process.env.PATH.split(path.delimiter), "/usr/sbin"];
  const found = names.flatMap((name) => folders.map((folder) => path.join(folder, name))).find(existsSync);
  if (!found) throw new Error(`${names[0]} is not installed; \`make test\` installs it`);
  return found;
}

export const launchOptions = {
  executablePath: process.env.CHROMIUM ?? findProgram(["chromium", "chromium-browser", "google-chrome"]),
  args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"],
};
