import type { Page } from "@playwright/test";
import { ADMIN, expect, expectAccessible, PASSWORD, test } from "./site";

const clipboard = (page: Page) => page.evaluate(() => navigator.clipboard.readText());
const rows = (page: Page) => page.getByRole("region", { name: "Links", exact: true }).getByRole("listitem");
const box = (page: Page) => page.getByLabel("URL to shorten");

test("from the printed link to a short link that is followed, edited, deleted and brought back", async ({
  site,
  page,
}) => {
  await expect.poll(site.log).toContain("#token=");
  await page.goto(/http\S+#token=\w+/.exec(site.log())?.[0] ?? "");
  await expectAccessible(page);
  await page.getByLabel("E-mail").fill(ADMIN);
  await page.getByLabel("Password").fill(PASSWORD);
  await page.keyboard.press("Enter");
  await expect(page.getByText("No links yet")).toBeVisible();
  await expect(page.getByText("work on this machine only")).toBeVisible();
  await expectAccessible(page);

  await expect(box(page)).toBeFocused();
  await page.keyboard.insertText("example.com/first?a=%2f");
  await page.keyboard.press("Enter");
  await expect(page.getByText("Copied to the clipboard")).toBeVisible();
  const short = await clipboard(page);
  expect((await site.visit(short)).headers.get("location")).toBe("https://example.com/first?a=%2f");
  await expect(async () => {
    await page.reload();
    await expect(rows(page).getByRole("link", { name: /^1 click on/ })).toBeVisible({ timeout: 2000 });
  }).toPass();

  await box(page).fill("https://example.com/first?a=%2f");
  await page.keyboard.press("Enter");
  await expect(page.getByText("already had a short link")).toBeVisible();
  await page.getByRole("button", { name: "Make another" }).click();
  await expect(rows(page)).toHaveCount(2);
  expect(await clipboard(page)).not.toBe(short);

  await rows(page).last().getByRole("link").first().click();
  await page.getByLabel("Destination", { exact: true }).fill("https://example.com/second");
  await page.getByLabel("Slug").fill("renamed");
  await expect(page.getByText("It is free.")).toBeVisible();
  await page.getByRole("button", { name: "Save", exact: true }).click();
  await expect(page.getByRole("heading", { level: 1 })).toContainText("/renamed");
  await expect(page.getByRole("region", { name: "Aliases" })).toContainText(short.replace("http://", ""));
  expect((await site.visit(short)).headers.get("location")).toBe("https://example.com/second");
  await expectAccessible(page);
  await page.getByRole("button", { name: "Restore version 1" }).click();
  await expect(page.getByLabel("Destination", { exact: true })).toHaveValue(
    "https://example.com/first?a=%2f",
  );

  await page.getByRole("heading", { level: 1 }).click();
  await page.keyboard.press("/");
  await expect(page.getByLabel("Search links")).toBeFocused();
  await page.keyboard.type("renamed");
  await expect(rows(page)).toHaveCount(1);
  await expect(page).toHaveURL(/\?q=renamed$/);
  await rows(page)
    .getByRole("button", { name: /^Actions/ })
    .press("Enter");
  await expect(page.getByRole("menuitem", { name: "Edit" })).toBeFocused();
  await page.keyboard.press("ArrowUp");
  await page.keyboard.press("Enter");
  await expect(page.getByText("No link matches")).toBeVisible();
  expect((await site.visit(short)).status).toBe(410);
  await page.getByRole("button", { name: "Undo" }).click();
  await expect(rows(page)).toHaveCount(1);
  expect((await site.visit(short)).status).toBe(302);
  await page.goto(site.url);
  await expect(rows(page)).toHaveCount(2);
});

test("many URLs make many links, which can be changed together", async ({ site, page, admin }) => {
  await box(page).fill("https://example.com/1 https://example.com/2\r\n\nftp://example.com/3\nexample.com/4");
  await page.keyboard.press("Enter");
  await expect(rows(page)).toHaveCount(3);
  await expect(page.getByRole("alert")).toContainText("Only http and https");
  await expect(box(page)).toHaveValue("ftp://example.com/3");
  expect((await clipboard(page)).split("\n")).toHaveLength(3);

  const markup = "<img src=x onerror=alert(1)>";
  await page.getByLabel("Select all").check();
  await rows(page).first().getByRole("checkbox").uncheck();
  await page.getByRole("button", { name: "Tag", exact: true }).click();
  await page.getByLabel("Tags to add").fill(`${markup}, b`);
  await page.keyboard.press("Enter");
  await page.getByLabel("Tag", { exact: true }).selectOption(markup);
  await expect(rows(page)).toHaveCount(2);
  await expect(rows(page).first()).toContainText(markup);
  await page.getByRole("button", { name: "More for the selected links" }).click();
  await page.getByRole("menuitem", { name: "Disable" }).click();
  await expect(rows(page).last()).toContainText("Disabled");
  expect((await site.call(admin, "GET", "/links?status=disabled")).items).toHaveLength(2);

  await rows(page)
    .first()
    .getByRole("button", { name: /^Actions/ })
    .click();
  await page.getByRole("menuitem", { name: "QR code" }).click();
  await expect(page.getByRole("img", { name: "The QR code" })).toBeVisible();
  await expectAccessible(page);
  const [file] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("button", { name: "PNG" }).click(),
  ]);
  expect(file.suggestedFilename()).toMatch(/^\w{7}\.png$/);
});

