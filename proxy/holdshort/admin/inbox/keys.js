// The keyboard. A control with `data-key` is pressed by that key. No single key decides anything.

import { h } from "./dom.js";

const SWITCHED_OFF = "holdshort.keys-off";
const KEYS = [
  [["j", "k"], "Open the next or the previous hold"],
  [["a"], "Go to the approval's reason, or a question's form"],
  [["Ctrl", "Enter"], "Approve from that reason, or send that form"],
  [["r"], "Reject, or decline a question"],
  [["x"], "Cancel a question"],
  [["g"], "Grant"],
  [["v"], "Show the raw request"],
  [["c"], "Clear decided holds from the queue"],
  [["Esc"], "Leave a field, a dialog or a hold"],
  [["Shift", "K"], "Kill"],
  [["?"], "Show this list"],
];

export function listenForKeys(showHelp) {
  const actions = { j: () => step(1), k: () => step(-1), "?": showHelp };
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    if (document.querySelector("dialog[open]")) return;
    if (event.target.matches("input, textarea, select")) {
      if (event.key === "Escape") document.querySelector(".reading")?.focus();
    } else if (!localStorage.getItem(SWITCHED_OFF)) {
      const action = actions[event.key] ?? pressing(event.key);
      if (action) event.preventDefault();
      action?.();
    }
  });
}

export function keyHelp() {
  const onchange = ({ target }) => localStorage.setItem(SWITCHED_OFF, target.checked ? "" : "yes");
  const checked = !localStorage.getItem(SWITCHED_OFF);
  return [
    h(
      "dl.keys",
      null,
      KEYS.map(([keys, meaning]) => [
        h(
          "dt",
          null,
          keys.map((key) => h("kbd", null, key)),
        ),
        h("dd", null, meaning),
      ]),
    ),
    h("label.check", null, h("input", { type: "checkbox", checked, onchange }), "Use these keys"),
  ];
}

function pressing(key) {
  const control = [...document.querySelectorAll("[data-key]")].find((e) => e.dataset.key === key);
  if (!control) return null;
  return () => {
    control.focus();
    control.click();
  };
}

function step(by) {
  const rows = [...document.querySelectorAll("a.row")];
  const open = rows.findIndex((row) => row.hash === location.hash);
  const row = open < 0 ? rows[0] : rows[open + by];
  row?.scrollIntoView({ block: "nearest" });
  row?.click();
}
