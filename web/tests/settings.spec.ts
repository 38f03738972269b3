import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import type { Locator, Page } from "@playwright/test";
import { ADMIN, test as base, expect, expectAccessible, freePort, PASSWORD } from "./site";

const ANA = "ana@example.com";

// No test may ask a real name server.
const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
  settings: async ({}, use) => use({ BREVI_DNS_SERVER: `127.0.0.1:${await freePort()}` }),
});

function button(within: Page | Locator, name: string): Locator {
  return within.getByRole("button", { name, exact: true });
}

function open(page: Page, section: string): Promise<void> {
  return page.getByRole("navigation", { name: "Settings" }).getByRole("link", { name: section }).click();
}

/** Fills the open dialog's fields, by their labels, and sends it. */
async function submit(page: Page, fields: Record<string, string> = {}): Promise<void> {
  const dialog = page.getByRole("dialog");
  for (const [label, text] of Object.entries(fields))
    await dialog.getByLabel(label, { exact: true }).fill(text);
  await dialog.locator("[type=submit]").click();
}

async function choose(page: Page, menu: string, item: string): Promise<void> {
  await button(page, menu).click();
  await page.getByRole("menuitem", { name: item }).click();
}

async function copied(page: Page, name: string): Promise<string> {
  await button(page, name).click();
  await expect(button(page, "Copied").first()).toBeVisible();
  const text = await page.evaluate(() => navigator.clipboard.readText());
  await expect(button(page, "Copied")).toHaveCount(0);
  return text;
}

function totp(secret: string, secondsAhead = 0): string {
  const now = `--now=@${Math.floor(Date.now() / 1000) + secondsAhead}`;
  return execFileSync("oathtool", ["--totp", "--base32", now, secret], { encoding: "utf8" }).trim();
}

async function withTxtRecord(server: string, record: string, during: () => Promise<void>): Promise<void> {
  const alone = [
    "--no-daemon",
    "--conf-file=/dev/null",
    "--no-resolv",
    "--no-hosts",
    "--bind-interfaces",
    "--listen-address=127.0.0.1",
  ];
  const dns = spawn("dnsmasq", [...alone, `--port=${server.split(":")[1]}`, `--txt-record=${record}`], {
    env: { PATH: `${process.env.PATH}:/usr/sbin` },
  });
  await once(dns.stderr, "data");
  const closed = once(dns, "close");
  await during().finally(() => dns.kill());
  await closed;
}

test("a key is shown once, with a command that works until it is revoked", async ({ page, site }) => {
  await site.person(ANA);
  await site.logIn(page, ANA, "settings/keys");
  await button(page, "New key").click();
  await expect(page.getByLabel("instance:admin")).toHaveCount(0);
  await page.getByLabel("Expires").selectOption("In 30 days");
  await expectAccessible(page);
  await submit(page, { Name: "<b>deploy</b>" });
  const [key, command] = [await copied(page, "Copy the key"), await copied(page, "Copy the command")];
  const run = (): unknown =>
    JSON.parse(
      execFileSync("sh", ["-c", command], {
        encoding: "utf8",
        stdio: "pipe",
        env: { PATH: process.env.PATH },
      }),
    );
  expect(run()).toMatchObject({ short_url: expect.stringContaining(site.url) });
  await button(page, "Done").click();
  await expect(page.getByRole("listitem").filter({ hasText: "<b>deploy</b>" })).toContainText(
    "Expires in 30 days",
  );
  await expect(page.getByText(key)).toHaveCount(0);

  await button(page, "Revoke <b>deploy</b>").click();
  await submit(page);
  await expect(page.getByText("<b>deploy</b>")).toHaveCount(0);
  expect(run()).toMatchObject({ error: { code: "UNAUTHORIZED" } });
});

test("only a key that allows timed signatures is marked so", async ({ page, site }) => {
  await site.person(ANA);
  await site.logIn(page, ANA, "settings/keys");
  await button(page, "New key").click();
  await page.getByLabel("Allow YOURLS's timed signatures").check();
  await submit(page, { Name: "blog" });
  await button(page, "Done").click();
  await expect(page.getByRole("listitem").filter({ hasText: "Timed signatures" })).toHaveText([/^blog/]);
});

