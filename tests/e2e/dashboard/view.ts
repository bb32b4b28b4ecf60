/** What a viewer sees of the dashboard, measured from the browser's layout. */
import type { Browser } from "./browser.ts";

/** A printed figure, and how many per cent of its bar's track is filled on the screen. */
export interface Bar {
  text: string;
  filled: number;
}

export interface Card {
  name: string;
  status: string;
  problem?: string;
  /** CPU, then memory. */
  gauges: Bar[];
  /** The rows that are not folded away. */
  pods: { name: string; status: string; reason?: string; cpu: Bar; memory: Bar }[];
}

export function cardsOf(browser: Browser): Promise<Card[]> {
  return browser.evaluate(`{
    const all = (parent, selector) => [...parent.querySelectorAll(selector)].filter((it) => it.checkVisibility());
    const text = (element) => element?.innerText.replace(/\\s+/g, " ").trim();
    const width = (parent, selector) => parent.querySelector(selector)?.getBoundingClientRect().width ?? 0;
    const bar = (element) => ({ text: text(element), filled: 100 * width(element, "rect") / width(element, "svg") || 0 });
    all(document, ".node").map((card) => ({
      name: text(card.querySelector("h2")),
      status: text(card.querySelector(".status")),
      problem: text(card.querySelector(".problem")),
      gauges: all(card, ".gauge").map(bar),
      pods: all(card, "tbody tr").map(({ cells }) => ({
        name: text(cells[0]),
        status: text(cells[1].querySelector("strong")),
        reason: text(cells[1].querySelector(".reason")),
        cpu: bar(cells[2]),
        memory: bar(cells[3]),
      })),
    }));
  }`);
}

export function scrollsSideways(browser: Browser): Promise<boolean> {
  return browser.evaluate("document.documentElement.scrollWidth > innerWidth");
}

/** The dashboard's address with the password in it, which the browser gives when it is challenged. */
export function signedIn(url: string, password: string): URL {
  return Object.assign(new URL(url), { username: "viewer", password });
}
