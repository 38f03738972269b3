import { readFile } from "node:fs/promises";
import type { Locator, Page } from "@playwright/test";
import { ADMIN, expect, expectAccessible, type Site, test } from "./site";

const MARKUP = "<img src=x onerror=alert(1)>";

function daysAgo(days: number): string {
  return new Date(Date.now() - days * 86_400_000).toJSON();
}

function importClicks(site: Site, rows: string[], workspace = "default"): void {
  site.run(["import", "-", "--clicks", "--workspace", workspace], rows.join("\n"));
}

/** In the last 30 days `spring` has 9 clicks and 4 bots, and `guide` 3 clicks. The 30 before have 6. */
async function fill(site: Site, key: string): Promise<{ id: string; short_url: string }> {
  const spring = await site.call(key, "POST", "/links", {
    url: "https://example.com/secret",
    slug: "spring",
    title: MARKUP,
    tags: ["print"],
  });
  await site.call(key, "POST", "/links", { url: "https://example.com/guide", slug: "guide" });
  importClicks(site, [
    "slug,time,count,visitors,country,device,referrer,utm_campaign,bot",
    `spring,${daysAgo(2)},6,4,DE,mobile,news.example,${MARKUP},false`,
    `spring,${daysAgo(12)},3,3,JP,desktop,,,false`,
    `guide,${daysAgo(3)},3,1,DE,desktop,,,false`,
    `spring,${daysAgo(2)},4,0,US,other,,,true`,
    `spring,${daysAgo(40)},6,6,FR,desktop,,,false`,
  ]);
  return spring;
}

function region(page: Page, name: string): Locator {
  return page.getByRole("region", { name, exact: true });
}

async function expectClicks(page: Page, count: number): Promise<void> {
  await expect(
    region(page, "Overview").getByRole("button", { name: new RegExp(`^Clicks ${count}( |$)`) }),
  ).toBeVisible();
}

async function chooseRange(page: Page, name: string): Promise<void> {
  await page.getByRole("button", { name: /^Range/ }).click();
  await page.getByRole("menuitem", { name }).click();
}

test("rows and the map become filters, which live in the address", async ({ page, site, admin }) => {
  await fill(site, admin);
  await page.goto(`${site.url}/dashboard/analytics`);
  await expect(page.getByRole("button", { name: "Clicks 12 Up 100% from 6" })).toBeVisible();
  await expect(region(page, "Links")).toContainText(MARKUP);
  await expect(region(page, "Rules")).toHaveCount(0);

  await region(page, "Locations").getByRole("button", { name: "Germany" }).click();
  await expectClicks(page, 9);
  await region(page, "Links").getByRole("button", { name: "/spring" }).click();
  await expectClicks(page, 6);
  await page.getByRole("tab", { name: "Referrer" }).press("End");
  await page.reload();
  const chips = page.getByRole("list", { name: "Filters" });
  await expect(chips).toContainText("/go/spring");
  await expect(chips).toContainText("Germany");
  await expect(region(page, "Sources").getByRole("button", { name: MARKUP })).toBeVisible();

  await page.getByRole("button", { name: "Remove the filter: Country" }).click();
  await expectClicks(page, 9);
  await page.locator("[data-country=JP]").dispatchEvent("click");
  await expectClicks(page, 3);
  await page.goBack();
  await expectClicks(page, 9);

  for (const [width, colorScheme] of [
    [1280, "light"],
    [360, "dark"],
  ] as const) {
    await page.setViewportSize({ width, height: 800 });
    await page.emulateMedia({ colorScheme });
    await expect(page.getByRole("img", { name: "Map of clicks" })).toBeVisible();
    await expectAccessible(page);
  }
});

test("the scope, the range and bots change the figures and the download", async ({ page, site, admin }) => {
  await fill(site, admin);
  await page.goto(`${site.url}/dashboard/analytics?range=nonsense&tz=Nowhere&from=2026-02-31&interval=year`);
  await expectClicks(page, 12);
  await page.getByLabel("Include bots").click();
  await expectClicks(page, 16);
  await page.getByLabel("Include bots").click();

  await page.getByRole("button", { name: /^Scope/ }).click();
  await page.getByRole("searchbox").fill("print");
  await page.getByRole("dialog").getByRole("button", { name: "print" }).click();
  await expectClicks(page, 9);
  await chooseRange(page, "All time");
  await expectClicks(page, 15);
  await chooseRange(page, "Last 7 days");
  await expectClicks(page, 6);

  const download = page.waitForEvent("download");
  await page.getByRole("button", { name: "Download CSV" }).click();
  const csv = await readFile(await (await download).path(), "utf8");
  expect(csv).toContain("news.example");
  expect(csv).not.toMatch(/,(guide|JP),/);
});

