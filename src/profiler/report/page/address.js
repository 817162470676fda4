// Keeps the state of the view in the fragment of the address, for reloads, links, Back and Forward.

/**
 * @typedef {object} State
 * @property {number[]} range from and to, in ticks; empty for the whole run
 * @property {number[]} threads empty for all
 * @property {string} search
 * @property {boolean} hideNative
 * @property {boolean} invert
 * @property {boolean} unfold
 * @property {boolean} expand
 * @property {boolean} oldWidths
 * @property {number[]} zoom the functions from the root to the box that fills the graph's width
 * @property {boolean} recompiled
 * @property {string} sort a column's id; empty for the first
 * @property {boolean} reverse
 * @property {number} func NONE until the reader chooses one
 * @property {string} tab empty until the reader picks one
 * @property {number} body the compilation whose code is shown; NONE for the hottest
 * @property {string} theme empty for the system's
 */

/**
 * @typedef {object} Field
 * @property {string} name in the address
 * @property {(text: string | null) => unknown} read gives the default for null, and for anything damaged
 * @property {(value: any) => string | null} write gives null for the default
 * @property {boolean} [isOfRecording] whether it would mean something else in the page of another recording
 */

/** Browsers ignore or refuse a page that changes its address very often, as a held key would. */
const MOST_WRITES_AT_ONCE = 40;
const WRITE_INTERVAL_MS = 200;

/**
 * @param {string} name
 * @returns {Field}
 */
function switchField(name) {
  return { name, read: (text) => text === "1", write: (on) => (on ? "1" : null) };
}

/**
 * @param {string} name
 * @returns {Field}
 */
function textField(name) {
  return { name, read: (text) => text ?? "", write: (text) => text || null };
}

/**
 * @param {string | null} text
 * @param {number} count
 */
function readIndex(text, count) {
  return text !== null && /^\d+$/.test(text) && Number(text) < count ? Number(text) : NONE;
}

/**
 * @param {string} name
 * @param {number} count
 * @returns {Field}
 */
function indexField(name, count) {
  const write = (/** @type {number} */ index) => (index === NONE ? null : String(index));
  return { name, read: (text) => readIndex(text, count), write, isOfRecording: true };
}

/**
 * @param {string} name
 * @param {number} count
 * @returns {Field}
 */
function indexListField(name, count) {
  const read = (/** @type {string | null} */ text) =>
    (text ?? "")
      .split(".")
      .map((part) => readIndex(part, count))
      .filter((index) => index !== NONE);
  return { name, read, write: (indexes) => indexes.join(".") || null, isOfRecording: true };
}

/**
 * @param {number} tick in seconds, which is what the address has
 * @param {number} tickCount
 * @returns {Field}
 */
function rangeField(tick, tickCount) {
  const read = (/** @type {string | null} */ text) => {
    const ends = /^([\d.]+)-([\d.]+)$/.exec(text ?? "")?.slice(1) ?? [];
    const [from, to] = ends.map((seconds) => Math.min(Math.round(Number(seconds) / tick), tickCount));
    return from < to && to - from < tickCount ? [from, to] : [];
  };
  const write = (/** @type {number[]} */ range) => range.map((it) => Number((it * tick).toFixed(6))).join("-") || null;
  return { name: "range", read, write, isOfRecording: true };
}

class Address {
  /**
   * @param {Model} model
   * @param {ProfileHead | DiffHead} head
   * @param {string} checksum of the page's data
   */
  constructor(model, head, checksum) {
    const profile = head.kind === "profile" ? head : null;
    this.checksum = checksum;
    /** @type {Record<keyof State, Field>} */
    this.fields = {
      range: rangeField(profile?.tick ?? 1, model.tickCount),
      threads: indexListField("threads", profile?.threads.length ?? 0),
      search: textField("search"),
      hideNative: switchField("hide-native"),
      invert: switchField("invert"),
      unfold: switchField("unfold"),
      expand: switchField("expand"),
      oldWidths: switchField("old-widths"),
      zoom: indexListField("zoom", model.functionCount),
      recompiled: switchField("recompiled"),
      sort: textField("sort"),
      reverse: switchField("reverse"),
      func: indexField("function", model.cutShort),
      tab: textField("tab"),
      body: indexField("compilation", model.bodyOwner.length),
      theme: textField("theme"),
    };
    this.recentWrites = 0;
    /** @type {{state: State, isStep: boolean} | null} */
    this.postponed = null;
    addEventListener("popstate", () => this.#postpone(null));
  }

  /** A new run may replace the file under an open tab. Then only what holds for any recording is kept. */
  read() {
    const given = new URLSearchParams(location.hash.slice(1));
    const isOurs = (given.get("data") ?? this.checksum) === this.checksum;
    const entries = Object.entries(this.fields).map(([key, { name, read, isOfRecording }]) => [
      key,
      read(isOurs || !isOfRecording ? given.get(name) : null),
    ]);
    return /** @type {State} */ (Object.fromEntries(entries));
  }

  /**
   * @param {State} state
   * @param {boolean} isStep whether Back should return to the state before
   */
  write(state, isStep) {
    const mustWait = this.recentWrites >= MOST_WRITES_AT_ONCE;
    const write = { state, isStep: isStep || Boolean(this.postponed?.isStep) };
    this.#postpone(mustWait ? write : null);
    if (mustWait) return;
    if (this.recentWrites++ === 0) this.#forgetWrites();
    try {
      const address = location.href.split("#")[0] + this.#fragment(state);
      history[write.isStep ? "pushState" : "replaceState"](null, "", address);
    } catch (error) {
      // A page in a sandboxed frame may not change its address, and works without.
      if (!(error instanceof DOMException)) throw error;
    }
  }

  /**
   * The mark is for scripts that drive the page, and read its address.
   * @param {Address["postponed"]} write
   */
  #postpone(write) {
    this.postponed = write;
    document.body.toggleAttribute("data-address-lags", write !== null);
  }

  /** Forgets one in each interval, which makes room for one that was postponed. */
  #forgetWrites() {
    setTimeout(() => {
      if (--this.recentWrites) this.#forgetWrites();
      if (this.postponed) this.write(this.postponed.state, this.postponed.isStep);
    }, WRITE_INTERVAL_MS);
  }

  /** @param {State} state */
  #fragment(state) {
    const given = new URLSearchParams();
    let needsChecksum = false;
    for (const [key, { name, write, isOfRecording = false }] of Object.entries(this.fields)) {
      const text = write(state[/** @type {keyof State} */ (key)]);
      if (text === null) continue;
      given.set(name, text);
      needsChecksum ||= isOfRecording;
    }
    if (needsChecksum) given.set("data", this.checksum);
    return given.size ? `#${given}` : "";
  }
}
