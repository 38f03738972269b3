import { type ChildProcess, spawn } from "node:child_process";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { test as base, expect, expectAccessible, freePort, PASSWORD } from "./site";

const isOpen = (port: number) =>
  new Promise((done) => {
    const socket = connect(port, "127.0.0.1", () => done(!!socket.end())).on("error", () => done(false));
  });

const test = base.extend<{ mailbox: string }>({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
  mailbox: async ({}, use) => {
    const folder = mkdtempSync(join(tmpdir(), "brevi-mail-"));
    await use(join(folder, "mail"));
    rmSync(folder, { recursive: true });
  },
  settings: async ({ port, mailbox }, use) => {
    const [smtp, oidc] = [await freePort(), await freePort()];
    const callback = `http://localhost:${port}/go/api/v1/auth/oidc/callback`;
    const peers: ChildProcess[] = [
      spawn("aiosmtpd", ["-n", "-l", `127.0.0.1:${smtp}`, "-c", "aiosmtpd.handlers.Mailbox", mailbox]),
      spawn("node", ["tests/oidc-provider.js", `${oidc}`, callback, "7 sso@example.com verified"]),
    ];
    try {
      for (const port of [smtp, oidc]) await expect.poll(() => isOpen(port)).toBe(true);
      await use({
        BREVI_SMTP_URL: `smtp://127.0.0.1:${smtp}`,
        BREVI_OIDC_ISSUER: `http://127.0.0.1:${oidc}`,
        BREVI_OIDC_CLIENT_ID: "brevi",
        BREVI_OIDC_CLIENT_SECRET: "a secret & more",
      });
    } finally {
      for (const peer of peers) peer.kill("SIGKILL");
    }
  },
});

/** The link to `path` in a mail, whose quoted-printable form only breaks lines and escapes "=". */
async function mailedLink(mailbox: string, path: string): Promise<string> {
  const folder = join(mailbox, "new");
  const find = () =>
    (existsSync(folder) ? readdirSync(folder) : [])
      .map((name) => readFileSync(join(folder, name), "utf8"))
      .map((mail) =>
        mail.includes("quoted-printable") ? mail.replace(/=\r?\n/g, "").replaceAll("=3D", "=") : mail,
      )
      .join("\n")
      .match(new RegExp(`http\\S*${path}\\S*#token=\\S+`))?.[0];
  await expect.poll(find).toBeTruthy();
  return find() as string;
}

const inside = (page: Page) => expect(page.getByRole("navigation", { name: "Main" })).toBeVisible();

test("a mailed invitation makes an account in the workspace", async ({ site, admin, mailbox }) => {
  await site.call(admin, "POST", "/links", { url: "https://example.com/ours", title: "The team's link" });
  await site.call(admin, "POST", "/workspace/invitations", { email: "ben@example.com" });
  const page = await site.newPage();
  await page.goto(await mailedLink(mailbox, "invit"));
  await expect(page.getByLabel("E-mail")).toHaveValue("ben@example.com");
  await expectAccessible(page);
  await page.getByLabel("Password").fill(PASSWORD);
  await page.keyboard.press("Enter");
  await expect(page.getByRole("region", { name: "Links", exact: true })).toContainText("The team's link");
});

test("sign-up works once it is open, through a mailed link", async ({ site, admin, mailbox, refusals }) => {
  const page = await site.newPage();
  await page.goto(`${site.url}/dashboard/signup`);
  await expect(page.getByText("Sign-up is closed")).toBeVisible();
  await site.call(admin, "PUT", "/admin/settings", { signup: true });
  await page.reload();
  await page.getByLabel("E-mail").fill("ana@example.com");
  await page.getByLabel("Password").fill(PASSWORD);
  await expectAccessible(page);
  await page.keyboard.press("Enter");
  await expect(page.getByText("A mail is on its way")).toBeVisible();
  await page.goto(await mailedLink(mailbox, "dashboard"));
  refusals.add(401);
  await page.getByLabel("Password").fill("not the same one");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("alert")).toContainText(/password/i);
  await page.getByLabel("Password").fill(PASSWORD);
  await page.keyboard.press("Enter");
  await inside(page);
});

test("single sign-on turns a stranger away, and lets a user in", async ({ site, page, refusals }) => {
  await site.person("admin@example.com", "--role", "admin");
  refusals.add(403);
  await page.goto(`${site.url}/dashboard/login`);
  await page.getByRole("link", { name: "Continue with single sign-on" }).click();
  await expect(page).toHaveURL(/oidc\/callback/);
  await expectAccessible(page);
  await site.person("sso@example.com");
  await page.getByRole("link").click();
  await page.getByRole("link", { name: "Continue with single sign-on" }).click();
  await inside(page);
});
