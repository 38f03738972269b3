import { expect, expectAccessible, freePort, test } from "./site";

test.use({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
  settings: async ({}, use) =>
    use({
      BREVI_REDIS_URL: `redis://127.0.0.1:${await freePort()}`,
      BREVI_AMQP_URL: `amqp://127.0.0.1:${await freePort()}`,
    }),
});

test("an admin sees which services are down, and what that means", async ({ page, site, admin: _ }) => {
  await page.goto(`${site.url}/dashboard/admin/overview`);
  const rows = page.getByRole("region", { name: "Health" }).getByRole("listitem");
  await expect(rows).toContainText([
    /Server.*Degraded/,
    /Database.*Answers in [\d.]+ ms.*Connected/,
    /Valkey.*its own rate limits.*Unreachable/,
    /RabbitMQ.*straight to the database.*Unreachable/,
  ]);
  await expectAccessible(page);
});
