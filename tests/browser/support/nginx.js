// A real nginx in front of a server, set up as docs/team.md says.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import path from "node:path";
import { expect } from "@playwright/test";
import { findProgram } from "./chromium.js";
import { root } from "./server.js";

export async function freePort() {
  const listener = createServer().listen(0, "127.0.0.1");
  await once(listener, "listening");
  const { port } = listener.address();
  await once(listener.close(), "close");
  return port;
}

/** Serves `server` under /profboard/ on `port`, and gives the function that stops it. */
export async function startNginx(server, port) {
  const documented = readFileSync(path.join(root, "docs/team.md"), "utf8").match(/```nginx\n([^`]+)```/)[1];
  const folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((use) => `${use}_temp_path ${use};`);
  const file = path.join(server.folder, "nginx.conf");
  writeFileSync(
    file,
    `daemon off; master_process off; pid nginx.pid; events {}
    http {
      access_log off; ${folders.join(" ")}
      server { listen 127.0.0.1:${port}; ${documented.replace("http://127.0.0.1:8470", server.url)} }
    }`,
  );
  const flags = ["-p", server.folder, "-c", file, "-e", "stderr"];
  const nginx = spawn(findProgram(["nginx"]), flags, { stdio: ["ignore", "ignore", "inherit"] });
  const health = () => fetch(`http://127.0.0.1:${port}/profboard/api/v1/health`).then(({ status }) => status, String);
  await expect.poll(health).toBe(200);
  return () => nginx.kill() && once(nginx, "exit");
}
