// Fixtures that start a fresh, real server for each test. A test fails on any console error.
//
//   scripts/test                       builds the binary and runs everything
//   npm test NAME                      after `cargo build`; BREVI_BINARY names another binary
import { execFileSync, spawn } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import AxeBuilder from "@axe-core/playwright";
import { test as base, expect, type Page } from "@playwright/test";

export { expect };
export const PASSWORD = "correct horse battery";
export const ADMIN = "admin@example.com";

const binary =
  process.env.BREVI_BINARY ?? resolve(process.env.CARGO_TARGET_DIR ?? "../target", "debug/brevi");

export interface Site {
  /** The base URL, which has a path. */
  url: string;
  log(): string;
  /** Runs a command on the instance, and returns what it prints. */
  run(args: string[], input?: string): string;
  /** Makes a user with `PASSWORD`, and returns an API key of theirs. */
  person(email: string, ...options: string[]): Promise<string>;
  /** Calls the API under `/api/v1`, which has to succeed. */
  // biome-ignore lint/suspicious/noExplicitAny: a test reads what it likes
  call(key: string, method: string, path: string, body?: unknown): Promise<any>;
  /** Visits a short URL as a browser does, without following it. */
  visit(shortUrl: string, headers?: Record<string, string>): Promise<Response>;
  /** A page in a browser of its own, which is watched for errors too. */
  newPage(): Promise<Page>;
  /** Logs in through the form, and opens `path` of the dashboard. */
  logIn(page: Page, email: string, path?: string): Promise<void>;
}

let portsTried = process.pid;

/** It is below the ports that Linux and the Rust tests hand out, so it stays free. */
export async function freePort(): Promise<number> {
  const port = 10_100 + (portsTried++ % 1900);
  const isFree = await new Promise((done) => {
    const server = createServer().on("error", () => done(false));
    server.listen(port, "127.0.0.1", () => server.close(() => done(true)));
  });
  return isFree ? port : freePort();
}

/** Fails on serious findings of axe, and on a page that is wider than its window. */
export async function expectAccessible(page: Page): Promise<void> {
  await expect(page.getByRole("status", { name: "Loading" })).toHaveCount(0);
  const { violations } = await new AxeBuilder({ page }).analyze();
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  expect(serious.map(({ id, nodes }) => `${id}: ${nodes.map((node) => node.html).join(" ")}`)).toEqual([]);
  expect(await page.evaluate(() => document.documentElement.scrollWidth - innerWidth)).toBeLessThanOrEqual(0);
}

interface Fixtures {
  /** More settings, such as `{ BREVI_SMTP_URL: "…" }`. */
  settings: Record<string, string>;
  port: number;
  /** Statuses that the test brings about on purpose. The browser logs each 4xx reply as an error. */
  refusals: Set<number>;
  site: Site;
  /** Makes the admin, logs `page` in as them, and gives their API key. */
  admin: string;
}

export const test = base.extend<Fixtures>({
  settings: [{}, { option: true }],
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
  port: async ({}, use) => use(await freePort()),
  // biome-ignore lint/correctness/noEmptyPattern: as above
  refusals: async ({}, use) => use(new Set()),
  site: async ({ page, browser, settings, port, refusals }, use) => {
    const [folder, url, errors] = [
      mkdtempSync(join(tmpdir(), "brevi-")),
      `http://localhost:${port}/go`,
      [] as string[],
    ];
    const env = {
      PATH: process.env.PATH,
      BREVI_LISTEN: `127.0.0.1:${port}`,
      BREVI_BASE_URL: url,
      ...settings,
    };
    const server = spawn(binary, ["serve"], { cwd: folder, env });
    let log = "";
    server.stderr.on("data", (text) => {
      log += text;
    });
    const others: Page[] = [];
    async function watch(page: Page): Promise<Page> {
      page.on("pageerror", (error) => errors.push(error.message));
      page.on("console", (message) => {
        const status = Number(/status of (\d+)/.exec(message.text())?.[1]);
        if (message.type() === "error" && !refusals.has(status))
          errors.push(`${message.text()} ${message.location().url}`);
      });
      // Nothing may leave this machine: a destination is answered here.
      await page.context().route(
        ({ hostname }) => !["localhost", "127.0.0.1"].includes(hostname),
        (route) => {
          if (!route.request().isNavigationRequest())
            errors.push(`loaded from another host: ${route.request().url()}`);
          return route.fulfill({
            contentType: "text/html",
            body: "<link rel=icon href=data:,>The destination",
          });
        },
      );
      return page;
    }
    const site: Site = {
      url,
      log: () => log,
      run: (args, input) =>
        execFileSync(binary, args, {
          cwd: folder,
          env,
          input,
          encoding: "utf8",
          stdio: "pipe",
          maxBuffer: 2 ** 28,
        }).trim(),
      async person(email, ...options) {
        const key = site.run(["key", "create", "--email", email, ...options]);
        const token = site.run(["user", "reset", "--email", email]).split("=")[1];
        await site.call(key, "POST", "/auth/reset/confirm", { token, password: PASSWORD });
        return key;
      },
      async call(key, method, path, body) {
        const reply = await fetch(`${url}/api/v1${path}`, {
          method,
          headers: { authorization: `Bearer ${key}` },
          body: JSON.stringify(body),
        });
        const text = await reply.text();
        expect(reply.ok, text).toBe(true);
        return text && JSON.parse(text);
      },
      visit: (shortUrl, headers) =>
        fetch(shortUrl, {
          redirect: "manual",
          headers: {
            "user-agent": "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0",
            ...headers,
          },
        }),
      async newPage() {
        others.push(await watch(await (await browser.newContext()).newPage()));
        return others.at(-1) as Page;
      },
      async logIn(page, email, path = "") {
        await page.goto(`${url}/dashboard/login?next=${encodeURIComponent(path)}`);
        await page.getByLabel("E-mail").fill(email);
        await page.getByLabel("Password").fill(PASSWORD);
        await page.getByRole("button", { name: "Log in" }).click();
        await expect(page.getByRole("navigation", { name: "Main" })).toBeVisible();
      },
    };
    try {
      await expect.poll(() => log).toContain("listening on");
      await watch(page);
      await use(site);
      await Promise.all([page.close(), ...others.map((page) => page.context().close())]);
    } finally {
      server.kill("SIGKILL");
      await new Promise((done) => server.once("close", done));
      rmSync(folder, { recursive: true });
    }
    expect(errors).toEqual([]);
  },
  admin: async ({ site, page }, use) => {
    const key = await site.person(ADMIN, "--role", "admin");
    await site.logIn(page, ADMIN);
    await use(key);
  },
});