test("options unfold, and an error shows at its field and keeps what was typed", async ({
  site,
  page,
  admin,
  refusals,
}) => {
  refusals.add(400).add(403);
  await page.goto(`${site.url}/dashboard/?url=${encodeURIComponent("https://example.com/p?x=%2f#top")}`);
  await page.getByRole("button", { name: "Options" }).click();
  await page.getByLabel("Slug").fill("api");
  await expect(page.getByText("is reserved")).toBeVisible();
  await page.getByLabel("Slug").fill("sale");
  await page.getByLabel("Title", { exact: true }).fill("<b>Sale</b>");
  for (const fold of ["UTM parameters", "Dates", "Password and limit", "Rules and splits"])
    await page.getByText(fold).click();
  await page.getByLabel("Campaign").fill("spring & summer");
  await page.getByLabel("Expires").fill("2099-07-01T12:00");
  await page.getByLabel("Password", { exact: true }).fill("sesame");
  await page.getByRole("button", { name: "Add a rule" }).click();
  await page.getByLabel("Country values").fill("Germany");
  await page.getByLabel("Destination", { exact: true }).fill("example.com/de");
  await page.getByText("Rules and splits").click();
  await page.getByRole("button", { name: "Shorten" }).click();
  await expect(page.getByLabel("Country values")).toBeFocused();
  await expect(page.getByLabel("Country values")).toHaveAccessibleDescription(/two-letter/);
  await page.getByLabel("Country values").fill("de, at");
  const tester = page.getByRole("group", { name: "Try a visitor" });
  await tester.getByLabel("Country").fill("AT");
  await page.keyboard.press("Enter");
  await expect(tester).toContainText("example.com/de");
  await page.setViewportSize({ width: 360, height: 740 });
  await expectAccessible(page);
  await page.getByRole("button", { name: "Shorten" }).click();
  await expect(rows(page)).toContainText("<b>Sale</b>");

  const url = "https://example.com/p?x=%2f&utm_campaign=spring%20%26%20summer#top";
  const [link] = (await site.call(admin, "GET", "/links")).items;
  const rules = [
    { when: { country: ["DE", "AT"] }, url: "https://example.com/de?utm_campaign=spring%20%26%20summer" },
  ];
  expect(link).toMatchObject({ url, rules, expires_at: "2099-07-01T10:00:00Z", has_password: true });
  await rows(page).getByRole("link").first().click();
  await page.getByLabel("Tags").fill("print");
  await page.keyboard.press("Enter");
  await expect(page.getByText("Saved.")).toBeVisible();
  expect(await site.call(admin, "GET", `/links/${link.id}`)).toEqual({
    ...link,
    tags: ["print"],
    version: 2,
    updated_at: expect.any(String),
  });

  // The form of a link with a password works in a browser with no script, under its own policy.
  const near = `${site.url}/health`;
  await site.call(admin, "PATCH", `/links/${link.id}`, { url: near });
  await page.goto(link.short_url);
  await expectAccessible(page);
  for (const password of ["wrong", "sesame"]) {
    await page.getByLabel("Password").fill(password);
    await page.getByRole("button", { name: "Continue" }).click();
  }
  await expect(page).toHaveURL(near);
});

