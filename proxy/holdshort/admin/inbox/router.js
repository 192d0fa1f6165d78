// Shows what the address names: a view, or a hold beside the list that led to it.

import { alikeView } from "./alike.js";
import { fill, h } from "./dom.js";
import { holdView } from "./hold.js";
import { markOpen } from "./rows.js";
import { VIEWS } from "./views.js";

const DETAILS = new Map([
  ["holds", holdView],
  ["alike", alikeView],
]);

export function route(main, nav) {
  const [list, detail] = [h("div.pane.list"), h("div.pane.detail")];
  let view, viewLife, holdLife;

  function show() {
    const [, path, id] = location.hash.split("/");
    const holdId = DETAILS.has(path) && /^\w+$/.test(id ?? "") ? id : null;
    const named = VIEWS.find((each) => each.path === path);
    showView(named ?? (holdId && view?.listsHolds ? view : VIEWS[0]));

    const closed = list.querySelector(".row[aria-current]");
    holdLife?.abort();
    holdLife = new AbortController();
    main.dataset.showing = holdId ? "hold" : view.listsHolds ? "list" : "page";
    fill(detail, holdId ? DETAILS.get(path)(holdId, view, holdLife.signal) : invitation());
    markOpen();
    (holdId ? detail.querySelector(".reading") : closed)?.focus({ preventScroll: true });
  }

  function showView(wanted) {
    if (wanted === view) return;
    view = wanted;
    viewLife?.abort();
    viewLife = new AbortController();
    fill(list, view.create(viewLife.signal));
    for (const link of nav.children) {
      link.ariaCurrent = link.hash === `#/${view.path}` ? "page" : null;
    }
  }

  fill(main, list, detail);
  addEventListener("hashchange", show);
  show();
}

function invitation() {
  return h(
    "div.empty",
    null,
    h("strong", null, "Open a hold to see what it would do"),
    h(
      "p",
      null,
      h("kbd", null, "j"),
      " opens the first. ",
      h("kbd", null, "?"),
      " lists the keys.",
    ),
  );
}
