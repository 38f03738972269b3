// Finds things in the admin's sections.
import type { Locator, Page } from "@playwright/test";

export function section(page: Page, name: string): Locator {
  return page.getByRole("navigation", { name: "Admin" }).getByRole("link", { name });
}

export function row(page: Page, text: string): Locator {
  return page.getByRole("listitem").filter({ hasText: text });
}

export async function choose(page: Page, subject: string, action: string): Promise<void> {
  await page.getByRole("button", { name: `Actions for ${subject}` }).click();
  await page.getByRole("menuitem", { name: action, exact: true }).click();
}

export function inDialog(page: Page, button: string): Locator {
  return page.getByRole("dialog").getByRole("button", { name: button, exact: true });
}
