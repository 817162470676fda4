// The flame graph's panel: what is zoomed to and in sight, and its answers to the mouse and the keys.

const LEAST_BOX_PIXELS = 1.5;
/** A function is in sight if a box of it is this wide. If none is, the graph zooms until one has room for a name. */
const LEAST_SEEN_PIXELS = 24;
const READABLE_PIXELS = 110;

/**
 * @typedef {object} FlameStyle
 * @property {(box: Box) => Paint} paint
 * @property {(box: Box) => string[]} describe the lines below the box's name
 */

class Flame {
  /**
   * @param {View} view
   * @param {FlameStyle} style
   */
  constructor(view, style) {
    this.view = view;
    this.style = style;
    this.scroller = byId("flame-view");
    this.picture = new FlameCanvas(view, style.paint);
    /** @type {Map<WithoutNative | null, Folds>} */
    this.foldsByHiding = new Map();
    this.layout = new BoxLayout(view.weights, null, false, null);
    this.focus = this.layout.root;
    this.laidOutWidth = 0;
    /** The zoom that the reader chose last. One that only brought a function into sight does not count. */
    this.ownZoom = view.state.zoom;
    this.#listenToPointer();
    this.#listenToButtons();
    this.#listenToKeys();
    view.watch(["weights", "oldWidths", "invert", "unfold", "zoom", "address"], (changed) => this.#update(changed));
    view.watch(["matches", "chosen"], (changed) => changed.has("address") || this.#draw());
  }

  /**
   * Chooses a function, and brings it into sight.
   * @param {number} func
   */
  show(func, gesture = "") {
    const isOwn = (/** @type {Box} */ box) => box.func === func && !isFold(box);
    const place = this.#widestInSight(isOwn) ? { zoom: this.ownZoom } : this.#placeOf(func, READABLE_PIXELS);
    this.view.change({ ...this.view.choosing(func), ...place }, gesture);
    this.#focusOn(this.layout.widest(isOwn));
  }

  /**
   * Brings the search's widest match into sight.
   * @param {number | undefined} fallback the match to zoom to if all are narrow
   * @param {string} gesture
   */
  showMatches(fallback, gesture) {
    const { matches } = this.view;
    if (!matches || fallback === undefined) return this.view.change({ zoom: this.ownZoom }, gesture);
    const { cutShort } = this.view.model;
    const box = this.#widestInSight((it) => matches[it.func] === 1 && it.func !== cutShort && !isFold(it));
    if (box || !this.#isFolded(fallback)) return this.show(box?.func ?? fallback, gesture);
    // The first letters of any word may match start-up code, so it takes Enter or a click to unfold that.
    this.view.change({ ...this.view.choosing(fallback), zoom: this.ownZoom }, gesture);
    this.#focusOn(this.layout.widest((it) => it.functions.includes(fallback)));
  }

  /** Zooms to the chosen function. */
  zoomToChosen() {
    const { chosen, state } = this.view;
    if (chosen === NONE) return;
    const hasFocus = this.focus.func === chosen && !isFold(this.focus);
    const place = hasFocus ? { zoom: pathTo(this.focus) } : this.#placeOf(chosen, Infinity);
    this.ownZoom = place.zoom ?? state.zoom;
    this.view.change({ func: chosen, ...place });
    this.#focusOn(this.layout.zoomed);
  }

  resetZoom() {
    this.#zoomTo(this.layout.root);
  }

  get #folds() {
    const { model, head, weights, isFiltered, others } = this.view;
    const { hiding } = weights;
    const all = () => (isFiltered || others ? new Weights(model, { range: [], threads: [] }, hiding) : weights);
    const folds = this.foldsByHiding.get(hiding) ?? new Folds(all(), head.foldable);
    this.foldsByHiding.set(hiding, folds);
    return folds;
  }

  #newLayout() {
    const { weights, others, state } = this.view;
    return new BoxLayout(weights, others, state.invert, state.unfold || state.invert ? null : this.#folds);
  }

  /** @param {number} func */
  #isFolded(func) {
    return [...(this.layout.folds?.chains.values() ?? [])].some((chain) => chain.includes(func));
  }

  /** @param {number} pixels */
  #asFraction(pixels) {
    return Math.min(1, pixels / Math.max(this.laidOutWidth, 1));
  }

