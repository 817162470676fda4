// What both kinds of page have above their panels: the command, the facts, the notes and the theme.

/**
 * @param {CommonHead} head
 * @param {string} title
 * @param {[figure: string, words: string][]} facts
 * @param {string[]} notes
 */
function showHeader(head, title, facts, notes) {
  const parts = (/** @type {string[]} */ [figure, words]) => [element("b", {}, figure), ` ${words}`];
  document.title = `${title} – jitscope`;
  Object.assign(byId("command"), { textContent: title, title });
  byId("facts").append(...facts.map((fact) => element("span", {}, ...parts(fact))));
  const view = head.runs[head.runs.length - 1].view === "program" ? "Program view." : "Machine view.";
  if (head.viewNote) byId("facts").append(element("span", { id: "view" }, ...parts([view, head.viewNote])));
  const filter = ["Filtered.", `${head.filter} Shares are of that part.`];
  if (head.filter) byId("notes").append(element("li", { id: "filter" }, ...parts(filter)));
  byId("notes").append(...notes.map((note) => element("li", {}, note)));
}

/**
 * How the run's CPU time was split, how long it took, and what is left out of its wall time.
 * @param {Run} run
 */
function timeFacts({ user_time: user, system_time: system, duration, idle_time: idle, idle_threads: idleThreads }) {
  /** @type {[string, string][]} */
  const facts = [];
  if (typeof user === "number") facts.push([formatTime(user), "user"], [formatTime(system ?? 0), "system"]);
  facts.push([formatTime(duration), "elapsed"]);
  const threads = formatAmount(idleThreads ?? 0, "thread");
  if (idle) facts.push([formatTime(idle), `left out, in which ${threads} idled (--idle)`]);
  return facts;
}

/**
 * @param {[kind: string, title: string][]} entries
 * @param {string} id
 */
function showLegend(entries, id = "legend") {
  byId(id).replaceChildren(...entries.map(([kind, title]) => element("span", {}, swatch(kind), title)));
}

const SYSTEM_IS_DARK = matchMedia("(prefers-color-scheme: dark)");

function systemTheme() {
  return SYSTEM_IS_DARK.matches ? "dark" : "light";
}

/**
 * Canvases redraw on "themechange".
 * @param {string} wanted anything but "dark" or "light" means the system's
 */
function applyTheme(wanted) {
  const { dataset } = document.documentElement;
  const theme = ["dark", "light"].includes(wanted) ? wanted : systemTheme();
  if (dataset.theme === theme) return;
  dataset.theme = theme;
  dispatchEvent(new Event("themechange"));
}

/**
 * Follows the system's theme until the reader switches.
 * @param {View} view
 */
function startTheme(view) {
  const apply = () => applyTheme(view.state.theme);
  SYSTEM_IS_DARK.addEventListener("change", apply);
  byId("theme").addEventListener("click", () => {
    const other = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
    view.change({ theme: other === systemTheme() ? "" : other }, "theme");
  });
  view.watch(["theme"], apply);
  apply();
}
