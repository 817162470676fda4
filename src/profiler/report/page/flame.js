// Draws the flame graph, and answers the mouse and the keys in it.

const BOX_HEIGHT = 19;
const LEAST_BOX_PIXELS = 1.5;
const LABEL_PADDING = 4;
const LEAST_LABEL_PIXELS = 28;
const LEAST_OUTLINED_PIXELS = 8;

/**
 * @typedef {object} FlameStyle
 * @property {(box: Box) => [colour: string, strength: number]} paint a variable of theme.css, and its opacity
 * @property {(box: Box) => string[]} describe the lines below the box's name
 * @property {(func: number) => void} onChoose
 */

class Flame {
  /**
   * @param {Weights} weights
   * @param {Weights | null} others
   * @param {FlameStyle} style
   */
  constructor(weights, others, style) {
    this.model = weights.model;
    this.weights = weights;
    this.others = others;
    this.style = style;
    this.view = byId("flame-view");
    this.canvas = /** @type {HTMLCanvasElement} */ (byId("flame"));
    this.inverted = false;
    /** @type {Uint8Array | null} */
    this.shown = null;
    /** @type {number[]} */
    this.zoom = [];
    /** @type {Uint8Array | null} */
    this.matches = null;
    this.chosenFunction = NONE;
    this.layout = new BoxLayout(weights, others, false, null);
    this.focus = this.layout.root;
    this.laidOutWidth = 0;
    this.#listenToPointer();
    this.#listenToButtons();
    this.#listenToKeys();
    this.#layOut();
  }

  /**
   * @param {Weights} weights
   * @param {Weights | null} others
   */
  setWeights(weights, others) {
    this.weights = weights;
    this.others = others;
    this.#layOut();
  }

  /** @param {Uint8Array | null} matches */
  setMatches(matches) {
    this.matches = matches;
    this.draw();
  }

  /** @param {number} func */
  setChosen(func) {
    this.chosenFunction = func;
    this.draw();
  }

  #listenToPointer() {
    const { canvas, view } = this;
    canvas.addEventListener("mousemove", (event) => {
      const box = this.#boxAt(event);
      showTooltip(event, box ? this.#lines(box) : []);
    });
    canvas.addEventListener("mouseleave", (event) => showTooltip(event, []));
    canvas.addEventListener("click", (event) => {
      showTooltip(event, []);
      this.#zoomTo(this.#boxAt(event));
    });
    view.addEventListener("scroll", () => this.draw());
    addEventListener("themechange", () => this.draw());
    new ResizeObserver(() => (view.clientWidth === this.laidOutWidth ? this.draw() : this.#layOut())).observe(view);
  }

  #listenToButtons() {
    byId("reset-zoom").addEventListener("click", () => this.#zoomTo(this.layout.root));
    onToggle(byId("invert"), (inverted) => {
      this.inverted = inverted;
      this.#zoomTo(this.layout.root);
    });
    const hideNative = byId("hide-native");
    const notNative = this.model.notNative();
    hideNative.hidden = !this.weights.covered(notNative);
    onToggle(hideNative, (on) => {
      this.shown = on ? notNative : null;
      this.#zoomTo(this.layout.root);
    });
    onToggle(byId("expand"), (on) => document.body.classList.toggle("expanded", on));
  }

  #listenToKeys() {
    const beside = (/** @type {number} */ step) => {
      const row = this.layout.rows[this.focus.depth];
      this.#moveTo(row[row.indexOf(this.focus) + step]);
    };
    onKeys(this.view, {
      ArrowUp: () => this.#moveTo(this.focus.parent),
      ArrowDown: () => this.#moveTo(this.focus.children[0]),
      ArrowLeft: () => beside(-1),
      ArrowRight: () => beside(1),
      Enter: () => this.#zoomTo(this.focus),
      Escape: () => this.#zoomTo(this.layout.root),
    });
  }

  #layOut() {
    const path = pathTo(this.focus);
    this.laidOutWidth = this.view.clientWidth;
    const leastWidth = LEAST_BOX_PIXELS / Math.max(this.laidOutWidth, LEAST_LABEL_PIXELS);
    this.layout = new BoxLayout(this.weights, this.others, this.inverted, this.shown).run(this.zoom, leastWidth);
    this.focus = path.reduce((box, func) => box.children.find((it) => it.func === func) ?? box, this.layout.root);
    byId("flame-space").style.height = `${this.layout.rows.length * BOX_HEIGHT}px`;
    byId("reset-zoom").toggleAttribute("disabled", this.zoom.length === 0);
    this.#showFocus();
  }

