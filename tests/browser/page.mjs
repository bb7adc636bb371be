// Run by tests/browser.rs in a project whose check has just passed.

import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { finish, open } from "./chromium.mjs";

const [link, readToken] = process.argv.slice(2);

// The link signs in once, and the keyboard reaches a Run.
const page = await open(link);
await page.locator("a.row .badge.passed").waitFor();
assert.equal(page.url(), `${new URL(link).origin}/#/`);
await page.locator("a.row").press("Enter");
await page.locator(".verdict.passed").waitFor();
const reader = await open(link);
await reader.getByText("this link has been used").waitFor();

// Markup in output, in a file's name and in its content stays text.
await page.locator(".checks summary").press("Enter");
assert.equal(await page.locator(".output").textContent(), "good\n<img src=x onerror=alert(1)>\n");
await page.getByText("<img src=x onerror=alert(2)>.txt").click();
await page.getByText("+<script>alert(3)</script>").waitFor();
assert.equal(await page.locator("main img, main script").count(), 0);

// An edit turns the report stale with no reload.
writeFileSync("src/lib.txt", "bad\n");
await page.locator(".verdict.stale").getByText("src/lib.txt changed since the checks passed").waitFor();

// A rewind is previewed, can be cancelled, and is then confirmed and undone.
const rewind = page.locator(".checkpoints .row", { hasText: "passed" }).getByRole("button", { name: "Rewind" });
await rewind.click();
await page.getByRole("dialog").getByText("src/lib.txt").waitFor();
await page.keyboard.press("Escape");
assert.equal(readFileSync("src/lib.txt", "utf8"), "bad\n");
for (const [name, button, content] of [
  ["Rewind", rewind, "good\n"],
  ["Undo", page.getByRole("button", { name: "Undo" }), "bad\n"],
]) {
  await button.click();
  await page.getByRole("dialog").getByRole("button", { name }).click();
  await page.getByRole("dialog").waitFor({ state: "detached" });
  assert.equal(readFileSync("src/lib.txt", "utf8"), content);
}

// A reader sees the Run, and is offered nothing that writes.
await reader.getByLabel("Token").fill(readToken);
await reader.keyboard.press("Enter");
await reader.locator("a.row").click();
await reader.locator(".checkpoints .row").first().waitFor();
assert.equal(await reader.getByRole("button", { name: /Rewind|Undo|Fork/ }).count(), 0);

// Of 5,000 changed files one page is drawn, and the filter finds any.
mkdirSync("many");
for (let number = 0; number < 5000; number++) writeFileSync(`many/${number}.txt`, `file ${number}\n`);
execSync("stillgreen verify");
await page.getByText("5,002 changed files").waitFor();
assert.equal(await page.locator(".files details").count(), 100);
await page.getByLabel("Filter by path").fill("4999");
await page.getByText("many/4999.txt").click();
await page.getByText("+file 4999").waitFor();

// A fork opens its new Run.
await page.getByRole("button", { name: "Fork" }).last().click();
await page.getByRole("dialog").getByRole("button", { name: "Fork" }).click();
await page.locator(".verdict.not_run").waitFor();

await finish();
