import type { Page } from "@playwright/test";
import { button, expectAccessibleAtBothWidths, region, test } from "./remote";
import { expect } from "./site";

const rows = (page: Page) => region(page, "Links").getByRole("listitem");
const box = (page: Page) => page.getByLabel("URL to shorten");
const toggle = (page: Page, name: string) => page.getByRole("switch", { name });

async function shorten(page: Page, url: string): Promise<void> {
  await box(page).fill(url);
  await box(page).press("Enter");
}

async function tickOption(page: Page, label: string): Promise<void> {
  await button(page, "Options").click();
  await page.getByText("Verification and title").click();
  await page.getByLabel(label).check();
}

test("an owner has titles fetched and links checked, and an editor only sees that", async ({
  site,
  page,
  admin,
  remote,
}) => {
  await page.goto(`${site.url}/dashboard/settings/workspace`);
  await expect(region(page, "Titles and checks")).toContainText("good for one visit only");
  await toggle(page, "Fetch titles").click();
  await expect(toggle(page, "Fetch titles")).toBeChecked();
  await toggle(page, "Check for broken links").click();
  const settings = () => site.call(admin, "GET", "/workspace/settings");
  await expect.poll(settings).toEqual({ fetch_titles: true, check_links: true });
  await expectAccessibleAtBothWidths(page);
  await toggle(page, "Check for broken links").click();
  await expect.poll(settings).toEqual({ fetch_titles: true, check_links: false });
  await expect(region(page, "Audit trail")).toContainText("changed a workspace's settings");

  await page.goto(`${site.url}/dashboard/`);
  await shorten(page, `${remote.url}/unasked`);
  await expect(rows(page)).toContainText("Page at /unasked");

  const email = "ben@example.com";
  const bens = await site.person(email);
  const { link } = await site.call(admin, "POST", "/workspace/invitations", { email, role: "editor" });
  const { name } = await site.call(bens, "POST", "/me/invitation", { token: link.split("token=")[1] });
  const editor = await site.newPage();
  await site.logIn(editor, email);
  await button(editor, "Workspace: ben").click();
  await editor.getByRole("menuitem", { name }).click();
  await expect(button(editor, `Workspace: ${name}`)).toBeVisible();
  await editor.goto(`${site.url}/dashboard/settings/workspace`);
  await expect(toggle(editor, "Fetch titles")).toBeChecked();
  await expect(toggle(editor, "Fetch titles")).toBeDisabled();
  await expect(editor.getByRole("link", { name: "Webhooks" })).toHaveCount(0);
});

test("a destination that does not answer is refused at its field, in an edit too", async ({
  page,
  admin: _,
  remote,
  refusals,
}) => {
  refusals.add(400);
  remote.statuses.set("/gone", 404);
  await tickOption(page, "Verify destinations");
  await shorten(page, `${remote.url}/gone`);
  await expect(box(page)).toHaveAccessibleDescription(/answered with the status 404/);
  await expectAccessibleAtBothWidths(page);
  await shorten(page, `${remote.url}/there`);
  await rows(page).getByRole("link").first().click();

  const [destination, fallback] = [
    page.getByLabel("Destination", { exact: true }),
    page.getByLabel("Destination after the end"),
  ];
  await page.getByText("Dates").click();
  await fallback.fill(`${remote.url}/gone`);
  await button(page, "Save").click();
  await expect(fallback).toHaveAccessibleDescription(/status 404/);
  await fallback.fill("");
  await destination.fill(`${remote.url}/gone`);
  await button(page, "Save").click();
  await expect(destination).toHaveAccessibleDescription(/status 404/);
  await page.getByText("Verification", { exact: true }).click();
  await page.getByLabel("Verify destinations").uncheck();
  await button(page, "Save").click();
  await expect(region(page, "History").getByRole("listitem").first()).toContainText(
    /Verify destinations\s*yes\s*no/,
  );
});