  /** @param {Box | null | undefined} box */
  #moveTo(box) {
    if (!box) return;
    this.focus = box;
    const top = box.depth * BOX_HEIGHT;
    this.view.scrollTop = clamp(this.view.scrollTop, top + 2 * BOX_HEIGHT - this.view.clientHeight, top);
    if (box.func >= 0 && box.func !== this.model.cutShort) this.style.onChoose(box.func);
    this.#showFocus();
  }

  /** @param {Box | undefined} box */
  #zoomTo(box) {
    if (!box) return;
    this.focus = box.func === NARROW && box.parent ? box.parent : box;
    this.zoom = pathTo(this.focus);
    this.#layOut();
    this.#moveTo(this.focus);
  }

  #showFocus() {
    byId("flame-status").textContent = this.#lines(this.focus).join("  ·  ");
    this.draw();
  }

  /** @param {MouseEvent} event */
  #boxAt(event) {
    const row = this.layout.rows[Math.floor((event.offsetY + this.view.scrollTop) / BOX_HEIGHT)];
    const x = event.offsetX / this.canvas.clientWidth;
    return row?.find((box) => x >= box.left && x < box.left + box.width);
  }

  /** @param {Box} box */
  #label(box) {
    if (box.func === NONE) return this.shown ? "all with JIT code on the stack" : "all";
    return box.func === NARROW ? formatAmount(box.count, "narrow function") : this.model.name(box.func);
  }

  /** @param {Box} box */
  #lines(box) {
    const place = box.func >= 0 ? this.model.place(box.func) : "";
    return [this.#label(box), ...this.style.describe(box), place].filter((line) => line);
  }

  draw() {
    const { rows } = this.layout;
    const height = Math.min(this.view.clientHeight, rows.length * BOX_HEIGHT);
    const context = freshContext(this.canvas, height);
    const theme = readTheme();
    const scrolled = this.view.scrollTop;
    context.font = `12px ${theme("sans")}`;
    context.translate(0, -scrolled);
    const width = this.canvas.clientWidth;
    for (const row of rows.slice(Math.floor(scrolled / BOX_HEIGHT), Math.ceil((scrolled + height) / BOX_HEIGHT))) {
      for (const box of row) this.#drawBox(context, theme, box, width);
    }
  }

  /**
   * @param {Box} box
   * @returns {[colour: string, strength: number]}
   */
  #paint(box) {
    if (box.func < 0) return ["muted", 1];
    if (this.matches) return [this.matches[box.func] ? "match" : "muted", 1];
    return this.style.paint(box);
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {(name: string) => string} theme
   * @param {Box} box
   * @param {number} graphWidth
   */
  #drawBox(context, theme, box, graphWidth) {
    const left = box.left * graphWidth;
    const top = box.depth * BOX_HEIGHT;
    const width = box.width * graphWidth - Math.min(1, (box.width * graphWidth) / 4);
    const [colour, strength] = this.#paint(box);
    context.globalAlpha = strength;
    context.fillStyle = theme(colour);
    context.beginPath();
    context.roundRect(left, top, width, BOX_HEIGHT - 1, 2);
    context.fill();
    context.globalAlpha = 1;
    const outlined = box.func === this.chosenFunction && width >= LEAST_OUTLINED_PIXELS;
    if (box.parent && (outlined || box === this.focus)) {
      context.strokeStyle = theme("text");
      context.lineWidth = box === this.focus ? 2 : 1;
      context.strokeRect(left + 0.5, top + 0.5, width - 1, BOX_HEIGHT - 2);
    }
    if (width < LEAST_LABEL_PIXELS) return;
    context.fillStyle = theme(colour === "muted" ? "faint" : "on-box");
    const label = fitLabel(context, this.#label(box), width - 2 * LABEL_PADDING);
    context.fillText(label, left + LABEL_PADDING, top + BOX_HEIGHT / 2);
  }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {string} name
 * @param {number} room
 */
function fitLabel(context, name, room) {
  if (context.measureText(name).width <= room) return name;
  const label = shortName(name);
  let text = label.slice(0, room);
  for (let width = context.measureText(text).width; width > room && text.length > 1;) {
    const length = Math.min(text.length - 2, Math.floor((text.length * room) / width));
    text = `${label.slice(0, Math.max(length, 0))}…`;
    width = context.measureText(text).width;
  }
  return text;
}
