import { createHmac } from "node:crypto";
import type { Page } from "@playwright/test";
import { button, expectAccessibleAtBothWidths, region, test } from "./remote";
import { expect } from "./site";

const deliveries = (page: Page) => region(page, "Deliveries").getByRole("listitem");

async function manage(page: Page, item: string): Promise<void> {
  await page.getByRole("button", { name: /^Manage / }).click();
  await page.getByRole("menuitem", { name: item }).click();
}

test("a webhook is made, signs with the secret shown, and is edited, turned off and deleted", async ({
  site,
  page,
  admin,
  remote,
  refusals,
}) => {
  refusals.add(400);
  await page.goto(`${site.url}/dashboard/settings/webhooks`);
  await expect(page.getByText("No webhooks yet")).toBeVisible();
  await button(page, "New webhook").click();
  const [dialog, url] = [page.getByRole("dialog"), page.getByLabel("Endpoint URL")];
  await url.fill(remote.url.replace("//", "//name:word@"));
  await url.press("Enter");
  await expect(url).toHaveAccessibleDescription(/has a name or password/);
  await url.fill(`${remote.url}/${"long".repeat(40)}`);
  for (const box of await dialog.getByRole("checkbox").all()) await box.uncheck();
  await button(page, "Create webhook").click();
  await expect(dialog.getByRole("alert")).toContainText("at least one type of event");
  await expectAccessibleAtBothWidths(page);
  await page.getByLabel("url.created").check();
  await button(page, "Create webhook").click();
  await expect(dialog).toContainText("Standard Webhooks");
  await button(page, "Copy the secret").click();
  await expect(button(page, "Copied")).toBeVisible();
  const secret = await page.evaluate(() => navigator.clipboard.readText());
  await expectAccessibleAtBothWidths(page);
  await button(page, "Done").click();
  await expect(page.getByText(secret)).toHaveCount(0);
  await expectAccessibleAtBothWidths(page);

  await site.call(admin, "POST", "/links", { url: `${remote.url}/page` });
  await expect.poll(() => remote.requests.length).toBeGreaterThan(0);
  for (const { headers, body } of remote.requests) {
    const mac = createHmac("sha256", Buffer.from(secret.replace("whsec_", ""), "base64"));
    mac.update(`${headers["webhook-id"]}.${headers["webhook-timestamp"]}.${body}`);
    expect(headers["webhook-signature"]).toBe(`v1,${mac.digest("base64")}`);
  }

  await manage(page, "Edit");
  await url.fill(`${remote.url}/second`);
  await page.getByLabel("url.clicked").check();
  await button(page, "Save").click();
  const row = region(page, "Webhooks").getByRole("listitem");
  await expect(row).toContainText("url.clicked");
  await manage(page, "Turn off");
  await expect(row.getByText("Off", { exact: true })).toBeVisible();
  expect((await site.call(admin, "GET", "/webhooks")).items).toMatchObject([
    { url: `${remote.url}/second`, events: ["url.created", "url.clicked"], enabled: false },
  ]);

  await manage(page, "Delete");
  await button(dialog, "Cancel").click();
  expect((await site.call(admin, "GET", "/webhooks")).items).toHaveLength(1);
  await manage(page, "Delete");
  await button(dialog, "Delete").click();
  await expect(page.getByText("No webhooks yet")).toBeVisible();
  await page.goto(`${site.url}/dashboard/settings/workspace`);
  for (const deed of ["created a", "changed the", "turned off the", "deleted the"])
    await expect(region(page, "Audit trail")).toContainText(`${deed} webhook to 127.0.0.1`);
});

test("the log follows deliveries as they fail, turn the webhook off and are replayed", async ({
  site,
  page,
  admin,
  remote,
}) => {
  await site.call(admin, "POST", "/webhooks", { url: `${remote.url}/hook`, events: ["url.created"] });
  await page.goto(`${site.url}/dashboard/settings/webhooks`);
  await page.getByRole("link", { name: /^Deliveries/ }).click();
  await expect(page.getByText("No deliveries yet")).toBeVisible();

  remote.statuses.set("/hook", 503);
  const title = "<img src=x onerror=alert(1)>";
  await site.call(admin, "POST", "/links", { url: `${remote.url}/page`, title });
  const row = deliveries(page);
  // After its second try it waits for minutes, so it stays as it is.
  await expect(row).toContainText(/Pending.*2 attempts · Next try in \d minutes/, { timeout: 60_000 });
  await expect(row).toContainText("The endpoint answered with the status 503.");
  await button(row, "Payload").click();
  await expect(row.locator("pre")).toContainText(title);
  await expectAccessibleAtBothWidths(page);

  remote.statuses.set("/hook", 410);
  await button(row, "Replay").click();
  await expect(row).toContainText(/Failed.*3 attempts/);
  const webhook = region(page, "Webhook");
  await expect(webhook).toContainText("because the endpoint answered with the status 410");
  await expect(button(row, "Replay")).toBeDisabled();
  await expectAccessibleAtBothWidths(page);
  await page.getByLabel("State").selectOption("Delivered");
  await expect(page.getByText("No delivered deliveries")).toBeVisible();
  await page.getByLabel("State").selectOption("Failed");
  await page.reload();

  remote.statuses.clear();
  await manage(page, "Turn on");
  await expect(webhook).not.toContainText("because");
  await button(row, "Replay").click();
  await expect(page.getByText("No failed deliveries")).toBeVisible();
  await page.getByLabel("State").selectOption("Any state");
  await expect(row).toContainText(/Delivered.*4 attempts · Status 200/);

  await page.goto(`${site.url}/dashboard/settings/profile`);
  await expect(region(page, "Notices")).toContainText("A webhook was turned off");
  await region(page, "Notices").getByRole("link", { name: "webhooks" }).click();
  await expect(region(page, "Webhooks")).toContainText("/hook");
});

test("a long log comes a page at a time", async ({ site, page, admin, remote }) => {
  const { webhook } = await site.call(admin, "POST", "/webhooks", {
    url: remote.url,
    events: ["url.created"],
  });
  const links = [...Array(30).keys()].map((index) => ({ url: `${remote.url}/${index}` }));
  await site.call(admin, "POST", "/links/bulk", { links });
  await expect.poll(() => remote.requests.length).toBeGreaterThanOrEqual(30);
  await page.goto(`${site.url}/dashboard/settings/webhooks?webhook=${webhook.id}`);
  await expect(deliveries(page)).toHaveCount(25);
  await button(page, "Show more").click();
  await expect(deliveries(page)).toHaveCount(30);
  await page.getByRole("link", { name: "All webhooks" }).click();
  await expect(button(page, "New webhook")).toBeVisible();
});
