import type { Locator, Page } from "@playwright/test";
import { row, section } from "./adminPages";
import { test as base, button, expectAccessibleAtBothWidths, region } from "./remote";
import { ADMIN, expect } from "./site";

const test = base.extend<{ key: string; stranger: Page }>({
  settings: { BREVI_CAPTCHA_BITS: "12" },
  key: async ({ site }, use) => use(site.run(["key", "create", "--email", ADMIN, "--role", "admin"])),
  /** A page, with anonymous shortening on. It may call only the public routes. */
  stranger: async ({ site, page, key }, use) => {
    await site.call(key, "PUT", "/admin/anonymous", { enabled: true });
    const calls: string[] = [];
    page.on("request", (request) => calls.push(request.url()));
    await use(page);
    expect(calls.filter((url) => /\/api\/v1\/(?!public\/)/.test(url))).toEqual([]);
  },
});

async function submit(page: Page, url: string): Promise<Locator> {
  await page.getByLabel("Long URL").fill(url);
  await button(page, "Shorten").click();
  return page.getByRole("region").filter({ hasText: url.replace("https://", "") });
}

function challengesOf(page: Page): string[] {
  const asked: string[] = [];
  page.on("request", (request) => request.url().endsWith("/public/captcha") && asked.push(request.url()));
  return asked;
}

test("an admin lets strangers in, and finds their links", async ({ site, page, admin, refusals }) => {
  refusals.add(403).add(404);
  const visitor = await site.newPage();
  await visitor.goto(`${site.url}/dashboard/public/shorten`);
  await expect(visitor.getByText("You need an account here")).toBeVisible();
  await expectAccessibleAtBothWidths(visitor);
  await page.goto(`${site.url}/dashboard/admin/overview`);
  await button(page, "Turn on anonymous shortening").click();
  await expect(button(page, "Turn off anonymous shortening")).toBeVisible();
  await expectAccessibleAtBothWidths(page);
  await page.getByRole("link", { name: "The plan “anonymous”" }).click();
  await expect(button(page, "Edit anonymous")).toBeVisible();
  await expect(button(page, "Delete anonymous")).toHaveCount(0);

  await visitor.goto(`${site.url}/`);
  await expect(await submit(visitor, "https://example.com/strange")).toBeVisible();
  const [link] = (await site.call(admin, "GET", "/admin/links")).items;
  await visitor.getByRole("link", { name: "Report a link" }).click();
  await visitor.getByLabel("Short link").fill(`${link.short_url}x`);
  await visitor.getByLabel("What is wrong").selectOption("malware");
  await visitor.getByLabel("Details").fill("It starts a download");
  await button(visitor, "Send the report").click();
  await expect(visitor.getByLabel("Short link")).toHaveAccessibleDescription(/not a short link/);
  await expectAccessibleAtBothWidths(visitor);
  await visitor.getByLabel("Short link").fill(link.short_url);
  await button(visitor, "Send the report").click();
  await expect(visitor.getByText("Thank you")).toBeVisible();

  await section(page, "Reports").click();
  await expect(region(page, "Review queue")).toContainText(/someone with no account.*Malware.*a download/);
  await section(page, "Audit").click();
  await expect(row(page, `Someone with no account created /${link.slug}`)).toBeVisible();
  await section(page, "Workspaces").click();
  await button(page, "Open (anonymous)").click();
  await expect(row(page, link.slug)).toBeVisible();
  for (const path of [
    `links/${link.id}`,
    "analytics",
    "settings/members",
    "settings/plan",
    "settings/workspace",
  ]) {
    await page.goto(`${site.url}/dashboard/${path}`);
    await expect(button(page, "Workspace: (anonymous)")).toBeVisible();
    await expectAccessibleAtBothWidths(page);
    await expect(page.getByText("This could not be loaded")).toHaveCount(0);
  }
  await expect(page.getByRole("button", { name: /Rename|Erase/ })).toHaveCount(0);
});

