// The inbox's views. To add one, write its module and give it a line here.
//
// `create(signal)` returns its element, and stops listening when the signal aborts.
// A view that `listsHolds` stands beside the open hold.

import { grantsView } from "./grants.js";
import { historyView } from "./history.js";
import { nodesView } from "./nodes.js";
import { queueView } from "./queue.js";
import { vigilanceView } from "./vigilance.js";

export const VIEWS = [
  { path: "queue", title: "Queue", create: queueView, listsHolds: true },
  { path: "history", title: "History", create: historyView, listsHolds: true },
  { path: "grants", title: "Grants", create: grantsView },
  { path: "vigilance", title: "Vigilance", create: vigilanceView },
  { path: "nodes", title: "Nodes", create: nodesView },
];
