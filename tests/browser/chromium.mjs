// Headless Chromium, with an eye on whatever a page must never do.

import assert from "node:assert/strict";
import { createRequire } from "node:module";

const { chromium } = createRequire(import.meta.url)("playwright-core");
const executablePath = process.env.CHROMIUM;
const browser = await chromium.launch({ executablePath, args: ["--disable-quic"] });
/** @type {string[]} */
const surprises = [];

/** Opens a page in a browser profile of its own. @param {string} url */
export async function open(url) {
  const { origin } = new URL(url);
  const page = await browser.newPage();
  page.on("dialog", (dialog) => surprises.push(`a script ran: ${dialog.message()}`));
  page.on("pageerror", (error) => surprises.push(error.message));
  page.on("console", (line) => /Content Security|Trusted/.test(line.text()) && surprises.push(line.text()));
  page.on("request", (request) => request.url().startsWith(origin) || surprises.push(request.url()));
  await page.goto(url);
  return page;
}

export async function finish() {
  await browser.close();
  assert.deepEqual(surprises, []);
  console.log("every step held");
}