test("a stranger makes links, and manages one by its secret", async ({ site, stranger, refusals }) => {
  refusals.add(400).add(404).add(422);
  const challenges = challengesOf(stranger);
  await stranger.goto(`${site.url}/`);
  await submit(stranger, "javascript:alert(1)");
  await expect(stranger.getByLabel("Long URL")).toHaveAttribute("aria-invalid", "true");
  expect(challenges).toHaveLength(1);
  const first = await submit(stranger, "https://example.com/first");
  await expect(first).toContainText("Keep this secret link");
  await expect(await submit(stranger, "https://example.com/second")).toBeVisible();
  await expectAccessibleAtBothWidths(stranger);
  async function copied(name: string, pattern: RegExp): Promise<string> {
    const read = (): Promise<string> => stranger.evaluate(() => navigator.clipboard.readText());
    await button(first, name).click();
    await expect.poll(read).toMatch(pattern);
    return read();
  }
  const [shortUrl, secret] = [await copied("Copy", /^http/), await copied("Copy the secret link", /#token=/)];
  const destination = async (): Promise<string | null> =>
    (await site.visit(shortUrl)).headers.get("location");
  expect(await destination()).toBe("https://example.com/first");

  await expect(async () => {
    await stranger.goto(secret);
    await stranger.reload();
    await expect(stranger.getByRole("definition")).toHaveText(["Active", "1", /\d{4}/], { timeout: 2000 });
  }).toPass();
  await expectAccessibleAtBothWidths(stranger);
  await stranger.getByLabel("Destination").fill("example.com/moved");
  await button(stranger, "Save").click();
  await expect(stranger.getByLabel("Destination")).toHaveValue("https://example.com/moved");
  expect(await destination()).toBe("https://example.com/moved");
  await button(stranger, "Delete").click();
  await button(stranger.getByRole("dialog"), "Delete").click();
  await expect(stranger.getByText("This link is deleted")).toBeVisible();
  expect((await site.visit(shortUrl)).status).toBe(410);
  await stranger.goto(secret.slice(0, -1));
  await expect(stranger.getByText("This address manages no link")).toBeVisible();
});

test("a proof that is old, or was spent on a refusal, is replaced", async ({
  site,
  stranger,
  key,
  refusals,
}) => {
  refusals.add(400).add(403).add(422);
  await site.call(key, "POST", "/admin/screening/entries", {
    subject: "host",
    action: "block",
    values: ["bad.example"],
  });
  const challenges = challengesOf(stranger);
  const started = stranger.waitForEvent("worker");
  await stranger.goto(`${site.url}/`);
  await started;
  await stranger.clock.setFixedTime(Date.now() + 13 * 60_000);
  await submit(stranger, "https://bad.example/");
  await expect(stranger.getByLabel("Long URL")).toHaveAccessibleDescription(/block list/);
  await expect.poll(() => challenges.length).toBe(3);
  await expect(await submit(stranger, "https://example.com/")).toBeVisible();
});

test("someone who has to wait sees progress", async ({ site, stranger }) => {
  // No search finds this many bits.
  const json = { work: { challenge: "endless:", bits: 33 }, turnstile: null };
  await stranger.route("**/public/captcha", (route) => route.fulfill({ json }));
  await stranger.goto(`${site.url}/`);
  await submit(stranger, "https://example.com/");
  await expect(stranger.getByRole("progressbar")).toBeVisible();
  await expectAccessibleAtBothWidths(stranger);
});

test.describe("with the dashboard on another host", () => {
  test.use({
    settings: ({ port }, use) =>
      use({ BREVI_CAPTCHA_BITS: "12", BREVI_ADMIN_URL: `http://127.0.0.1:${port}/staff` }),
  });

  test("the public pages work on the base URL", async ({ site, page, key, port }) => {
    const headers = { authorization: `Bearer ${key}` };
    await page.request.put(`http://127.0.0.1:${port}/staff/api/v1/admin/anonymous`, {
      headers,
      data: { enabled: true },
    });
    await page.goto(`${site.url}/`);
    await page.goto(await (await submit(page, "https://example.com/apart")).locator("code").innerText());
    await expect(page.getByLabel("Destination")).toHaveValue("https://example.com/apart");
  });
});

test.describe("with Turnstile", () => {
  test.use({
    settings: ({ remote }, use) =>
      use({
        BREVI_TURNSTILE_SITE_KEY: "site",
        BREVI_TURNSTILE_SECRET: "secret",
        BREVI_TURNSTILE_URL: `${remote.url}/verify`,
      }),
  });
  const WIDGET = `let count = 0, pass;
    window.turnstile = {
      render(box, { sitekey, action, callback }) {
        pass = () => setTimeout(() => callback([sitekey, action, ++count].join()), 200);
        pass();
        return "widget";
      },
      reset: () => pass(),
      remove() {},
    };`;

  test("each submit has a token of its own", async ({ site, stranger, remote, refusals }) => {
    refusals.add(400).add(403).add(422);
    await stranger.route("https://challenges.cloudflare.com/turnstile/v0/api.js?render=explicit", (route) =>
      route.fulfill({ contentType: "text/javascript", body: WIDGET }),
    );
    await stranger.goto(`${site.url}/`);
    remote.bodies.set("/verify", JSON.stringify({ success: false }));
    await submit(stranger, "https://example.com/a");
    await expect(stranger.getByRole("alert")).toContainText("did not pass");
    remote.bodies.set("/verify", JSON.stringify({ success: true, hostname: "localhost", action: "shorten" }));
    for (const path of ["a", "b"])
      await expect(await submit(stranger, `https://example.com/${path}`)).toBeVisible();
    expect(remote.requests.map(({ body }) => JSON.parse(body).response)).toEqual(
      [1, 2, 3].map((count) => `site,shorten,${count}`),
    );
    await expectAccessibleAtBothWidths(stranger);
  });
});
