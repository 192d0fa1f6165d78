// One hold. It is fetched only because a person opened it, and this element never shows another.

import { get } from "./api.js";
import { claim, facts, notices, people, recent, twin } from "./context.js";
import { decisionBar } from "./decide.js";
import { fill, h, refill } from "./dom.js";
import { on, paced } from "./live.js";
import { opinionPanel, raisedFlag } from "./opinion.js";
import { previewSections } from "./preview.js";
import { rawRequest } from "./request.js";
import { latest } from "./watch.js";
import { badge, headline, summary, tierBadge } from "./words.js";

export function holdView(id, list, signal) {
  const problem = h("p.problem", { role: "alert" });
  const [top, effect, around] = [h("div.stack"), h("div.stack"), h("div.stack")];
  const bar = decisionBar(() => read());
  let hold;

  const read = paced(async () => {
    if (signal.aborted) return;
    try {
      show(await get(`holds/${id}`));
      refill(problem);
    } catch (error) {
      refill(problem, error.message);
    }
  });

  function show(fresh) {
    // What it would send never changes, so this part keeps whatever the reader has unfolded.
    if (!hold) fill(effect, previewSections(fresh), rawRequest(fresh), twin(fresh), claim(fresh));
    hold = fresh;
    refill(top, title(hold), raisedFlag(hold), notices(hold));
    refill(around, opinionPanel(hold), people(hold), recent(hold), facts(hold));
    bar.show(hold);
  }

  // An agent's coming and going has no event, and an event can be missed: the queue tells of both.
  function compareWithQueue() {
    const listed = latest.pending?.find((each) => each.id === id);
    const settling = ["pending", "approved", "sending"].includes(hold?.state);
    const differs = listed ? standing(listed) !== standing(hold) : settling;
    if (problem.textContent || (hold && differs)) read();
  }

  on("event", (event) => (event.hold === id || event.type.startsWith("kill.")) && read(), signal);
  on("queue", compareWithQueue, signal);
  read();
  return [
    h(
      "article.reading",
      { tabindex: 0, "aria-label": "The open hold" },
      h(
        "div.stack.page",
        null,
        h("a.back", { href: `#/${list.path}`, "data-key": "Escape" }, `← ${list.title}`),
        problem,
        top,
        effect,
        around,
      ),
    ),
    bar.element,
  ];
}

function standing(hold) {
  return JSON.stringify([hold?.state, hold?.waiting, hold?.approvers, hold?.you, hold?.no_opinion]);
}

function title(hold) {
  const open = ["pending", "approved"].includes(hold.state);
  return h(
    "div.title",
    null,
    h(
      "p.line",
      null,
      badge(hold.state),
      tierBadge(hold),
      open &&
        (hold.waiting
          ? h("span.waiting.cut", null, "agent waiting")
          : h("small.cut", null, "agent not connected")),
    ),
    h("h2", null, headline(hold)),
    headline(hold) !== summary(hold) && h("p", null, summary(hold)),
    h(
      "p.quiet",
      null,
      h("bdi", null, hold.agent),
      " → ",
      hold.host,
      " · rule ",
      h("bdi", null, hold.rule),
    ),
  );
}
