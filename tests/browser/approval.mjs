// Run by tests/publication/operations.rs, with one push planned.

import assert from "node:assert/strict";
import { finish, open } from "./chromium.mjs";

const [url, controlToken, approveToken] = process.argv.slice(2);

/** @param {string} token */
async function publications(token) {
  const page = await open(url);
  await page.getByLabel("Token").fill(token);
  await page.keyboard.press("Enter");
  await page.getByRole("link", { name: "Publications" }).click();
  await page.locator(".intent").getByText("pending").waitFor();
  return page;
}

const controller = await publications(controlToken);
assert.equal(await controller.getByRole("button", { name: "Approve" }).count(), 0);

const approver = await publications(approveToken);
await approver.getByRole("button", { name: "Approve" }).click();
await approver.getByRole("dialog").getByText("changes README").waitFor();
await approver.getByRole("dialog").getByRole("button", { name: "Approve" }).click();
await controller.locator(".intent").getByText("approved").waitFor();

await finish();
