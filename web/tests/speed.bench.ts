// Times the list and its search in the browser, among a million links: `npm run bench`, after a release build.
import { expect, test } from "./site";

const median = (times: number[]) => Math.round(times.toSorted((a, b) => a - b)[times.length >> 1] ?? 0);

test("a million links", async ({ site, page, admin }) => {
  const urls = Array.from({ length: 1e6 }, (_, n) => `https://shop${n % 997}.example/item/${n * 7919}x`);
  site.run(["shorten", "-"], urls.join("\n"));
  expect((await site.call(admin, "GET", "/workspace/usage")).links).toBeTruthy();
  // Routing a page's requests turns the browser's cache off.
  await page.context().unrouteAll();
  await page.addInitScript(() => {
    Reflect.set(window, "shown", (text: string) => {
      const list = () => document.querySelector("[aria-label=Links] li")?.textContent;
      return new Promise((done) => {
        const look = () =>
          list()?.includes(text) ? setTimeout(() => done(performance.now())) : requestAnimationFrame(look);
        look();
      });
    });
    Reflect.set(window, "first", Reflect.get(window, "shown")("example"));
  });
  const times: Record<"load" | "request" | "search", number[]> = { load: [], request: [], search: [] };
  for (let round = 1; round <= 15; round++) {
    await page.goto(`${site.url}/dashboard/`);
    const loaded: number = await page.evaluate("first");
    const asked = await page.evaluate(
      () =>
        performance.getEntriesByType("resource").find(({ name }) => /v1\/links(\?|$)/.test(name))?.startTime,
    );
    times.load.push(loaded);
    times.request.push(loaded - (asked ?? 0));
    await page.waitForTimeout(300);
    const wanted = `item/${round * 61_001 * 7919}x`;
    await page.evaluate(() =>
      addEventListener("input", () => Reflect.set(window, "typed", performance.now()), { capture: true }),
    );
    const found = page.evaluate<number>(`shown("${wanted}").then((time) => time - typed)`);
    await page.getByLabel("Search links").fill(wanted);
    times.search.push(await found);
  }
  console.log(`From navigation to the painted list: ${median(times.load)} ms`);
  console.log(`From the list's request to its paint: ${median(times.request)} ms`);
  console.log(`From the last key of a search to its painted result: ${median(times.search)} ms`);
});
