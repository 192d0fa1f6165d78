// The live queue, oldest first.

import { h, refill } from "./dom.js";
import { on } from "./live.js";
import { Rows } from "./rows.js";
import { latest, listMore, unlisted } from "./watch.js";

export function queueView(signal) {
  const rows = new Rows(signal);
  const isDecided = (hold) => hold.state !== "pending";
  const clear = h("button.small", { onclick: sweep, "data-key": "c" }, "Clear decided");
  const empty = h(
    "div.empty",
    null,
    h("strong", null, "Nothing is waiting"),
    h("p", null, "Held requests and questions appear here as they come."),
  );

  const behind = h("p");
  const more = h("div.empty", null, behind, h("button", { onclick: listMore }, "Show more"));

  function update() {
    const pending = new Map(latest.pending?.map((hold) => [hold.id, hold]));
    for (const hold of rows.holds) {
      // An event says how it ended. Without one, opening it will.
      if (!isDecided(hold) && !pending.has(hold.id)) rows.put({ ...hold, state: "ended" });
      // A list that was read before that event must not bring it back.
      if (isDecided(hold)) pending.delete(hold.id);
    }
    pending.forEach((hold) => rows.put(hold));
    updateFrame();
  }

  function sweep() {
    rows.remove(isDecided);
    updateFrame();
  }

  function updateFrame() {
    clear.disabled = !rows.holds.some(isDecided);
    empty.hidden = !latest.pending || rows.holds.length > 0;
    more.hidden = !unlisted();
    refill(behind, `${unlisted().toLocaleString("en")} more waiting`);
  }

  on("queue", update, signal);
  on("status", updateFrame, signal);
  // Nobody is about to click in a tab that is out of sight.
  document.addEventListener("visibilitychange", () => document.hidden && sweep(), { signal });
  update();
  return [
    h("div.heading", null, h("h2", null, "Oldest first"), clear),
    h("div.scroll", null, rows.element, empty, more),
  ];
}
