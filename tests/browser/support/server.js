// The real binary, with a store of its own.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";

export const root = path.resolve(import.meta.dirname, "../../..");
export const binary = process.env.PROFBOARD ?? path.join(root, "target/debug/profboard");
export const sample = (folder) => path.join(root, "workloads/samples", folder);

export class Server {
  folder = mkdtempSync(path.join(tmpdir(), "profboard-test-"));
  data = path.join(this.folder, "data");
  /** Without a final slash. */
  url;
  #process;

  /** Started again, it keeps its port. */
  async start(...flags) {
    const listen = this.url ? new URL(this.url).host : "127.0.0.1:0";
    const environment = { ...process.env, DISPLAY: "", WAYLAND_DISPLAY: "" };
    this.#process = spawn(binary, ["serve", "--data", this.data, "--listen", listen, ...flags], { env: environment });
    let log = "";
    this.#process.stderr.on("data", (text) => (log = (log + text).slice(-4000)));
    const firstLine = await new Promise((resolve, reject) => {
      createInterface({ input: this.#process.stdout }).once("line", resolve);
      this.#process.once("error", reject).once("exit", () => reject(new Error(`the server stopped: ${log}`)));
    });
    this.url = firstLine.match(/http:\/\/[\d.]+:\d+/)[0];
    return this;
  }

  async stop() {
    if (this.#process?.exitCode === null && this.#process.kill()) await once(this.#process, "exit");
  }

  async remove() {
    await this.stop();
    rmSync(this.folder, { recursive: true, force: true });
  }

  /** Runs a command on this store, and parses its JSON. */
  cli(...words) {
    const options = { encoding: "utf8", maxBuffer: 1 << 28, stdio: ["ignore", "pipe", "pipe"] };
    return JSON.parse(execFileSync(binary, [...words, "--data", this.data, "--json"], options));
  }

  /** Writes `{ "relative/path": contents }` into a new folder, and gives its path. */
  write(name, files) {
    for (const [relative, contents] of Object.entries(files)) {
      const file = path.join(this.folder, name, relative);
      mkdirSync(path.dirname(file), { recursive: true });
      writeFileSync(file, contents);
    }
    return path.join(this.folder, name);
  }

  async api(route) {
    const response = await fetch(`${this.url}/api/v1/${route}`);
    if (!response.ok) throw new Error(`${route}: ${response.status} ${await response.text()}`);
    return response.json();
  }

  /** Changes something, as a teammate would. */
  async send(method, route, body) {
    const request = { method, headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
    const response = await fetch(`${this.url}/api/v1/${route}`, request);
    if (!response.ok) throw new Error(`${route}: ${response.status} ${await response.text()}`);
    return response.json();
  }

  /** Imports ten calls of each of `{ kernel: nanoseconds }` under this name, and gives the run's id. */
  importKernels(name, kernels, ...flags) {
    const calls = Object.entries(kernels).flatMap((kernel) => Array(10).fill(kernel));
    const line = ([kernel, ns], at) =>
      `KERNEL_DISPATCH,1,1,${at + 1},${kernel},${at},${1e6 * (at + 1)},${1e6 * (at + 1) + ns}`;
    const header = "Kind,Agent_Id,Queue_Id,Dispatch_Id,Kernel_Name,Correlation_Id,Start_Timestamp,End_Timestamp";
    const folder = this.write(name, { "1_kernel_trace.csv": [header, ...calls.map(line), ""].join("\n") });
    return this.cli("import", folder, "--name", name, ...flags).runs[0].id;
  }

  /** The id of the run with this name. */
  async id(name) {
    const run = (await this.api("runs")).items.find((run) => run.name === name);
    if (!run) throw new Error(`no run is named ${name}`);
    return run.id;
  }
}
