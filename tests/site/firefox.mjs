// Visits a site in Firefox, which Playwright cannot drive in Debian's build, and prints what it saw.

import puppeteer from "puppeteer-core";

const [executablePath, url, requests] = process.argv.slice(2);
const browser = await puppeteer.launch({
  browser: "firefox",
  executablePath,
  timeout: 180_000,
  extraPrefsFirefox: { "network.dns.disabled": true }, // so it talks to nobody on its own
});
try {
  const page = await browser.newPage();
  const errors = [];
  page.setDefaultTimeout(180_000);
  page.on("pageerror", (error) => errors.push(String(error)));
  await page.setViewport({ width: 1100, height: 900 });
  await page.goto(url);
  await page.evaluate("pastcast.ready");
  const gaps = await page.evaluate("pastcast.check()");
  const answers = await page.evaluate(`Promise.all(${requests}.map(pastcast.predict))`);

  const { x, y, width, height } = await (await page.$("#overview")).boundingBox();
  await page.mouse.move(x + 0.3 * width, y + height / 2);
  await page.mouse.down();
  await page.mouse.move(x + 0.9 * width, y + height / 2, { steps: 4 });
  await page.mouse.up();
  await page.waitForFunction("scrubber.value / scrubber.max > 0.88");
  const shown = await page.evaluate(() => ({
    position: document.getElementById("scrubber").valueAsNumber,
    band: document.getElementById("band").textContent,
    notices: document.querySelectorAll("[role=alert]:not([hidden])").length,
  }));
  console.log(JSON.stringify({ gaps, answers, errors, ...shown }));
} finally {
  await browser.close();
}
