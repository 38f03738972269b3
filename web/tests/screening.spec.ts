import { writeFileSync } from "node:fs";
import type { Page } from "@playwright/test";
import { inDialog, row, section } from "./adminPages";
import { button, expectAccessibleAtBothWidths, region, test } from "./remote";
import { ADMIN, expect } from "./site";

async function expectVerdict(page: Page, url: string, verdict: RegExp): Promise<void> {
  await page.getByLabel("URL to check").fill(url);
  await button(page, "Check").click();
  await expect(region(page, "Check a URL")).toContainText(verdict);
}

test("entries and brands are added, filtered, explained and removed", async ({
  site,
  page,
  admin,
  refusals,
}) => {
  refusals.add(400).add(422);
  await page.goto(`${site.url}/dashboard/admin/screening`);
  await expect(region(page, "Threat feeds")).toContainText("BREVI_THREAT_FEEDS");
  await expect(region(page, "Outside services")).toContainText("BREVI_SAFE_BROWSING_KEY");
  await button(page, "Add entries").click();
  const hosts = page.getByLabel("Hosts");
  await hosts.fill("bad.example\nnot a host");
  await inDialog(page, "Add").click();
  await expect(hosts).toHaveAccessibleDescription(/not a host/);
  await expectAccessibleAtBothWidths(page);
  await hosts.fill("bad.example\n\n  worse.example \n");
  await page.getByLabel("Note").fill("Fake shops");
  await inDialog(page, "Add").click();
  await expect(row(page, "Fake shops")).toHaveCount(2);
  await button(page, "Add entries").click();
  await page.getByLabel("Subject", { exact: true }).selectOption("url");
  await page.getByLabel("Action", { exact: true }).selectOption("allow");
  await page.getByRole("textbox", { name: "URLs" }).fill("https://bad.example/fine");
  await inDialog(page, "Add").click();
  await expect(page.getByRole("dialog")).toHaveCount(0);

  await expectVerdict(page, "https://bad.example/fine", /Allowed.*list has bad.example\/fine/);
  await expectVerdict(page, "https://other.example/", /Allowed.*Nothing is known/);
  await expectVerdict(page, "https://www.worse.example/a", /Blocked.*Fake shops/);
  await button(page, "Add names").click();
  await page.getByRole("textbox", { name: "Names" }).fill("Mill Bank\nAcme");
  await inDialog(page, "Add").click();
  await expect(region(page, "Brand names").getByRole("listitem")).toHaveCount(2);
  await expectAccessibleAtBothWidths(page);
  await button(page, "Remove Acme").click();
  await expect(region(page, "Brand names").getByRole("listitem")).toHaveText(["Mill Bank"]);
  await button(page, "Remove worse.example").click();
  await expect(region(page, "Check a URL")).toContainText("Nothing is known");

  const values = [...Array(60).keys()].map((index) => `Brand ${index}`);
  await site.call(admin, "POST", "/admin/screening/entries", { subject: "brand", action: "block", values });
  await page.reload();
  const entries = region(page, "The admins' list").getByRole("listitem");
  await expect(entries).toHaveCount(2);
  await page.getByLabel("Filter by action").selectOption("allow");
  await expect(entries).toHaveText([/bad.example\/fine/]);
  await page.getByLabel("Filter by subject").selectOption("host");
  await expect(page.getByText("No entry matches")).toBeVisible();
  await section(page, "Audit").click();
  await expect(row(page, `${ADMIN} added to the admins' list`).last()).toContainText("worse.example");
});

test.describe("with feeds and a service", () => {
  const feed = (): string => test.info().outputPath("feed.txt");
  test.use({
    settings: async ({ remote }, use) => {
      writeFileSync(feed(), "listed.example\nother.example\nthird.example\nnot a host!\n");
      remote.statuses.set("/gone.txt", 404);
      await use({
        BREVI_THREAT_FEEDS: `${feed()},${remote.url}/gone.txt`,
        BREVI_SAFE_BROWSING_KEY: "key",
        BREVI_SAFE_BROWSING_URL: remote.url,
      });
    },
  });

  test("their state shows, and feeds are loaded again", async ({ site, page, admin }) => {
    await site.call(admin, "POST", "/links", { url: "https://later.example/" });
    await page.goto(`${site.url}/dashboard/admin/screening`);
    await expect(row(page, "feed.txt")).toContainText("3 entries · 1 line skipped");
    await expect(row(page, "gone.txt")).toContainText(/Never loaded.*404/);
    await expect(row(page, "Google Safe Browsing")).toContainText(/[1-9] of 10,000 requests used.*Failing/);
    writeFileSync(feed(), "listed.example\nlater.example\n");
    await button(page, "Load again").click();
    await expect(row(page, "feed.txt")).toContainText("2 entries");
    await expectVerdict(page, "later.example", /Blocked.*feed.txt lists it/);
    await expectAccessibleAtBothWidths(page);

    // A real rescan of one link is over too soon to be seen.
    const json = { ...(await site.call(admin, "GET", "/admin/screening")), rescanning: true };
    await page.route("**/api/v1/admin/screening", (route) => route.fulfill({ json }), { times: 1 });
    await page.reload();
    await expect(page.getByText("being screened again")).toBeVisible();
    await expect(page.getByText("being screened again")).toBeHidden();
    await section(page, "Reports").click();
    await expect(row(page, "later.example")).toContainText("A threat feed lists it");
  });
});
