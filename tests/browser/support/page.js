// Opens reports and reads them as a user sees them. Any error or request fails the test that caused it.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { BROWSER, launch } from "./browser.js";

const browser = await launch();
after(() => browser.close());

// Tests share one tab, since a new one costs more than most of them do.
const tab = await browser.newPage();
const seen = [];
tab.on("console", (message) => seen.push(message.text()));
tab.on("pageerror", (error) => seen.push(error.stack || error.message));
tab.on("dialog", (dialog) => {
  seen.push(dialog.message());
  dialog.dismiss();
});
tab.on("request", (request) => seen.push(request.url().split("#")[0]));

/** A test that gets the report's page. */
export function pageTest(name, report, body, { width = 1400, colorScheme = "light" } = {}) {
  test(name, async () => {
    const url = pathToFileURL(report.html).href;
    await tab.setViewportSize({ width, height: 900 });
    // Firefox cannot be told what the system prefers, so there the address names the theme.
    if (BROWSER === "chromium") await tab.emulateMedia({ colorScheme });
    else await tab.goto("about:blank");
    const fragment = BROWSER === "chromium" || colorScheme === "light" ? "" : `#theme=${colorScheme}`;
    const troubles = () => seen.filter((entry) => entry !== url);
    try {
      await tab.goto(url + fragment);
      // A script that failed to start would leave the test to time out.
      if (troubles().length === 0) await body(tab);
      await tab.evaluate(() => new Promise(requestAnimationFrame));
    } finally {
      const found = troubles();
      seen.length = 0;
      assert.deepEqual(found, []);
    }
  });
}

/** Opens the page anew, as a colleague would from a link. */
export async function follow(page, fragment) {
  const url = page.url().split("#")[0];
  await page.goto("about:blank");
  await page.goto(url + fragment);
}

/** Goes back or forward. Playwright would wait for a load that Firefox does not report within one page. */
export function travel(page, steps) {
  return page.evaluate(
    (steps) =>
      new Promise((done) => {
        addEventListener("popstate", () => done(), { once: true });
        history.go(steps);
      }),
    steps,
  );
}

/** Firefox's driver sends two single clicks, so there the second is made up. */
export async function doubleClick(page, x, y) {
  if (BROWSER === "chromium") return page.mouse.dblclick(x, y);
  await page.mouse.click(x, y);
  await page.evaluate(
    ([clientX, clientY]) => {
      for (const type of ["click", "dblclick"]) {
        const event = new MouseEvent(type, { clientX, clientY, detail: 2, bubbles: true });
        document.elementFromPoint(clientX, clientY).dispatchEvent(event);
      }
    },
    [x, y],
  );
}

export const openTab = (page, name) => page.getByRole("tab", { name }).click();
export const press = (page, name) => page.getByRole("button", { name, exact: true }).click();
export const choose = (page, label, option) => page.getByLabel(label).selectOption(option);
export const search = (page, pattern) => page.getByRole("searchbox").fill(pattern);
export const sortBy = (page, grid, key) => page.click(`#${grid} .head [data-column="${key}"] button`);
export const rowWith = (page, grid, text) => page.locator(`#${grid} .rows .row`, { hasText: text });

export const currentTab = (page) => page.getByRole("tab", { selected: true }).textContent();
export const columnsOf = (page, grid) =>
  page
    .locator(`#${grid} .head .figures > *`)
    .evaluateAll((cells) => cells.map((cell) => cell.dataset.column));

/** The texts of each link in a list of the selected line's panel. */
export const linksOf = (page, list) =>
  page
    .locator(`#${list} .link`)
    .evaluateAll((links) =>
      links.map((link) =>
        [...link.querySelectorAll(".title, .amount, .about > *")]
          .map((part) => part.textContent)
          .filter(Boolean),
      ),
    );

/** The selected row's figures, by name. */
export const detailsOf = (page) =>
  page
    .locator("#selected dl > div")
    .evaluateAll((items) =>
      Object.fromEntries(items.map((item) => [item.firstChild.textContent, item.lastChild.textContent])),
    );

/** The length of each piece of a bar in percent, by its classes. */
export const piecesOf = (bar) =>
  bar.evaluate((bar) =>
    Object.fromEntries(
      [...bar.children].map((piece) => [piece.className, Math.round(parseFloat(piece.style.width))]),
    ),
  );

export async function keys(page, ...names) {
  for (const name of names) await page.keyboard.press(name);
}

