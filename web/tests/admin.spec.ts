import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { choose, inDialog, row, section } from "./adminPages";
import { ADMIN, expect, expectAccessible, PASSWORD, test } from "./site";

const GUEST = "guest@example.com";

test("an invited user makes a link, and is logged out by a ban", async ({ site, page, admin, refusals }) => {
  await page.goto(`${site.url}/dashboard/admin/users`);
  await page.getByRole("button", { name: "Invite" }).click();
  await page.getByRole("dialog").getByLabel("E-mail").fill(GUEST);
  await inDialog(page, "Invite").click();
  const invitation = await page.getByRole("dialog").locator("code").innerText();
  await expectAccessible(page);
  await inDialog(page, "Done").click();
  await expect(page.getByRole("region", { name: "Open invitations" })).toContainText(GUEST);

  const guest = await site.newPage();
  await guest.goto(invitation);
  await guest.getByLabel("Password").fill(PASSWORD);
  await guest.getByRole("button", { name: "Create account" }).click();
  await expect(guest.getByRole("navigation", { name: "Main" })).toBeVisible();
  await guest.goto(`${site.url}/dashboard/admin/users`);
  await expect(guest.getByText("This page is for admins")).toBeVisible();
  const key = site.run(["key", "create", "--email", GUEST]);
  const link = await site.call(key, "POST", "/links", { url: "https://example.com/guest" });

  await section(page, "Links").click();
  await expect(row(page, link.slug)).toContainText("example.com/guest");
  await section(page, "Users").click();
  refusals.add(401);
  await choose(page, GUEST, "Ban");
  await inDialog(page, "Ban").click();
  await expect(row(page, GUEST)).toContainText("Banned");
  await guest.getByRole("link", { name: "Links", exact: true }).click();
  await expect(guest.getByRole("dialog", { name: "Your session has ended" })).toBeVisible();
  expect((await site.visit(link.short_url)).headers.get("location")).toBe(link.url);

  await page.getByLabel("Filter by status").selectOption("banned");
  await expect(row(page, ADMIN)).toHaveCount(0);
  await choose(page, GUEST, "Lift the ban");
  await expect(page.getByText("No user matches")).toBeVisible();
  expect((await site.call(admin, "GET", `/admin/users/${GUEST}`)).banned).toBe(false);
  await section(page, "Audit").click();
  await expect(row(page, `${ADMIN} banned ${GUEST}`)).toBeVisible();
});

test("an admin changes an account, and erases it", async ({ site, page, admin }) => {
  await site.person(GUEST);
  await page.goto(`${site.url}/dashboard/admin/users?q=guest`);
  await choose(page, GUEST, "Change role or plan");
  await page.getByLabel("Role", { exact: true }).selectOption("analytics");
  await page.getByLabel("Plan", { exact: true }).selectOption("premium");
  await inDialog(page, "Save").click();
  await expect(row(page, "Plan premium")).toContainText("Analytics");

  await choose(page, GUEST, "API keys");
  await inDialog(page, "Revoke").click();
  await expect(page.getByText("They have no API keys")).toBeVisible();
  await page.keyboard.press("Escape");

  await choose(page, GUEST, "Reset password");
  await inDialog(page, "Make a reset link").click();
  await expect(page.getByRole("dialog")).toContainText("/dashboard/reset#token=");
  await inDialog(page, "Done").click();

  await choose(page, GUEST, "Erase");
  const confirmation = page.getByLabel("to confirm");
  await confirmation.fill(ADMIN);
  await confirmation.press("Enter");
  await expect(confirmation).toHaveAccessibleDescription("That is not this account's address.");
  await confirmation.fill(GUEST);
  await confirmation.press("Enter");
  await expect(page.getByText("No user matches")).toBeVisible();
  expect((await site.call(admin, "GET", "/admin/totals")).users).toBe(1);
});

test("plans are edited, made and deleted, and the trail shows how", async ({
  site,
  page,
  admin,
  refusals,
}) => {
  await page.goto(`${site.url}/dashboard/admin/plans`);
  await page.getByRole("button", { name: "Edit free" }).click();
  await page.getByLabel("Links", { exact: true }).fill("45");
  await page.getByLabel("Domains").fill("");
  await page.getByLabel("Period for requests").selectOption("per minute");
  await expectAccessible(page);
  await inDialog(page, "Save").click();
  await expect(row(page, "public sign-ups")).toContainText("100 per minute");
  const { items } = await site.call(admin, "GET", "/admin/plans");
  expect(items.find(({ name }: { name: string }) => name === "free").limits).toMatchObject({
    links: 45,
    domains: null,
    creations: { count: 20, seconds: 1800 },
  });

  refusals.add(400).add(422);
  await page.getByRole("button", { name: "New plan" }).click();
  const name = page.getByLabel("Name");
  for (const refused of ["free", "Not a name"]) {
    await name.fill(refused);
    await name.press("Enter");
    await expect(name).toHaveAccessibleDescription(refused === "free" ? /already/ : /must|may|has/i);
    await expect(name).toHaveValue(refused);
  }
  await name.fill("team");
  await name.press("Enter");
  await page.getByRole("button", { name: "Delete team" }).click();
  await inDialog(page, "Delete").click();
  await expect(page.getByRole("heading", { name: "team" })).toHaveCount(0);

  await section(page, "Audit").click();
  await page.getByLabel("Filter by event").selectOption("plan.set");
  await page.getByLabel("Done by").fill(ADMIN);
  await expect(page).toHaveURL(/kind=plan.set&actor=admin/);
  await page.reload();
  await expect(page.getByRole("listitem")).toHaveCount(2);
  const edit = row(page, "saved the plan free");
  await expect(edit.getByRole("deletion")).toHaveText(["1", "30", "100 per hour"]);
  await expect(edit.getByRole("insertion")).toHaveText(["45", "100 per minute"]);
  await edit.getByRole("button", { name: "Details" }).click();
  await expect(edit).toContainText("127.0.0.1");
});