test("with TOTP on, logging in takes a code", async ({ page, site, refusals }) => {
  refusals.add(400).add(401);
  await site.person(ANA);
  await site.logIn(page, ANA, "settings/security");
  await button(page, "Turn on").click();
  await submit(page, { "Current password": PASSWORD });
  const secret = await copied(page, "Copy the secret");
  await expectAccessible(page);
  await submit(page, { "Code from the app": totp(secret, 3600) });
  await expect(page.getByLabel("Code from the app")).toHaveAttribute("aria-invalid", "true");
  await submit(page, { "Code from the app": totp(secret) });
  await expect(page.getByText("Logging in takes a code")).toBeVisible();
  const codes = page.getByRole("list", { name: "Recovery codes" }).getByRole("listitem");
  await expect(codes).toHaveCount(10);
  const recovery = await codes.first().innerText();
  await button(page, "Done").click();

  // No code works twice, so the first is that of the next period.
  for (const code of [totp(secret, 30), recovery]) {
    const other = await site.newPage();
    await other.goto(`${site.url}/dashboard/login`);
    await other.getByLabel("E-mail").fill(ANA);
    await other.getByLabel("Password").fill(PASSWORD);
    await button(other, "Log in").click();
    await other.getByLabel("Code").fill(code);
    await button(other, "Log in").click();
    await expect(other.getByRole("navigation", { name: "Main" })).toBeVisible();
  }

  await button(page, "Turn off").click();
  await submit(page, { "Current password": PASSWORD });
  await expect(button(page, "Turn on")).toBeVisible();
});

test("a new password keeps this browser logged in, and able to make changes", async ({
  page,
  site,
  refusals,
}) => {
  refusals.add(403);
  await site.person(ANA);
  await site.logIn(page, ANA, "settings/security");
  await button(page, "Change password").click();
  await submit(page, { "Current password": "not the right one", "New password": "a brand new password" });
  await expect(page.getByLabel("Current password")).toHaveAttribute("aria-invalid", "true");
  await submit(page, { "Current password": PASSWORD });
  await expect(page.getByText("Your new password is set.")).toBeVisible();

  const { token } = await site.call("", "POST", "/auth/login", {
    email: ANA,
    password: "a brand new password",
  });
  // The list is read again on coming back to it, once it is stale. A reload would also renew the CSRF token.
  await expect(async () => {
    await open(page, "Profile");
    await open(page, "Security");
    await page.getByRole("button", { name: /^Revoke/ }).click({ timeout: 1000 });
  }).toPass();
  await expect(page.getByText("The session has ended.")).toBeVisible();
  expect(
    (await fetch(`${site.url}/api/v1/me`, { headers: { authorization: `Bearer ${token}` } })).status,
  ).toBe(401);
});

test("a domain is added, verified, given a root and removed", async ({ page, site, settings, refusals }) => {
  refusals.add(400).add(409);
  const key = await site.person(ANA);
  await site.logIn(page, ANA, "settings/domains");
  await button(page, "Add domain").click();
  await submit(page, { Domain: "go.example.com" });
  const [name, value] = [
    await copied(page, "Copy the record's name"),
    await copied(page, "Copy the record's value"),
  ];
  await expectAccessible(page);
  const dns = settings.BREVI_DNS_SERVER ?? "";
  await withTxtRecord(dns, `${name},another`, async () => {
    await button(page, "Verify").click();
    await expect(page.getByRole("alert")).toContainText("no TXT record with the right value");
  });
  await withTxtRecord(dns, `${name},${value}`, async () => {
    await button(page, "Verify").click();
    await expect(page.getByText("Active", { exact: true })).toBeVisible();
  });

  await expect(page.getByRole("button", { name: /^Edit/ })).toHaveCount(1);
  await button(page, "Edit go.example.com").click();
  await submit(page, { "Root destination": "https://go.example.com/" });
  await expect(page.getByLabel("Root destination")).toHaveAccessibleDescription(
    /short link of this instance/,
  );
  await submit(page, { "Root destination": "https://example.com/home" });
  await expect(page.getByText("Its root goes to example.com/home")).toBeVisible();

  await button(page, "Remove go.example.com").click();
  await submit(page);
  await expect(page.getByText("Active", { exact: true })).toHaveCount(0);
  expect((await site.call(key, "GET", "/workspace/usage")).domains).toBe(0);
});

test("tags are renamed, merged and removed, and a deleted preset comes back", async ({ page, site }) => {
  const key = await site.person(ANA);
  const { id } = await site.call(key, "POST", "/links", {
    url: "https://example.com",
    tags: ["a", "b", "c"],
  });
  await site.logIn(page, ANA, "settings/workspace");
  await choose(page, "Change the tag a", "Rename");
  await submit(page, { Name: "<i>news</i>" });
  await expect(button(page, "Change the tag <i>news</i>")).toBeVisible();
  await choose(page, "Change the tag b", "Merge");
  await page.getByLabel("Merge into").selectOption("<i>news</i>");
  await submit(page);
  await choose(page, "Change the tag c", "Remove");
  await submit(page);
  await expect.poll(async () => (await site.call(key, "GET", `/links/${id}`)).tags).toEqual(["<i>news</i>"]);

  await button(page, "New preset").click();
  await submit(page, { Name: "mail", Source: "newsletter" });
  await button(page, "Delete mail").click();
  await expect(page.getByText("No presets yet")).toBeVisible();
  await button(page, "Undo").click();
  await expect(page.getByRole("region", { name: "UTM presets" })).toContainText("Source newsletter");
});

