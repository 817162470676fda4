// The keys that work anywhere on the page, and the dialog that lists them all.

/**
 * Whether a key has a use of its own in the element that has the focus.
 * @param {KeyboardEvent} event
 */
function isTakenByControl({ key, target }) {
  if (key === "Escape") return false;
  if (target instanceof HTMLButtonElement) return key === "Enter";
  return target instanceof HTMLInputElement || target instanceof HTMLSelectElement;
}

/**
 * Of nested targets, the innermost that has an action for a key gets it.
 * @param {HTMLElement} target
 * @param {Record<string, () => void>} actions by the name of the key
 */
function onKeys(target, actions) {
  target.addEventListener("keydown", (event) => {
    if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    if (!Object.hasOwn(actions, event.key) || isTakenByControl(event) || document.querySelector("dialog[open]")) return;
    event.preventDefault();
    actions[event.key]();
  });
}

/**
 * Each press undoes one thing.
 * @param {View} view
 * @param {Flame} flame
 */
function undo(view, flame) {
  const { search, zoom, range, threads, expand } = view.state;
  const isTyping = document.activeElement === byId("search");
  if (isTyping) byId("flame-view").focus({ preventScroll: true });
  if (search) view.change({ search: "", zoom: flame.ownZoom });
  else if (isTyping) return;
  else if (zoom.length) flame.resetZoom();
  else if (range.length) view.change({ range: [] });
  else if (threads.length) view.change({ threads: [] });
  else if (expand) view.change({ expand: false });
}

/**
 * @param {View} view
 * @param {Flame} flame
 */
function startKeys(view, flame) {
  const dialog = /** @type {HTMLDialogElement} */ (byId("keys"));
  const press = (/** @type {string} */ id) => () => byId(id).hidden || byId(id).click();
  byId("show-keys").addEventListener("click", () => dialog.showModal());
  onKeys(document.body, {
    "/": () => {
      byId("search").focus();
      /** @type {HTMLInputElement} */ (byId("search")).select();
    },
    i: press("invert"),
    n: press("hide-native"),
    u: press("unfold"),
    o: press("old-widths"),
    f: press("expand"),
    t: press("theme"),
    "?": press("show-keys"),
    Enter: () => flame.zoomToChosen(),
    Escape: () => undo(view, flame),
  });
}