test("an admin disables and deletes anyone's link, and an analyst only looks", async ({
  site,
  page,
  admin,
}) => {
  const link = await site.call(await site.person(GUEST), "POST", "/links", {
    url: "https://example.com/",
    title: "<b>Offer</b>",
  });
  const status = async (): Promise<string> => (await site.call(admin, "GET", `/links/${link.id}`)).status;
  await page.goto(`${site.url}/dashboard/admin/links?q=offer`);
  await choose(page, link.slug, "Disable");
  await expect(row(page, "<b>Offer</b>")).toContainText("Disabled");
  await choose(page, link.slug, "Enable");
  await expect(row(page, link.slug)).not.toContainText("Disabled");
  await choose(page, link.slug, "Delete");
  await expect(page.getByText("No link matches")).toBeVisible();
  expect(await status()).toBe("deleted");
  await page.getByRole("button", { name: "Undo" }).click();
  await expect(row(page, link.slug)).toBeVisible();

  await site.person("analyst@example.com", "--role", "analytics");
  const analyst = await site.newPage();
  await site.logIn(analyst, "analyst@example.com", "admin/overview");
  await expect(section(analyst, "")).toHaveText(["Overview", "Links", "Workspaces"]);
  await expect(analyst.getByText("None banned")).toBeVisible();
  await expect(analyst.getByRole("main").getByRole("button")).toHaveCount(0);
  await section(analyst, "Links").click();
  await expect(row(analyst, link.slug)).toBeVisible();
  await expect(analyst.getByRole("main").getByRole("button")).toHaveCount(0);
  await section(analyst, "Workspaces").click();
  await analyst.getByRole("button", { name: /^Open guest/ }).click();
  await expect(analyst.getByRole("button", { name: /^Workspace: guest/ })).toBeVisible();
});

test("the signing key is rotated, and every section is accessible", async ({ site, page, admin }) => {
  await site.call(admin, "POST", "/links", {
    url: `https://example.com/${"long".repeat(80)}`,
    title: "عرض الربيع",
  });
  await page.goto(`${site.url}/dashboard/admin/overview`);
  await expect(page.getByRole("region", { name: "Health" })).toContainText("Healthy");
  await expect(page.getByRole("button", { name: "Open sign-up" })).toBeDisabled();
  await page.getByRole("button", { name: "Rotate now" }).click();
  await inDialog(page, "Rotate").click();
  await expect(page.getByText("The signing key is rotated.")).toBeVisible();
  for (const [width, colorScheme] of [
    [1280, "light"],
    [360, "dark"],
  ] as const) {
    await page.setViewportSize({ width, height: 800 });
    await page.emulateMedia({ colorScheme });
    for (const name of ["Users", "Links", "Workspaces", "Plans", "Codes", "Audit", "Overview"]) {
      await section(page, name).click();
      await expect(section(page, name)).toHaveAttribute("aria-current", "page");
      await expectAccessible(page);
    }
  }
});

test.describe("with mail", () => {
  test.use({
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
    settings: async ({}, use) => {
      // Sign-up needs a mail server to be set, but no mail has to arrive.
      const server = createServer((socket) => socket.destroy()).listen(0, "127.0.0.1");
      await once(server, "listening");
      await use({ BREVI_SMTP_URL: `smtp://127.0.0.1:${(server.address() as AddressInfo).port}` });
      server.close();
    },
  });

  test("sign-up is opened", async ({ site, page, admin }) => {
    await page.goto(`${site.url}/dashboard/admin/overview`);
    await page.getByRole("button", { name: "Open sign-up" }).click();
    await expect(page.getByRole("button", { name: "Close sign-up" })).toBeVisible();
    expect(await site.call(admin, "GET", "/admin/settings")).toEqual({ signup: true });
  });
});

test("the reference is searched, linked to and unfolded", async ({ site, page, admin }) => {
  await page.goto(`${site.url}/dashboard/reference#create_link`);
  const operation = page.locator("#create_link");
  await expect(operation.getByRole("button", { name: "Create a link", expanded: true })).toBeInViewport();
  await operation.getByRole("button", { name: "Show fields of rules" }).first().click();
  await operation.getByRole("button", { name: "Show fields of when" }).click();
  await operation.getByRole("button", { name: "Show alternatives of country" }).click();
  await expect(operation.getByText("either", { exact: true })).toBeVisible();
  await page.setViewportSize({ width: 360, height: 800 });
  await expectAccessible(page);

  await operation.getByRole("button", { name: "Copy the command" }).click();
  const readClipboard = (): Promise<string> => page.evaluate(() => navigator.clipboard.readText());
  await expect.poll(readClipboard).toContain("curl");
  const command = await readClipboard();
  const printed = execFileSync("sh", ["-c", command], {
    env: { PATH: process.env.PATH, BREVI_KEY: admin },
    encoding: "utf8",
    stdio: "pipe",
  });
  expect(JSON.parse(printed).url).toBe("https://example.com/spring-sale");

  await page.getByLabel("Search the API").fill("post admin invitations");
  await expect(page).toHaveURL(/q=post/);
  await page.getByRole("button", { name: "Invite someone to have an account" }).click();
  await expect(page).toHaveURL(/q=post.*#(?!create_link)\w+/);

  await expect(page.getByText("The link to pass on")).toBeVisible();
  await page.getByLabel("Search the API").fill("nothing like it");
  await expect(page.getByText("No operation matches")).toBeVisible();
});
