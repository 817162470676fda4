// What both kinds of page have around their panels: the header, the theme, the search and the global keys.

/**
 * @param {string} title
 * @param {[figure: string, words: string][]} facts
 * @param {string[]} notes
 */
function showHeader(title, facts, notes) {
  document.title = `${title} – jitscope`;
  Object.assign(byId("command"), { textContent: title, title });
  byId("facts").append(
    ...facts.map(([figure, words]) => element("span", {}, element("b", {}, figure), ` ${words}`)),
  );
  byId("notes").append(...notes.map((note) => element("li", {}, note)));
}

/** @param {CommonHead} head */
function filterNotes(head) {
  return head.filtered ? ["This page was made from a part of the samples. Its shares are of that part."] : [];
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

/** Follows the system's theme until the reader switches. Canvases redraw on "themechange". */
function startTheme() {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  const apply = (/** @type {boolean} */ dark) => {
    root.dataset.theme = dark ? "dark" : "light";
    dispatchEvent(new Event("themechange"));
  };
  system.addEventListener("change", () => apply(system.matches));
  byId("theme").addEventListener("click", () => apply(root.dataset.theme !== "dark"));
  apply(system.matches);
}

function startKeys() {
  const keys = /** @type {HTMLDialogElement} */ (byId("keys"));
  byId("show-keys").addEventListener("click", () => keys.showModal());
  onKeys(document.body, {
    "/": () => byId("search").focus(),
    i: () => byId("invert").click(),
    n: () => byId("hide-native").click(),
    f: () => byId("expand").click(),
    t: () => byId("theme").click(),
    "?": () => keys.showModal(),
  });
}

/**
 * @param {Model} model
 * @param {(matches: Uint8Array | null) => void} action
 */
function onSearch(model, action) {
  const input = /** @type {HTMLInputElement} */ (byId("search"));
  input.addEventListener("input", () => action(input.value.trim() ? model.search(input.value.trim()) : null));
  onKeys(input, {
    Enter: () => byId("list").focus(),
    Escape: () => {
      input.value = "";
      input.blur();
      action(null);
    },
  });
}

/**
 * @param {Weights} weights
 * @param {Uint8Array | null} matches
 */
function showMatches(weights, matches) {
  byId("matches").textContent =
    matches && `On the stack in ${formatShare(weights.covered(matches), weights.whole)}`;
}
