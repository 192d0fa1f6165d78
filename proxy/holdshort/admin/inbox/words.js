// Times, counts and states, as people read them.

import { h } from "./dom.js";

const UNITS = [
  ["d", 86400],
  ["h", 3600],
  ["m", 60],
];
const TONES = {
  pending: "wait",
  approved: "good",
  sending: "good",
  sent: "good",
  passed: "good",
  active: "good",
  rejected: "bad",
  denied: "bad",
  killed: "bad",
  unknown: "bad",
};

/** "5m ago" or "in 2h", kept current by `tick`. */
export function when(time) {
  return h("time", { datetime: time, title: new Date(time).toLocaleString() }, relative(time));
}

export function tick() {
  for (const element of document.querySelectorAll("time")) {
    element.textContent = relative(element.dateTime);
  }
}

export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export function badge(text, tone = TONES[text]) {
  return h("span.badge", { "data-tone": tone }, text);
}

export function tierBadge(hold) {
  return badge(`tier ${hold.tier} · ${hold.effect}`, hold.tier > 1 ? "bad" : "plain");
}

/** The host always stands beside this, so a plain "METHOD URL" leaves room for its path. */
export function summary(hold) {
  const origin = `${hold.method} https://${hold.host}/`;
  if (hold.summary?.startsWith(origin))
    return `${hold.method} /${hold.summary.slice(origin.length)}`;
  return hold.summary ?? `${hold.method} ${hold.host}`;
}

export function headline(hold) {
  return hold.preview?.headline ?? summary(hold);
}

export function holdPath(id) {
  return `#/holds/${encodeURIComponent(id)}`;
}

function relative(time) {
  const ahead = (Date.parse(time) - Date.now()) / 1000;
  const unit = UNITS.find(([, size]) => Math.abs(ahead) >= size);
  if (!unit) return ahead > 5 ? "in under 1m" : "just now";
  const amount = `${Math.round(Math.abs(ahead) / unit[1])}${unit[0]}`;
  return ahead > 0 ? `in ${amount}` : `${amount} ago`;
}
