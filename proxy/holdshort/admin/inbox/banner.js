// The strip that says how the gate stands. It is always there, so that a kill moves nothing.

import { may } from "./api.js";
import { h, refill } from "./dom.js";
import { describeKill, showKills } from "./kills.js";
import { on } from "./live.js";
import { keysNotice } from "./typing.js";
import { latest } from "./watch.js";

export function banner() {
  const words = h("p", { role: "alert" });
  const button = h(
    "button",
    { onclick: showKills, hidden: true },
    may("resume") ? "Resume…" : "Details",
  );
  const element = h("div.banner", null, words, keysNotice, button);

  function update() {
    const [tone, lead, rest] = standing(latest);
    element.dataset.tone = tone;
    refill(words, h("strong", null, lead), " ", rest);
    button.hidden = !latest.status?.kills.length;
    document.body.classList.toggle("killed", !button.hidden);
  }

  on("status", update);
  on("queue", update);
  update();
  return element;
}

function standing({ status, statusError, pendingError }) {
  if (status?.queued_kills.length) {
    const inForce = status.kills.map(describeKill).join(" ");
    return ["wait", "A kill is waiting for the store.", `It has reached no proxy yet. ${inForce}`];
  }
  if (status?.kills.length) {
    const { kills } = status;
    const lead = kills.length > 1 ? `${kills.length} kills in force.` : "Kill in force.";
    return [
      "kill",
      statusError ? `Offline. When last seen: ${lead}` : lead,
      kills.map(describeKill).join(" "),
    ];
  }
  if (statusError) return ["wait", "Offline.", `${statusError} This page may be out of date.`];
  if (!status) return ["plain", "Connecting…"];
  if (!status.store_up) {
    const rest = status.in_fleet
      ? "Proxies that have lost it too refuse writes. A kill reaches other nodes when it is back."
      : "Writes are refused. Killing still works.";
    return ["wait", "The store is down.", rest];
  }
  if (status.shadow) return ["wait", "Shadow mode.", "What would be held leaves without approval."];
  if (pendingError) return ["wait", "The queue may be out of date.", pendingError];
  if (status.policy_error)
    return ["wait", "The last good policy is in force.", status.policy_error];
  return ["good", "Live.", "No kill is in force."];
}