test("a viewer is offered no changes, and erasing names only what goes", async ({ page, site, refusals }) => {
  refusals.add(401);
  const ben = "ben@example.com";
  const [anas, bens] = [await site.person(ANA), await site.person(ben)];
  for (const key of [anas, bens])
    await site.call(key, "POST", "/links", { url: "https://example.com", tags: ["news"] });
  await site.logIn(page, ANA, "settings/members");
  await button(page, "Invite").click();
  await submit(page, { "E-mail": ben });
  const token = (await copied(page, "Copy the link")).split("token=")[1];
  await site.call(bens, "POST", "/me/invitation", { token });
  await page.reload();
  await choose(page, `Manage ${ben}`, "Change role");
  await page.getByLabel("Viewer").check();
  await submit(page);
  await expect(page.getByRole("dialog")).toHaveCount(0);

  const viewer = await site.newPage();
  await site.logIn(viewer, ben);
  await choose(viewer, "Workspace: ben", "ana");
  await expect(button(viewer, "Workspace: ana")).toBeVisible();
  await viewer.getByRole("link", { name: "Settings" }).click();
  for (const [section, buttons] of Object.entries({ Workspace: 0, Domains: 0, Members: 1 })) {
    await open(viewer, section);
    await expect(viewer.getByRole("heading", { name: section })).toBeVisible();
    await expectAccessible(viewer);
    await expect(viewer.getByRole("main").getByRole("button")).toHaveCount(buttons);
  }
  await open(viewer, "Profile");
  await button(viewer, "Make this workspace home").click();
  await expect(button(viewer, "Make this workspace home")).toHaveCount(0);
  await button(viewer, "Erase account").click();
  await expect(viewer.getByRole("dialog")).toContainText("1 workspace and 1 link");
  await expect(viewer.getByRole("dialog").getByRole("listitem")).toHaveText([/^ben/]);
  await submit(viewer, { "Current password": PASSWORD });
  await expect(viewer).toHaveURL(/\/login/);
  expect((await site.call(anas, "GET", "/workspace/members")).items).toHaveLength(1);
});

test("a workspace is renamed, left and erased", async ({ page, site, refusals }) => {
  refusals.add(404);
  const [anas, bens] = [await site.person(ANA), await site.person("ben@example.com")];
  const { link } = await site.call(anas, "POST", "/workspace/invitations", { email: "ben@example.com" });
  const { id } = await site.call(bens, "POST", "/me/invitation", { token: link.split("token=")[1] });
  await site.logIn(page, ANA, "settings/workspace");
  await button(page, "Rename").click();
  await submit(page, { Name: "team" });
  await expect(button(page, "Workspace: team")).toBeVisible();

  const member = await site.newPage();
  await site.logIn(member, "ben@example.com");
  await choose(member, "Workspace: ben", "team");
  await expect(button(member, "Workspace: team")).toBeVisible();
  await member.goto(`${site.url}/dashboard/settings/members`);
  await choose(member, "Manage ben@example.com", "Leave");
  await submit(member);
  await expect(button(member, "Workspace: ben")).toBeVisible();

  await button(page, "Erase workspace").click();
  await submit(page, { "Type its name to confirm": "tea" });
  expect(await site.call(anas, "GET", "/workspace")).toMatchObject({ id });
  await submit(page, { "Type its name to confirm": "team" });
  await expect(button(page, "Workspace: ana")).toBeVisible();
});

test("each section is accessible, on a phone and in the dark too", async ({ page, site, admin }) => {
  await site.call(admin, "POST", "/links", {
    url: "https://example.com",
    tags: ["عروض الصيف", "春のキャンペーン"],
  });
  await site.call(admin, "POST", "/domains", { host: `${"long-".repeat(12)}x.example.com` });
  await page.getByRole("link", { name: "Settings" }).click();
  await expect(page.getByRole("main")).toContainText(ADMIN);
  await expect(page.getByRole("link", { name: "Shorten with Brevi" })).toHaveAttribute(
    "href",
    /^javascript:.*\/go\/dashboard\/\?url=/,
  );
  for (const [width, colorScheme] of [
    [1280, "light"],
    [360, "dark"],
  ] as const) {
    await page.setViewportSize({ width, height: 800 });
    await page.emulateMedia({ colorScheme });
    for (const section of [
      "Profile",
      "Security",
      "API keys",
      "Workspace",
      "Members",
      "Domains",
      "Webhooks",
      "Plan",
    ]) {
      await open(page, section);
      await expect(
        page.getByRole("heading", { name: section === "Security" ? "Sessions" : section }).first(),
      ).toBeVisible();
      await expectAccessible(page);
    }
  }
});
