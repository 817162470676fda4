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

/**
 * Follows the system's theme until the reader switches. Canvases redraw on "themechange".
 * @param {View} view
 */
function startTheme(view) {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  const ofSystem = () => (system.matches ? "dark" : "light");
  const apply = () => {
    const theme = ["dark", "light"].includes(view.state.theme) ? view.state.theme : ofSystem();
    const isChange = root.dataset.theme !== undefined && root.dataset.theme !== theme;
    root.dataset.theme = theme;
    if (isChange) dispatchEvent(new Event("themechange"));
  };
  system.addEventListener("change", apply);
  byId("theme").addEventListener("click", () => {
    const other = root.dataset.theme === "dark" ? "light" : "dark";
    view.change({ theme: other === ofSystem() ? "" : other }, "theme");
  });
  view.watch(["theme"], apply);
  apply();
}