test.use({ settings: { BREVI_ALLOW_PRIVATE_TARGETS: "true" } });

test("the demo reads well in the dark on a phone, and the first load is small", async ({
  site,
  page,
  admin: _,
}) => {
  site.run(["demo", "--clicks", "3000"]);
  expect(() => site.run(["demo"])).toThrow(/has links already/);
  const phone = await site.newPage();
  await phone.emulateMedia({ colorScheme: "dark" });
  await phone.setViewportSize({ width: 360, height: 740 });
  await site.logIn(phone, ADMIN);
  await expect(rows(phone)).toHaveCount(11);
  await expectAccessible(phone);
  await phone.goto(`${site.url}/dashboard/?sort=clicks&tag=campaign`);
  await expect(rows(phone).first()).toContainText("spring-sale");
  await rows(phone).first().getByRole("link").first().click();
  await expect(phone.getByRole("region", { name: "History" })).toBeVisible();
  await expectAccessible(phone);

  await page.reload();
  await expect(rows(page)).toHaveCount(11);
  const scripts = await page.evaluate(() =>
    (performance.getEntriesByType("resource") as PerformanceResourceTiming[])
      .filter(({ name }) => name.endsWith(".js"))
      .map((script) => script.encodedBodySize),
  );
  const bytes = scripts.reduce((sum, size) => sum + size, 0);
  expect(bytes).toBeGreaterThan(10_000);
  expect(bytes).toBeLessThan(200_000);
  console.log(`The first load has ${bytes} bytes of compressed script.`);
});

test("someone who is not logged in is asked to, and can reset a lost password", async ({
  site,
  page,
  refusals,
}) => {
  refusals.add(401);
  await site.person("viewer@example.com", "--role", "analytics");
  await page.goto(`${site.url}/dashboard/?status=disabled`);
  await expect(page.getByRole("heading", { name: "Log in" })).toBeVisible();
  await expectAccessible(page);
  await page.getByLabel("E-mail").fill("viewer@example.com");
  await page.getByLabel("Password").fill("not the password");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("alert")).toContainText("password is wrong");
  await page.getByLabel("Password").fill(PASSWORD);
  await page.keyboard.press("Enter");
  await expect(page.getByLabel("Status")).toHaveValue("disabled");
  await expect(box(page)).toHaveCount(0);
  await page.getByRole("button", { name: "Account" }).click();
  await page.getByRole("menuitem", { name: "Log out" }).click();
  await page.getByRole("link", { name: "Forgot your password?" }).click();
  await expect(page.getByRole("heading", { name: "Reset your password" })).toBeVisible();
  await page.getByLabel("E-mail").fill("viewer@example.com");
  await page.keyboard.press("Enter");
  await expect(page.getByText("the admins have been asked")).toBeVisible();
  await page.goto(site.run(["user", "reset", "--email", "viewer@example.com"]));
  await page.getByLabel("New password").fill("another password");
  await page.keyboard.press("Enter");
  await expect(page.getByText("Your password is set")).toBeVisible();
});