test("days are cut in the chosen zone, and the chart is read by keyboard", async ({ page, site, admin }) => {
  await site.call(admin, "POST", "/links", { url: "https://example.com/", slug: "late" });
  importClicks(site, ["slug,time,count", "late,2025-03-10T20:00:00Z,5", "late,2025-03-04T10:00:00Z,2"]);
  await page.goto(`${site.url}/dashboard/analytics`);
  await expect(page.getByText("No clicks in this period")).toBeVisible();
  await chooseRange(page, "Custom dates");
  await page.getByLabel("First day").fill("2025-03-10");
  await page.getByLabel("Last day").fill("2025-03-16");
  await page.getByRole("button", { name: "Apply" }).click();
  const chart = page.getByRole("slider");
  await chart.press("Home");
  await expect(chart).toHaveAttribute(
    "aria-valuetext",
    "Mon, Mar 10, 2025: 5 clicks; Mon, Mar 3, 2025: 0 clicks",
  );

  await page.getByRole("button", { name: "Time zone: Europe/Berlin" }).click();
  await page.getByRole("searchbox").fill("tokyo");
  await page.keyboard.press("Enter");
  await chart.press("Home");
  await chart.press("ArrowRight");
  await expect(chart).toHaveAttribute(
    "aria-valuetext",
    "Tue, Mar 11, 2025: 5 clicks; Tue, Mar 4, 2025: 2 clicks",
  );
  await page.getByLabel("Interval").selectOption("hour");
  await expect(chart).toHaveAttribute("aria-valuemax", "167");
});

test("a click shows as it happens, even after the stream has ended", async ({ page, site, admin }) => {
  const link = await site.call(admin, "POST", "/links", { url: "https://example.com/", slug: "now" });
  await page.route(
    "**/clicks/live*",
    (route) => route.fulfill({ contentType: "text/event-stream", body: ":\n\n" }),
    { times: 1 },
  );
  await page.goto(`${site.url}/dashboard/analytics?link=${link.id}`);
  const live = region(page, "Latest clicks");
  await expect(live.getByText("Reconnecting")).toBeVisible();
  await expect(live.getByText("Live", { exact: true })).toBeVisible();
  await expectAccessible(page);
  await site.visit(link.short_url, { "user-agent": "curl/8.0" });
  await site.visit(link.short_url, { referer: "https://news.example/story" });
  await expect(live.getByRole("listitem")).toHaveText([/\/now.*Firefox · news\.example/]);
  await expectClicks(page, 1);
});

test("a shared page needs no account, and ends when it is revoked", async ({ site, refusals }) => {
  const key = await site.person(ADMIN, "--role", "admin");
  const { id } = await fill(site, key);
  const { url } = await site.call(key, "POST", `/links/${id}/share`);
  const page = await site.newPage();
  await page.goto(url);
  await expectClicks(page, 9);
  await region(page, "Devices").getByRole("button", { name: "Mobile" }).click();
  await page.reload();
  await expectClicks(page, 6);
  await expect(page.getByRole("main")).not.toContainText(/secret|Latest clicks|CSV/);
  await expectAccessible(page);

  await site.call(key, "DELETE", `/links/${id}/share`);
  refusals.add(404);
  await page.reload();
  await expect(page.getByText("These statistics are not shared")).toBeVisible();
});

test("withheld clicks and the rest of a long list are not filters", async ({ page, site }) => {
  const admin = await site.person(ADMIN, "--role", "admin");
  const key = await site.person("free@example.com");
  const { user, workspace } = await site.call(key, "GET", "/me");
  await site.call(admin, "PATCH", `/admin/users/${user.id}`, { plan: "free" });
  await site.call(key, "POST", "/links", { url: "https://example.com/", slug: "busy" });
  // The plan's 300 run out before the last row.
  const rows = [...Array(300).keys()].map((row) => `busy,2025-03-10T10:00:00Z,1,site${row}.example`);
  importClicks(
    site,
    ["slug,time,count,referrer", ...rows, "busy,2025-03-11T10:00:00Z,40,late.example"],
    workspace.name,
  );
  await site.logIn(page, "free@example.com", "analytics?range=all");
  await expect(page.getByText("The details of 40 clicks are withheld")).toBeVisible();
  await region(page, "Sources").getByRole("button", { name: "Show more" }).click();
  const dialog = page.getByRole("dialog");
  for (const name of ["All others", "Withheld by the plan"]) {
    await expect(dialog.getByText(name)).toBeVisible();
    await expect(dialog.getByRole("button", { name })).toHaveCount(0);
  }
  await dialog.getByRole("searchbox").fill("site100.");
  await page.keyboard.press("Enter");
  await expectClicks(page, 1);
});

test("a view that fails says so, and can be left", async ({ page, site, admin, refusals }) => {
  await fill(site, admin);
  refusals.add(400).add(422);
  await page.goto(`${site.url}/dashboard/analytics?country=Atlantis`);
  await expect(page.getByRole("alert")).toContainText("two-letter country code");
  await page.getByRole("button", { name: "Remove the filter: Country" }).click();
  await expectClicks(page, 12);
});
