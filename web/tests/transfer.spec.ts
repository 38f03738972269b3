import { readFile } from "node:fs/promises";
import type { Locator, Page } from "@playwright/test";
import { expectAccessibleAtBothWidths } from "./remote";
import { expect, expectAccessible, test } from "./site";

const button = (page: Page, name: string): Locator => page.getByRole("button", { name, exact: true });
const region = (page: Page, name: string): Locator => page.getByRole("region", { name, exact: true });

function chooseFile(page: Page, lines: string[]): Promise<void> {
  const file = { name: "links.csv", mimeType: "text/csv", buffer: Buffer.from(lines.join("\n")) };
  return page.getByLabel("Choose a file").setInputFiles(file);
}

async function downloaded(page: Page, name: string): Promise<string> {
  const [file] = await Promise.all([page.waitForEvent("download"), button(page, name).click()]);
  return readFile(await file.path(), "utf8");
}

test("a file is mapped and previewed, and stored only when it is imported", async ({ page, site, admin }) => {
  await page.getByRole("link", { name: "Import from a file" }).click();
  await chooseFile(page, [
    "Ziel,slug,title,clicks",
    "https://example.com/spring,spring,Spring sale,12",
    "javascript:alert(1),broken,,",
    "https://example.com/guide,guide,The guide,",
  ]);
  await expect(page.getByRole("alert")).toContainText("no header row");
  await expect(button(page, "Import")).toBeDisabled();
  await page.getByLabel("Ziel").selectOption("Destination URL");
  await expect(region(page, "Preview")).toContainText(/To add2.*Refused1.*Line 3: broken.*Spring sale/);
  await expectAccessibleAtBothWidths(page);
  await page.getByLabel("title", { exact: true }).selectOption("Leave out");
  await expect(region(page, "Preview")).not.toContainText("Spring sale");
  expect((await site.call(admin, "GET", "/links")).items).toEqual([]);

  await button(page, "Import").click();
  await expect(region(page, "Report")).toContainText(/Added2.*Refused1.*Clicks added12/);
  const reply = await site.visit(`${site.url}/spring`);
  expect(reply.headers.get("location")).toBe("https://example.com/spring");
  await page.getByRole("link", { name: "See the links" }).click();
  await expect(region(page, "Links").getByRole("listitem")).toHaveCount(2);

  await page.goto(`${site.url}/dashboard/transfer`);
  await expect(region(page, "Recent imports").getByRole("listitem")).toHaveText([/2 added.*Done/]);
  await button(page, "Report").click();
  await expect(page.getByRole("dialog")).toContainText("Line 3: broken");
  await expectAccessible(page);
});

test("a problem names its option, and changes wait for the upload before them", async ({
  page,
  site,
  admin,
}) => {
  await site.call(admin, "POST", "/links", { url: "https://example.com/old", slug: "sale" });
  await page.getByRole("link", { name: "Import and export" }).click();
  const gate = { uploads: 0, open: (): void => {} };
  const opened = new Promise<void>((open) => Object.assign(gate, { open }));
  await page.route(/\/imports\?.*dry_run/, (route) => {
    gate.uploads++;
    return opened.then(() => route.continue());
  });
  await chooseFile(page, ["url,slug,created", "https://example.com/new,sale,03/04/2020"]);
  await expect.poll(() => gate.uploads).toBe(1);
  for (const order of ["dmy", "", "mdy"]) await page.getByLabel("Date order").selectOption(order);
  await expect(page.getByRole("progressbar", { name: "Uploading" })).toBeVisible();
  expect(gate.uploads).toBe(1);
  gate.open();
  await expect(region(page, "Preview")).toContainText("That is the option “Update links that differ”");
  expect(gate.uploads).toBe(2);

  await page.getByLabel("Update links that differ").check();
  await button(page, "Import").click();
  await expect(region(page, "Report")).toContainText("Updated1");
  expect((await site.visit(`${site.url}/sale`)).headers.get("location")).toBe("https://example.com/new");
});

test("a viewer exports the workspace that is open, and cannot import", async ({ site, admin }) => {
  const link = await site.call(admin, "POST", "/links", { url: "https://example.com/ours", slug: "ours" });
  await site.visit(link.short_url);
  const email = "ben@example.com";
  const bens = await site.person(email);
  const invitation = await site.call(admin, "POST", "/workspace/invitations", { email, role: "viewer" });
  const { name } = await site.call(bens, "POST", "/me/invitation", {
    token: invitation.link.split("token=")[1],
  });
  const page = await site.newPage();
  await site.logIn(page, email);
  await button(page, "Workspace: ben").click();
  await page.getByRole("menuitem", { name }).click();
  await expect(button(page, `Workspace: ${name}`)).toBeVisible();
  await page.getByRole("link", { name: "Import and export" }).click();
  await expect(page.getByRole("heading", { level: 2 })).toHaveText(["Export"]);
  await expectAccessibleAtBothWidths(page);

  expect(await downloaded(page, "Download links as CSV")).toContain(link.url);
  expect(JSON.parse(await downloaded(page, "Download links as JSON Lines"))).toMatchObject({ slug: "ours" });
  await expect.poll(() => downloaded(page, "Download clicks as CSV")).toContain(link.id);
});
