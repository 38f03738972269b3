import type { Page } from "@playwright/test";
import { choose, inDialog, row, section } from "./adminPages";
import { button, expectAccessibleAtBothWidths, region, test } from "./remote";
import { ADMIN, expect, expectAccessible, type Site } from "./site";

const OWNER = "owner@example.com";

async function reported(site: Site, key: string, slug: string, url: string): Promise<string> {
  const { short_url } = await site.call(key, "POST", "/links", { slug, url });
  await site.call(key, "POST", "/public/reports", { short_url, reason: "spam" });
  return short_url;
}

function openAdmin(site: Site, page: Page, name: string): Promise<unknown> {
  return page.goto(`${site.url}/dashboard/admin/${name}`);
}

test("a visitor's report leads to a warning, a block and a clearing", async ({
  site,
  page,
  admin,
  remote,
  refusals,
}) => {
  refusals.add(410);
  const url = `${remote.url}/prize`;
  const rules = [{ when: { country: ["FR"] }, url: `${remote.url}/prix` }];
  const link = await site.call(await site.person(OWNER), "POST", "/links", { slug: "prize", url, rules });
  const visitor = await site.newPage();
  await visitor.goto(`${link.short_url}+`);
  await visitor.getByText("Report this link").click();
  await visitor.getByLabel("What is wrong with it?").selectOption("phishing");
  await visitor.getByLabel("Details").fill("It asks for <b>my password</b>");
  await expectAccessibleAtBothWidths(visitor);
  await button(visitor, "Send the report").click();
  await expect(visitor.getByRole("heading")).toHaveText("Thank you");

  await page.goto(`${site.url}/dashboard/settings/profile`);
  await page.getByRole("link", { name: "The review queue" }).click();
  const queue = region(page, "Review queue");
  for (const text of [`by ${OWNER}`, "Phishing", "<b>my password</b>"])
    await expect(queue).toContainText(text);
  await expect(queue.locator("code")).toHaveText([url, `${remote.url}/prix`]);
  await expect(page.locator(`a[href^="${remote.url}"]`)).toHaveCount(0);
  await expectAccessibleAtBothWidths(page);
  await button(queue, "Warn").click();
  await expect(queue).toContainText("No report is waiting");
  await page.getByLabel("Filter by flag").selectOption("Warned (1)");
  await expect(row(page, "/prize")).toContainText("An admin decided so.");

  await visitor.goto(link.short_url);
  await expect(visitor.getByRole("heading")).toHaveText("This link may be unsafe");
  await expect(visitor.getByText("127.0.0.1")).toBeVisible();
  await expectAccessible(visitor);
  await visitor.getByText("Continue anyway").click();
  await expect(visitor).toHaveURL(url);

  await section(page, "Links").click();
  await choose(page, "prize", "Block");
  await expect(row(page, "/prize")).toContainText("Blocked");
  await visitor.goto(link.short_url);
  await expect(visitor.getByRole("heading")).toHaveText("This link is blocked");
  await expectAccessible(visitor);

  await section(page, "Reports").click();
  await expect(button(page, "Clear prize")).toBeVisible();
  await expectAccessibleAtBothWidths(page);
  await button(page, "Clear prize").click();
  await inDialog(page, "Clear").click();
  await expect(page.getByText("No link is blocked")).toBeVisible();
  expect((await site.call(admin, "GET", `/links/${link.id}`)).flag).toBeNull();
  await section(page, "Audit").click();
  for (const deed of ["closed the reports on", "put a warning on /prize", "blocked /prize", "cleared /prize"])
    await expect(row(page, `${ADMIN} ${deed}`)).toBeVisible();
});

test("the queue dismisses, and blocks a link, a host or a user", async ({ site, page, admin }) => {
  const key = await site.person(OWNER);
  const status = async (slug: string): Promise<number> => (await site.visit(`${site.url}/${slug}`)).status;
  for (const slug of ["fine", "single", "hosted"])
    await reported(site, admin, slug, `https://${slug}.example/`);
  await reported(site, key, "theirs", "https://theirs.example/");
  await site.call(admin, "POST", "/links", { slug: "sibling", url: "https://www.hosted.example/a" });
  await site.call(key, "POST", "/links", { slug: "second", url: "https://second.example/" });
  const allowed = { subject: "url", action: "allow", values: ["https://hosted.example/"] };
  await site.call(admin, "POST", "/admin/screening/entries", allowed);

  await openAdmin(site, page, "reports");
  await button(row(page, "/fine"), "Dismiss").click();
  await expect(row(page, "/fine")).toHaveCount(0);
  await button(row(page, "/single"), "Block").click();
  await expect(button(page, "Clear single")).toBeVisible();
  for (const [slug, action, name] of [
    ["hosted", "Block every link to this host", "hosted.example"],
    ["theirs", "Block every link of this user", OWNER],
  ] as const) {
    await choose(page, slug, action);
    await expect(page.getByRole("dialog")).toContainText(name);
    await expectAccessibleAtBothWidths(page);
    await inDialog(page, "Block them all").click();
    await expect(button(page, `Clear ${slug}`)).toBeVisible();
  }
  await expect(page.getByText("No report is waiting")).toBeVisible();
  for (const slug of ["single", "hosted", "sibling", "theirs", "second"])
    expect(await status(slug), slug).toBe(410);
  expect(await status("fine")).toBe(302);
});

test("an owner is told why links are flagged, and only Google's findings credit Google", async ({
  site,
  page,
  admin,
}) => {
  const link = await site.call(await site.person(OWNER), "POST", "/links", {
    slug: "offer",
    url: "https://example.com/",
  });
  await openAdmin(site, page, "users");
  await choose(page, OWNER, "Block all their links");
  await inDialog(page, "Block them all").click();
  await expect(page.getByText(`Links of ${OWNER} are blocked.`)).toBeVisible();

  const owner = await site.newPage();
  await site.logIn(owner, OWNER, "settings/profile");
  await owner.getByRole("link", { name: "This workspace's blocked links" }).click();
  await expect(owner.getByLabel("Status")).toHaveValue("blocked");
  await expect(row(owner, "/offer")).toContainText(/Blocked.*the admins' list/);
  await expectAccessibleAtBothWidths(owner);

  await section(page, "Screening").click();
  await button(page, `Remove ${OWNER}`).click();
  await expect(page.getByText("The list is empty")).toBeVisible();
  await site.call(admin, "POST", `/admin/links/${link.id}/ruling`, { ruling: "warn" });
  await owner.goto(`${site.url}/dashboard/links/${link.id}`);
  await expect(owner.getByText("This link has a warning.")).toBeVisible();
  await expect(owner.getByText("Warned", { exact: true })).toBeVisible();
  await expectAccessibleAtBothWidths(owner);

  for (const source of ["feed", "virustotal", "safe_browsing"]) {
    const json = { ...link, status: "blocked", flag: { level: "blocked", source } };
    await owner.route(`**/api/v1/links/${link.id}`, (route) => route.fulfill({ json }));
    await owner.reload();
    await expect(owner.getByRole("alert")).toContainText(/This link is blocked.*suspect/);
    await expect(owner.getByRole("alert").getByText("Google")).toHaveCount(
      source === "safe_browsing" ? 1 : 0,
    );
  }
  await expect(owner.getByRole("link", { name: "Advisory provided by Google" })).toHaveAttribute(
    "href",
    "https://developers.google.com/safe-browsing/v4/advisory",
  );
});