/** Scrolls through a grid, since it draws only the rows in view. `exact` has the figures' tooltips. */
export function rowsOf(page, grid) {
  return page.locator(`#${grid}`).evaluate(async (element) => {
    const rows = [];
    const start = element.scrollTop;
    const scrollTo = (top) => {
      element.scrollTop = top;
      return new Promise(requestAnimationFrame);
    };
    for (let top = 0; top < element.scrollHeight; top += element.clientHeight) {
      await scrollTo(top);
      for (const row of element.querySelectorAll(".rows .row")) {
        const cells = [...row.querySelectorAll("[data-column]")];
        const byColumn = (read) => Object.fromEntries(cells.map((cell) => [cell.dataset.column, read(cell)]));
        rows[row.ariaRowIndex - 2] = {
          text: (row.querySelector("code") ?? row.firstChild).textContent,
          whole: row.lastChild.textContent,
          cause: row.querySelector(".remark + .kind-native")?.textContent,
          location: row.querySelector(".location")?.textContent,
          depth: row.ariaLevel - 1,
          isMatch: row.classList.contains("match"),
          shown: byColumn((cell) => cell.textContent),
          exact: byColumn((cell) => (cell.title ? Number(cell.title.replaceAll(",", "")) : undefined)),
        };
      }
    }
    await scrollTo(start);
    return rows;
  });
}

/** The rows that a grid has in view, with a mark on the selected one. */
export function rowsInView(page, grid) {
  return page.locator(`#${grid}`).evaluate(async (element) => {
    await new Promise(requestAnimationFrame);
    const [head, { bottom }] = [element.querySelector(".head"), element].map((it) =>
      it.getBoundingClientRect(),
    );
    return [...element.querySelectorAll(".rows .row")]
      .filter(
        (row) => row.getBoundingClientRect().bottom > head.bottom && row.getBoundingClientRect().top < bottom,
      )
      .map((row) => `${row.ariaSelected === "true" ? "> " : ""}${row.textContent}`);
  });
}

/** Whether all of an element is within the width of another. */
export async function isWithin(inner, outer) {
  const [box, room] = [await inner.boundingBox(), await outer.boundingBox()];
  return box.x >= room.x - 1 && box.x + box.width <= room.x + room.width + 1;
}

export const textsOf = async (page, grid) => (await rowsOf(page, grid)).map((row) => row.text);

/** The text of the grid's selected row, which must be in view. */
export async function selectedIn(page, grid) {
  const row = page.locator(`#${grid} [aria-selected="true"]`);
  const [inner, outer] = [await row.boundingBox(), await page.locator(`#${grid}`).boundingBox()];
  assert.ok(inner.y >= outer.y && inner.y + inner.height <= outer.y + outer.height + 1, "it is out of view");
  return (await row.locator("code").textContent()).trim();
}

export const FRAME_HEIGHT = 18;

/** The point of the flame graph at a level, and at a share of the width. */
export async function flamePoint(page, level, share) {
  const { x, y, width } = await page.locator("#flame canvas").boundingBox();
  return [x + width * share, y + (level + 0.5) * FRAME_HEIGHT];
}

/** The lines of the tooltip there, or none where there is no frame. */
export async function frameAt(page, level, share) {
  const [x, y] = await flamePoint(page, level, share);
  // A repaint hides the tooltip, and Firefox tells of no move to where the pointer is.
  await page.evaluate(() => new Promise(requestAnimationFrame));
  await page.mouse.move(x, y + 1);
  await page.mouse.move(x, y);
  return page.locator("#tooltip:visible > div").allTextContents();
}

/** The colour there, by default above the frame's text. */
export function colorAt(page, level, share, down = 2) {
  return page.locator("#flame canvas").evaluate(
    (canvas, [y, share]) => {
      // Reading a copy spares the page Chromium's warning about reading a canvas back.
      const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
      copy.drawImage(canvas, 0, 0);
      return copy.getImageData(canvas.width * share, y, 1, 1).data.join();
    },
    [level * FRAME_HEIGHT + down, share],
  );
}

/** Each text in the flame graph, with its colour and the one under it. */
export function flameLabels(page) {
  return page.evaluate(async () => {
    const { prototype } = CanvasRenderingContext2D;
    const { fillText } = prototype;
    const drawn = new Map();
    prototype.fillText = function (text, x, y) {
      drawn.set(`${x} ${y}`, {
        text,
        color: this.fillStyle,
        point: this.getTransform().transformPoint({ x, y }),
      });
    };
    const graph = document.querySelector("#flame");
    graph.dispatchEvent(new Event("scroll"));
    const canvas = graph.querySelector("canvas");
    const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d", {
      willReadFrequently: true,
    });
    copy.fillStyle = getComputedStyle(document.documentElement).backgroundColor;
    copy.fillRect(0, 0, canvas.width, canvas.height);
    copy.drawImage(canvas, 0, 0);
    prototype.fillText = fillText;
    graph.dispatchEvent(new Event("scroll"));
    const inView = [...drawn.values()].filter(({ point }) => point.y > 0 && point.y < canvas.height);
    return inView.map(({ text, color, point }) => ({
      text,
      color: color.match(/\w\w/g).map((hex) => parseInt(hex, 16)),
      ground: [...copy.getImageData(point.x, point.y, 1, 1).data.slice(0, 3)],
    }));
  });
}