  /**
   * The widest box that passes a test at the reader's own zoom, if it is wide enough to notice.
   * @param {(box: Box) => boolean} isWanted
   */
  #widestInSight(isWanted) {
    const isCurrent = String(this.ownZoom) === String(this.view.state.zoom);
    const layout = isCurrent ? this.layout : this.#newLayout().run(this.ownZoom, this.#asFraction(LEAST_SEEN_PIXELS));
    const box = layout.widest(isWanted);
    return box && box.width >= this.#asFraction(LEAST_SEEN_PIXELS) ? box : undefined;
  }

  /**
   * The changes that would give a function a box of some width.
   * @param {number} func
   * @param {number} pixels
   * @returns {Partial<State>}
   */
  #placeOf(func, pixels) {
    const { weights, others, state } = this.view;
    // In a diff, a function that is new or gone has a box only with the widths of the recording that has it.
    const [side, other] = weights.functionTotal[func] ? [weights, others] : [others, weights];
    if (!side?.functionTotal[func]) return {};
    const { folds } = this.layout;
    const isFolded = this.#isFolded(func);
    if (isFolded) this.ownZoom = [];
    const layout = new BoxLayout(side, other, state.invert, isFolded ? null : folds);
    const path = heaviestPath(layout, side, func);
    return {
      oldWidths: side === weights ? state.oldWidths : !state.oldWidths,
      unfold: state.unfold || isFolded,
      zoom: pixels === Infinity ? path : zoomToSee(layout, path, this.#asFraction(pixels)),
    };
  }

  #listenToPointer() {
    const { scroller } = this;
    const { canvas } = this.picture;
    canvas.addEventListener("pointermove", (event) => {
      const box = event.pointerType === "touch" ? undefined : this.#boxAt(event);
      showTooltip(event, box ? this.#lines(box) : []);
    });
    canvas.addEventListener("pointerleave", (event) => showTooltip(event, []));
    canvas.addEventListener("click", (event) => {
      showTooltip(event, []);
      this.#zoomTo(this.#boxAt(event));
    });
    scroller.addEventListener("scroll", () => this.#draw());
    addEventListener("themechange", () => this.#draw());
    new ResizeObserver(() => {
      if (scroller.clientWidth !== this.laidOutWidth) this.#layOut();
      this.#draw();
    }).observe(scroller);
  }

  #listenToButtons() {
    const { view } = this;
    const fromRoot = () => ({ zoom: (this.ownZoom = []) });
    byId("reset-zoom").addEventListener("click", () => this.resetZoom());
    view.bindSwitch("invert", "invert", fromRoot);
    view.bindSwitch("hide-native", "hideNative", fromRoot);
    view.bindSwitch("unfold", "unfold", fromRoot);
    view.bindSwitch("expand", "expand");
    view.watch(["expand"], () => document.body.classList.toggle("expanded", view.state.expand));
    byId("hide-native").hidden = !view.canHideNative;
  }

  #listenToKeys() {
    const beside = (/** @type {number} */ step) => {
      const row = this.layout.rows[this.focus.depth];
      return row[row.indexOf(this.focus) + step];
    };
    const moveTo = (/** @type {Box | null | undefined} */ box) => {
      if (!box) return;
      this.view.change(this.#choosing(box), "move");
      this.#focusOn(box);
    };
    onKeys(this.scroller, {
      ArrowUp: () => moveTo(this.focus.parent),
      ArrowDown: () => moveTo(this.focus.children[0]),
      ArrowLeft: () => moveTo(beside(-1)),
      ArrowRight: () => moveTo(beside(1)),
      Enter: () => this.#zoomTo(this.focus),
    });
  }

  /** @param {Box} box */
  #choosing(box) {
    return box.func >= 0 && box.func !== this.view.model.cutShort && !isFold(box) ? this.view.choosing(box.func) : {};
  }

  /** @param {Box | undefined} box */
  #zoomTo(box) {
    if (!box) return;
    const target = box.func === NARROW && box.parent ? box.parent : box;
    this.ownZoom = isFold(box) ? [] : pathTo(target);
    this.view.change({ zoom: this.ownZoom, ...(isFold(box) ? { unfold: true } : this.#choosing(target)) });
    this.#focusOn(this.layout.zoomed);
  }

  /** @param {Set<Topic>} changed */
  #update(changed) {
    const { state, weights } = this.view;
    byId("unfold").hidden = state.invert || !this.#folds.chains.size;
    byId("reset-zoom").toggleAttribute("disabled", state.zoom.length === 0);
    showText("flame-empty", whyNoSamples(this.view, [weights]));
    this.#layOut();
    if (changed.has("address")) {
      this.ownZoom = state.zoom;
      this.scroller.scrollTop = 0;
      this.#focusOn(this.layout.widest((box) => box.func === state.func && box.func >= 0) ?? this.layout.zoomed);
    } else if (changed.has("invert") || changed.has("hideNative") || changed.has("unfold")) {
      this.#focusOn(this.layout.zoomed);
    } else {
      this.#showFocus();
    }
  }

  #layOut() {
    const path = pathTo(this.focus);
    this.laidOutWidth = this.scroller.clientWidth;
    this.layout = this.#newLayout().run(this.view.state.zoom, this.#asFraction(LEAST_BOX_PIXELS));
    this.focus = path.reduce((box, func) => box.children.find((it) => it.func === func) ?? box, this.layout.root);
    byId("flame-space").style.height = `${this.layout.rows.length * BOX_HEIGHT}px`;
  }

  /**
   * A box that is next to the rows in sight slides in. One from further away comes with room for its callees.
   * @param {Box | undefined} box
   */
  #focusOn(box) {
    if (!box) return;
    this.focus = box;
    const { scrollTop, clientHeight } = this.scroller;
    const top = box.depth * BOX_HEIGHT;
    const near = clamp(scrollTop, top + 2 * BOX_HEIGHT - clientHeight, top);
    const far = top - BOX_HEIGHT * Math.floor(clientHeight / BOX_HEIGHT / 3);
    const scrolled = Math.abs(near - scrollTop) <= 2 * BOX_HEIGHT ? near : far;
    this.scroller.scrollTop = Math.ceil(scrolled / BOX_HEIGHT) * BOX_HEIGHT;
    this.#showFocus();
  }

  #showFocus() {
    const [name = "", ...rest] = this.focus.weight ? this.#lines(this.focus) : [];
    byId("flame-status").textContent = [isFold(this.focus) ? name : shortName(name), ...rest].join("  ·  ");
    this.#draw();
  }

  /** @param {MouseEvent} event */
  #boxAt(event) {
    const row = this.layout.rows[Math.floor((event.offsetY + this.scroller.scrollTop) / BOX_HEIGHT)];
    const x = event.offsetX / this.picture.canvas.clientWidth;
    return row?.find((box) => box.weight && x >= box.left && x < box.left + box.width);
  }

  /** @param {Box} box */
  #lines(box) {
    const place = isFold(box) ? "click to unfold" : box.func >= 0 ? this.view.model.place(box.func) : "";
    return [this.picture.label(box), ...this.style.describe(box), place].filter((line) => line);
  }

  #draw() {
    this.picture.draw(this.layout, this.focus);
  }
}
