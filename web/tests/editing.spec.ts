import { ADMIN, expect, PASSWORD, test } from "./site";

test("a save warns before it overwrites another's change", async ({ site, page, admin }) => {
  const { id } = await site.call(admin, "POST", "/links", { url: "https://example.com/old" });
  await page.goto(`${site.url}/dashboard/links/${id}`);
  await page.getByLabel("Destination", { exact: true }).fill("https://example.com/mine");
  await site.call(admin, "PATCH", `/links/${id}`, { url: "https://example.com/theirs", title: "Theirs" });
  await page.keyboard.press("Enter");
  await expect(page.getByRole("alert")).toContainText("example.com/theirs");
  expect((await site.call(admin, "GET", `/links/${id}`)).url).toBe("https://example.com/theirs");
  await page.keyboard.press("Enter");
  await expect(page.getByText("Saved.")).toBeVisible();
  const saved = await site.call(admin, "GET", `/links/${id}`);
  expect(saved).toMatchObject({ url: "https://example.com/mine", title: "Theirs" });
});

test("an edit leaves alone what the form cannot show exactly", async ({ site, page, admin }) => {
  const when = { query: { ids: ["1,2", "3"] }, time: { from: "2027-10-31T01:30:45Z" } };
  const link = await site.call(admin, "POST", "/links", {
    url: "https://example.com/a?utm_source=news",
    tags: ["Acme, Inc", "東京、大阪"],
    rules: [{ when, url: "https://example.com/r" }],
  });
  await page.goto(`${site.url}/dashboard/links/${link.id}`);
  for (const fold of ["UTM parameters", "Rules and splits"]) await page.getByText(fold).click();
  await page.getByLabel("Medium").fill("mail");
  await page.getByLabel("Destination", { exact: true }).first().fill("https://example.com/b");
  await expect(page.getByLabel("Source")).toHaveValue("");
  await page.getByLabel("Tags").fill(`${await page.getByLabel("Tags").inputValue()}, new`);
  await page.getByLabel("Name in statistics").fill("renamed");
  await page.keyboard.press("Enter");
  await expect(page.getByText("Saved.")).toBeVisible();
  const saved = await site.call(admin, "GET", `/links/${link.id}`);
  expect(saved.url).toBe("https://example.com/b?utm_medium=mail");
  expect(saved.tags.toSorted()).toEqual([...link.tags, "new"].toSorted());
  expect(saved.rules).toEqual([
    { ...link.rules[0], name: "renamed", url: "https://example.com/r?utm_medium=mail" },
  ]);
});

test("URLs side by side become a link each", async ({ site, page, admin }) => {
  const box = page.getByLabel("URL to shorten");
  await box.fill("https://example.com/p, https://example.com/q example.com/my file.pdf");
  await page.keyboard.press("Enter");
  await expect(box).toHaveValue("");
  const { items } = await site.call(admin, "GET", "/links");
  expect(items.map(({ url }: { url: string }) => new URL(url).pathname)).toEqual([
    "/my%20file.pdf",
    "/q",
    "/p",
  ]);
});

test("a half-typed date shows itself from inside folded options", async ({ page, admin: _ }) => {
  await page.getByRole("button", { name: "Options" }).click();
  await page.getByText("Dates").click();
  await page.getByLabel("Expires").pressSequentially("0102");
  await page.getByText("Dates").click();
  await page.getByRole("button", { name: "Options" }).click();
  await page.getByLabel("URL to shorten").fill("https://example.com/");
  await page.keyboard.press("Enter");
  await expect(page.getByLabel("Expires")).toBeFocused();
});

test("what was typed outlasts the end of a session", async ({ site, page, admin, refusals }) => {
  const { id } = await site.call(admin, "POST", "/links", { url: "https://example.com/" });
  await page.goto(`${site.url}/dashboard/links/${id}`);
  await page.getByLabel("Title", { exact: true }).fill("Kept");
  refusals.add(401);
  await page.context().clearCookies();
  await page.keyboard.press("Enter");
  await page.getByLabel("E-mail").fill(ADMIN);
  await expect(page.getByLabel("Title", { exact: true })).toBeHidden();
  await page.getByRole("dialog").getByLabel("Password").fill(PASSWORD);
  await page.keyboard.press("Enter");
  await page.getByRole("button", { name: "Save", exact: true }).click();
  await expect(page.getByText("Saved.")).toBeInViewport();
  expect((await site.call(admin, "GET", `/links/${id}`)).title).toBe("Kept");
});