test("a title is fetched for a new link or an old one, but never over a written one", async ({
  site,
  page,
  admin,
  remote,
  refusals,
}) => {
  refusals.add(409);
  const row = (path: string) => rows(page).filter({ hasText: path });
  async function fetchTitle(path: string): Promise<void> {
    await row(path)
      .getByRole("button", { name: /^Actions/ })
      .click();
    await page.getByRole("menuitem", { name: "Fetch title" }).click();
  }
  await site.call(admin, "POST", "/links", { url: `${remote.url}/old` });
  const { id } = await site.call(admin, "POST", "/links", { url: `${remote.url}/written`, title: "Mine" });
  await tickOption(page, "Fetch the title");
  await shorten(page, `${remote.url}/new`);
  await expect(row("/new")).toContainText("Page at /new");
  await fetchTitle("/old");
  await expect(row("/old")).toContainText("Page at /old");
  await fetchTitle("/written");
  await expect(page.getByText("has a title of its own")).toBeVisible();
  expect(remote.requests.map(({ path }) => path)).not.toContain("/written");

  await page.goto(`${site.url}/dashboard/links/${id}`);
  const title = page.getByLabel("Title", { exact: true });
  await title.fill("");
  await button(page, "Save").click();
  await expect(region(page, "History")).toContainText("version 2");
  await button(page, "Fetch title").click();
  await expect(title).toHaveValue("Page at /written");
});

test("a broken link is marked, told of, filtered by and mended", async ({ site, page, admin, remote }) => {
  remote.statuses.set("/gone", 404);
  const { id } = await site.call(admin, "POST", "/links", { url: `${remote.url}/gone` });
  await site.call(admin, "PUT", "/workspace/settings", { fetch_titles: false, check_links: true });
  await expect
    .poll(async () => (await site.call(admin, "GET", "/me/notices")).items, { timeout: 60_000 })
    .toContainEqual(expect.objectContaining({ topic: "broken_links" }));
  await site.call(admin, "POST", "/links", { url: `${remote.url}/there` });
  await page.goto(`${site.url}/dashboard/settings/profile`);
  await region(page, "Notices").getByRole("link", { name: "broken links" }).click();
  await expect(rows(page)).toHaveText([/\/gone.*Broken/]);
  await expectAccessibleAtBothWidths(page);
  await page.getByLabel("Health").selectOption("false");
  await expect(rows(page)).toHaveText([/\/there/]);

  await page.goto(`${site.url}/dashboard/links/${id}`);
  const note = page.getByText("its destination answered with the status 404");
  await expect(note).toBeVisible();
  await expectAccessibleAtBothWidths(page);
  await page.getByLabel("Destination", { exact: true }).fill(`${remote.url}/moved`);
  await button(page, "Save").click();
  await expect(note).toHaveCount(0);
  await page.goto(`${site.url}/dashboard/?broken=true`);
  await button(page, "Clear the filters").click();
  await expect(rows(page)).toHaveCount(2);
});

test("a plan has every new destination verified", async ({ site, page, admin: _, remote, refusals }) => {
  refusals.add(400);
  remote.statuses.set("/gone", 404);
  await page.goto(`${site.url}/dashboard/admin/plans`);
  await button(page, "Edit unlimited").click();
  await page.getByLabel("Verify every new destination").check();
  await expectAccessibleAtBothWidths(page);
  await button(page, "Save").click();
  await expect(region(page, "Plans").getByRole("listitem").filter({ hasText: "Required" })).toHaveText([
    /^unlimited/,
  ]);

  await site.person("ana@example.com");
  const ana = await site.newPage();
  await site.logIn(ana, "ana@example.com", "settings/plan");
  await expect(region(ana, "Other limits")).toContainText("Have to answer");
  await ana.goto(`${site.url}/dashboard/`);
  await shorten(ana, `${remote.url}/gone`);
  await expect(box(ana)).toHaveAccessibleDescription(/status 404/);
});
